//! Signs a built image.

use std::path::Path;

use super::assemble::{rework, Assembled, ImageOptions, Rework};
use super::open;
use super::source::Draft;
use crate::diagnostic::{Report, Result};
use crate::fit::{hashes, Fit};
use crate::payload::{is_same_file, Turn};

pub fn run(
    image: &Path,
    output: &Path,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Assembled> {
    let _turn = is_same_file(image, output).then(|| Turn::take(image)).transpose()?;
    let built = open::fit(image)?;
    // New hashes under a signature would make damage look genuine.
    let fit = Fit::new(&built.tree);
    let digests = report.timed("verify", |_| hashes::compute(&fit))?;
    hashes::compare(&fit, &digests, report);
    report.gate()?;
    rework(&built, Draft::of_built(&built), Rework::default(), output, options, report)
}
