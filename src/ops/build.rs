//! Builds a FIT from an `.its`.

use std::path::{Path, PathBuf};

use super::assemble::{assemble, Assembled, ImageOptions};
use super::source;
use crate::diagnostic::{Report, Result};
use crate::dts;

pub fn default_output(source: &Path) -> PathBuf {
    source.with_extension("itb")
}

pub fn run(
    its: &Path,
    output: &Path,
    source: &dts::Options,
    image: &ImageOptions,
    report: &mut Report,
) -> Result<Assembled> {
    let source = dts::Options { time: image.timestamp, ..source.clone() };
    assemble(source::load(its, &source, report)?, output, image, report)
}
