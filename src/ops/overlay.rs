//! Applies overlays to a base DTB.

use std::path::{Path, PathBuf};

use super::inputs::DeviceTree;
use crate::diagnostic::{Finding, Report, Result, Rule};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiler};
use crate::tree::overlay::{self, Overlaid};
use crate::tree::Tree;

/// The base with each overlay applied in turn, as a blob. All must be compiled already.
pub fn run(base: &Path, overlays: &[PathBuf], report: &mut Report) -> Result<Vec<u8>> {
    apply(base, overlays, |path, _| dtb::open(path), report)
}

/// As `run`, but any may be a source. Adds the files that those include to `inputs`.
pub fn run_on_sources(
    base: &Path,
    overlays: &[PathBuf],
    options: dts::Options,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<Vec<u8>> {
    let compiler = Compiler::new(dts::Options { symbols: true, ..options });
    let open = |path: &Path, report: &mut Report| match DeviceTree::open(path, &compiler, report)? {
        DeviceTree::Blob(bytes, _) => dtb::read(&bytes, path),
        DeviceTree::Source(compiled) => {
            inputs.extend(compiled.dependencies);
            Ok(compiled.tree)
        }
    };
    apply(base, overlays, open, report)
}

fn apply(
    base: &Path,
    overlays: &[PathBuf],
    mut open: impl FnMut(&Path, &mut Report) -> Result<Tree>,
    report: &mut Report,
) -> Result<Vec<u8>> {
    let mut tree = report.timed("read", |report| open(base, report))?;
    let is_base_an_overlay = overlay::is_overlay(&tree);
    let mut overlaid = Overlaid::new(&mut tree);
    for path in overlays {
        let overlay = open(path, report)?;
        if overlay::fragments(&overlay).next().is_none() {
            let message = format!("{} has no fragments, so it changes nothing", path.display());
            let help = if is_base_an_overlay {
                "the base comes first, then the overlays"
            } else {
                "an overlay's source says `/plugin/;`, and has `&label { }` blocks"
            };
            report.add(Finding::new(Rule::NotAnOverlay, message).in_file(path).help(help));
        }
        report.timed("apply", |_| overlaid.apply(&overlay))?;
    }
    drop(overlaid);
    report.gate()?;
    dtb::write(&tree, &WriteOptions::default())
}
