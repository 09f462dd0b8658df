//! Applies overlays to a base DTB.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Finding, Report, Result};
use crate::dtb::{self, WriteOptions};
use crate::tree::overlay::{self, NOT_AN_OVERLAY};

/// The base with each overlay applied in turn, as a blob.
pub fn run(base: &Path, overlays: &[PathBuf], report: &mut Report) -> Result<Vec<u8>> {
    let mut tree = report.timed("read", |_| dtb::open(base))?;
    for path in overlays {
        let overlay = dtb::open(path)?;
        if overlay::fragments(&overlay).next().is_none() {
            let message = format!("{} has no fragments, so it changes nothing", path.display());
            let help = match overlay::is_overlay(&tree) {
                true => "the base comes first, then the overlays",
                false => "an overlay's source says `/plugin/;`, and has `&label { }` blocks",
            };
            report.add(Finding::new(&NOT_AN_OVERLAY, message).in_file(path).help(help));
        }
        report.timed("apply", |_| overlay::apply(&mut tree, &overlay))?;
    }
    report.gate()?;
    dtb::write(&tree, &WriteOptions::default())
}
