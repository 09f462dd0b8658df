//! Building the fallback: one file for a loader that knows no device tree, or no FIT.

mod from_source;
mod make;

use std::path::{Path, PathBuf};

pub use from_source::from_source;
use make::{Job, Kernel};

use super::pack::inputs::{DeviceTree, Initramfs};
use crate::append::board::{self, Bank};
use crate::append::{KernelFile, Method};
use crate::boot::Arch;
use crate::diagnostic::{Report, Result};
use crate::dts::{self, Compiler};
use crate::payload::compress::Compression;
use crate::payload::{depfile, refuse_overwriting, Output, Payload};

/// The header that the file gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrapper {
    #[default]
    None,
    Uimage,
    Multi,
    /// A multi-file image whose DTB is its third part, even where the kernel could carry it.
    MultiWithDtb,
}

/// What `append` and `build --appended` share.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub wrapper: Wrapper,
    pub command_line: Option<String>,
    pub memory: Vec<Bank>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
    pub name: Option<String>,
    /// By default, the kernel's own, where a loader can be told of it.
    pub compression: Option<Compression>,
    /// What the kernel takes in RAM, if its file does not say.
    pub kernel_memory: Option<u64>,
    pub magic: Option<u32>,
    /// Takes the initramfs, as a legacy ramdisk image.
    pub ramdisk_output: Option<PathBuf>,
    pub timestamp: Option<u32>,
    pub depfile: Option<PathBuf>,
}

pub struct Request {
    pub kernel: PathBuf,
    pub arch: Option<Arch>,
    pub dtb: PathBuf,
    pub overlays: Vec<PathBuf>,
    pub initramfs: Initramfs,
    pub source: dts::Options,
    pub options: Options,
    pub output: PathBuf,
}

/// One fallback file.
pub struct Made {
    pub output: PathBuf,
    pub file: Payload,
    /// `None` where the loader passes the DTB.
    pub method: Option<Method>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
    /// The kernel options that it depends on.
    pub needs: Vec<&'static str>,
    /// What the user must know to boot it.
    pub notes: Vec<String>,
    ramdisk: Option<(PathBuf, Payload)>,
}

pub fn run(request: &Request, report: &mut Report) -> Result<Made> {
    let Request { options, output, .. } = request;
    let symbols = request.source.symbols || !request.overlays.is_empty();
    let compiler = Compiler::new(dts::Options { symbols, ..request.source.clone() });
    let mut inputs = [&request.kernel, &request.dtb].map(PathBuf::clone).to_vec();
    inputs.extend(request.overlays.iter().chain(&request.initramfs.paths).cloned());
    let (mut kernel, job) = report.timed("read", |report| -> Result<_> {
        let mut open =
            |path: &Path| DeviceTree::open(path, &compiler, report)?.into_board(path, &mut inputs);
        let mut board = open(&request.dtb)?;
        for path in &request.overlays {
            super::pack::apply_overlay(&mut board, open(path)?.tree())?;
        }
        let file = KernelFile::new(Payload::open(&request.kernel)?, &request.kernel, report)?;
        let kernel = Kernel::new(file, request.arch, &board, options)?;
        let command_line = options.command_line.as_deref().or(board::command_line(board.tree()));
        let outputs: Vec<&Path> =
            [output].into_iter().chain(&options.ramdisk_output).map(PathBuf::as_path).collect();
        let initramfs = request.initramfs.read(command_line, &outputs, report)?;
        Ok((kernel, Job { board, initramfs, load: None, name: None, output: output.clone() }))
    })?;
    let made = report.timed("append", |report| make::make(&mut kernel, job, options, report))?;
    commit(std::slice::from_ref(&made), &inputs, options, report)?;
    Ok(made)
}

fn commit(all: &[Made], inputs: &[PathBuf], options: &Options, report: &mut Report) -> Result<()> {
    report.gate()?;
    let inputs = || inputs.iter().map(PathBuf::as_path);
    let outputs = || all.iter().flat_map(Made::files).map(|(path, _)| path);
    for path in outputs().chain(options.depfile.as_deref()) {
        refuse_overwriting(path, inputs())?;
    }
    let rules = outputs()
        .filter(|_| options.depfile.is_some())
        .map(|output| depfile::render(output, inputs()));
    let rules = rules.collect::<Result<Vec<_>>>()?.concat();
    let depfile = options.depfile.as_deref().map(|path| {
        refuse_overwriting(path, outputs()).and_then(|()| Output::prepare(path, &rules.into()))
    });
    let depfile = depfile.transpose()?;
    report.timed("write", |_| {
        for made in all {
            let files = made.files().map(|(path, bytes)| Output::prepare(path, bytes));
            files.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Output::commit)?;
        }
        depfile.map_or(Ok(()), Output::commit)
    })
}

impl Made {
    fn files(&self) -> impl Iterator<Item = (&Path, &Payload)> {
        let ramdisk = self.ramdisk.iter().map(|(path, bytes)| (path.as_path(), bytes));
        ramdisk.chain([(self.output.as_path(), &self.file)])
    }
}
