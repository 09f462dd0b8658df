//! Building a FIT with no source file.

mod boards;
mod emit;
pub mod inputs;
mod kernel;
mod plan;

use std::path::{Path, PathBuf};

use inputs::{unwrapped, Initramfs};

use super::assemble::{assemble, Assembled, ImageOptions};
use super::source::Draft;
use crate::append::Board;
use crate::boot::{Arch, ImageType};
use crate::diagnostic::{Error, Finding, Report, Result};
use crate::dts;
use crate::payload::compress::{compress, Compression};
use crate::payload::digest::Algorithm;
use crate::payload::Payload;
use crate::tree::{overlay, Tree};

pub struct Request {
    pub kernel: PathBuf,
    /// For a kernel that has no header.
    pub arch: Option<Arch>,
    /// DTBs, sources, and folders of either.
    pub dtbs: Vec<PathBuf>,
    /// For every board.
    pub overlays: Vec<PathBuf>,
    /// Applies them now, and not at boot.
    pub merge_overlays: bool,
    pub initramfs: Initramfs,
    pub script: Option<PathBuf>,
    pub command_line: Option<String>,
    /// For the kernel and the DTBs. By default the kernel keeps its own.
    pub compression: Option<Compression>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
    pub dtb_load: Option<u64>,
    pub initramfs_load: Option<u64>,
    pub hash: Algorithm,
    pub description: Option<String>,
    /// By default, the first board.
    pub default: Option<String>,
    pub source: dts::Options,
    pub emit_its: Option<PathBuf>,
    pub output: PathBuf,
}

pub struct Packed {
    pub image: Assembled,
    /// What was done to the inputs that the user may not expect.
    pub notes: Vec<String>,
}

/// An image's data.
#[derive(Clone)]
struct Data {
    /// The input that it came from.
    path: PathBuf,
    stored: Payload,
    compression: Compression,
    /// What `stored` was compressed from, if that happened here.
    plain: Option<Payload>,
}

impl Data {
    fn new(stored: Payload, path: &Path) -> Self {
        Self { path: path.into(), stored, compression: Compression::None, plain: None }
    }

    fn compressed(self, compression: Compression) -> Result<Self> {
        let stored = compress(&self.stored, compression, &self.path)?;
        Ok(Self { stored, compression, plain: Some(self.stored), path: self.path })
    }
}

pub fn run(request: &Request, image: &ImageOptions, report: &mut Report) -> Result<Packed> {
    if request.emit_its.as_ref() == Some(&request.output) {
        return Err(Error::usage("--emit-its and -o name the same file"));
    }
    let kernel = report.timed("kernel", |report| kernel::read(request, report));
    let boards = report.timed("device trees", |report| boards::read(request, report));
    let ramdisk = report.timed("initramfs", |report| ramdisk(request, report));
    let script = request.script.as_deref().map(|path| script(path, report)).transpose();
    let parts = (
        report.absorb(kernel),
        report.absorb(boards),
        report.absorb(ramdisk),
        report.absorb(script),
    );
    let (Some(kernel), Some(boards), Some(ramdisk), Some(script)) = parts else {
        return Err(Error::reported());
    };
    let plan = plan::plan(request, &kernel, &boards, ramdisk, script)?;
    let mut inputs = boards.inputs;
    inputs.extend(
        [&request.kernel]
            .into_iter()
            .chain(&request.initramfs.paths)
            .chain(&request.script)
            .cloned(),
    );
    let source =
        request.emit_its.as_deref().map(|path| emit::prepare(&plan, path, &inputs)).transpose()?;
    // With its overlays merged, a board is no longer what its source alone gives.
    let is_source =
        |path: &Path| !request.merge_overlays && inputs::has_extension(path, &boards::SOURCES);
    let sources = plan
        .images
        .iter()
        .filter(|(_, data)| is_source(&data.path))
        .map(|(node, data)| (*node, data.path.clone()));
    let options = dts::Options { symbols: boards.have_symbols, ..request.source.clone() };
    let image = assemble(
        Draft::new(plan.tree, inputs).compiled_from(sources, &options),
        &request.output,
        image,
        report,
    )?;
    source.map_or(Ok(()), emit::Source::commit)?;
    Ok(Packed { image, notes: kernel.notes })
}

fn ramdisk(request: &Request, report: &mut Report) -> Result<Option<Data>> {
    let outputs: Vec<&Path> =
        [&request.output].into_iter().chain(&request.emit_its).map(PathBuf::as_path).collect();
    let bytes = request.initramfs.read(request.command_line.as_deref(), &outputs, report)?;
    Ok(bytes.zip(request.initramfs.paths.first()).map(|(bytes, path)| Data::new(bytes, path)))
}

fn script(path: &Path, report: &mut Report) -> Result<Data> {
    Ok(Data::new(unwrapped(Payload::open(path)?, path, ImageType::Script, report)?, path))
}

/// Refuses a whole tree given as an overlay, which would change nothing.
pub(super) fn apply_overlay(board: &mut Board, addition: &Tree) -> Result<()> {
    if !overlay::is_overlay(addition) {
        let message =
            format!("{} is a whole device tree, not an overlay", addition.file().display());
        return Err(Finding::new(&overlay::NOT_AN_OVERLAY, message)
            .in_file(addition.file())
            .into());
    }
    overlay::apply(board.tree_mut(), addition)
}
