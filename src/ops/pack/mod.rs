//! Builds a FIT with no source file.
//!
//! `linux` or `bootloader`, and `boards`, read the inputs and work out what a source would have
//! said about them, as far as `loader` allows. `tree` and `configurations` write that down, and
//! `emit` prints it as an `.its`. From there on it is a build like any other, under the same rules.

mod boards;
mod bootloader;
mod configurations;
mod device_tree;
mod emit;
mod files;
mod image;
mod kernel;
mod linux;
mod loader;
mod request;
mod tree;

use std::path::{Path, PathBuf};

use boards::Boards;
use image::Programs;
pub use request::{BoardFiles, Bootloader, Contents, Linux, Load, Program, Request, NAME};
use tree::PackedTree;

use super::assemble::{assemble, Assembled, ImageOptions};
use super::inputs::has_extension;
use super::source::{choose_addresses, split_all, Draft};
use crate::boot::{Loader, Target};
use crate::content::{processor, Arch};
use crate::diagnostic::{Error, Report, Result};
use crate::dtb;
use crate::fit::verity;

/// SPL reads its flash in such blocks, and has no room for a tree that holds the data.
const SECTOR: u64 = 512;

pub fn run(request: &Request, image: &ImageOptions, report: &mut Report) -> Result<Assembled> {
    let mut target = image.target.clone();
    if request.is_for_spl() {
        target.loader = Some(Loader::Spl);
    }
    let request = &with_overlays_for(&target, request, report);
    let mut inputs = Vec::new();
    let (programs, boards) = read(request, &target, &mut inputs, report)?;
    let mut packed = tree::make(request, &target, programs, &boards)?;
    choose_addresses(&mut packed.tree, &target, report)?;

    let mut image = image.clone();
    let alignment = own_alignment(request, &image);
    image.layout.alignment = image.layout.alignment.or(alignment);
    let emit = |path| emit::files(&packed, &boards, alignment, path);
    let companions = request.emit_its.as_deref().map(emit).transpose()?;
    let mut draft = draft(packed, &boards, request, inputs);
    draft.companions = companions.unwrap_or_default();
    split_all(&mut draft.tree, report)?;
    verity::compute(&mut draft.tree, report);
    assemble(draft, &request.output, &image, report)
}

fn with_overlays_for(target: &Target, request: &Request, report: &mut Report) -> Request {
    let must_merge = request.all_overlays().next().is_some() && !loader::applies_overlays(target);
    if must_merge && !request.merge_overlays {
        report.note("this loader applies no overlays, so they are merged into each DTB", &[]);
    }
    Request { merge_overlays: request.merge_overlays || must_merge, ..request.clone() }
}

fn read(
    request: &Request,
    target: &Target,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<(Programs, Boards)> {
    let boards = report.timed("device trees", |report| boards::read(request, target, report));
    let boards = report.absorb(boards);
    let programs = match &request.contents {
        Contents::Linux(linux) => linux::read(linux, request, target, inputs, report),
        Contents::Bootloader(bootloader) => {
            let of_dtbs = || arch_of(boards.as_ref()?);
            bootloader::read(bootloader, request, target, of_dtbs, inputs, report)
        }
    };
    report.absorb(programs).zip(boards).ok_or_else(Error::reported)
}

fn arch_of(boards: &Boards) -> Option<Arch> {
    let data = &boards.blobs.first()?.data;
    processor(&dtb::parse(&data.plain().to_vec().ok()?, &data.path).ok()?)
}

/// The data of these images belongs outside the tree, unless the user has placed it.
fn own_alignment(request: &Request, image: &ImageOptions) -> Option<u64> {
    match &request.contents {
        _ if image.layout.alignment.is_some() => None,
        Contents::Bootloader(_) => Some(SECTOR),
        Contents::Linux(linux) => linux.rootfs.as_ref().map(|_| verity::PAGE),
    }
}

fn draft(
    packed: PackedTree,
    boards: &Boards,
    request: &Request,
    mut inputs: Vec<PathBuf>,
) -> Draft {
    inputs.extend_from_slice(&boards.inputs);
    // With its overlays merged, a board is no longer what its source alone gives.
    let is_source = |path: &Path| !request.merge_overlays && has_extension(path, &files::SOURCES);
    let sources = packed.images.iter().filter(|(_, data)| is_source(&data.path));
    let sources = sources.map(|(node, data)| (*node, data.path.clone()));
    Draft::new(packed.tree, inputs).compiled_from(sources, &boards.options)
}
