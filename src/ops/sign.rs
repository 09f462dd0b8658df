//! Signs a built image.

use std::path::Path;

use super::assemble::{rework, Assembled, ImageOptions, Rework};
use super::open;
use crate::diagnostic::{Report, Result};
use crate::fit::{hashes, Fit};

pub fn run(
    image: &Path,
    output: &Path,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Assembled> {
    let built = open::fit(image)?;
    // New hashes under a signature would make damage look genuine.
    let fit = Fit::new(&built.tree);
    let digests = report.timed("verify", |_| hashes::compute(&fit))?;
    hashes::compare(&fit, &digests, report);
    report.gate()?;
    rework(&built, Rework::default(), output, options, report)
}
