//! Builds the fallback from loose files: one file for a loader that knows no device tree, or no FIT.

use std::path::{Path, PathBuf};

use super::inputs::{self, files_of_checks, DeviceTree, Initramfs};
use crate::appended::{self, Additions, Appender, Wrapper, Written};
use crate::boot::{Labels, Origin, Origins, Part, Role, Target};
use crate::check;
use crate::content::{Arch, Examiner, ImageType, Unpack};
use crate::diagnostic::{Advice, Report, Result};
use crate::dts::{self, Compiler};
use crate::payload::{Outputs, Payload};
use crate::tree::NodeId;
use crate::uimage::HEADER_SIZE;

/// What building from loose files and from a source share.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub file: appended::Options,
    pub target: Target,
    pub unpack: Unpack,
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

pub fn run(request: &Request, report: &mut Report) -> Result<Written> {
    let options = &request.options;
    let mut inputs = vec![request.kernel.clone()];
    let (appender, mut additions) =
        report.timed("read", |report| read(request, &mut inputs, report))?;
    let ramdisk = request.initramfs.paths.first().unwrap_or(&request.output);
    let written = report.timed("append", |report| {
        write_checked(&appender, &mut additions, ramdisk, options, report)
    })?;
    report.timed("write", |report| {
        commit(std::slice::from_ref(&written), &inputs, options, report)
    })?;
    Ok(written)
}

fn read<'a>(
    request: &'a Request,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<(Appender<'a>, Additions)> {
    let symbols = request.source.symbols || !request.overlays.is_empty();
    let compiler = Compiler::new(dts::Options { symbols, ..request.source.clone() });
    let mut open = |path: &Path, report: &mut Report| {
        inputs.push(path.into());
        DeviceTree::open(path, &compiler, report)?.into_board(path, inputs)
    };
    let mut board = open(&request.dtb, report)?;
    let overlays: Vec<_> =
        request.overlays.iter().map(|path| open(path, report)).collect::<Result<_>>()?;
    board.apply(&overlays, report)?;
    let options = &request.options.file;
    let kernel = inputs::kernel(Payload::open(&request.kernel)?, &request.kernel, report)?;
    if kernel.1.is_some() && options.wrapper == Wrapper::None {
        let (kernel, output) = (request.kernel.display(), request.output.display());
        let text = format!("{kernel} is a uImage, but {output} gets no header");
        report.note(text, &[Advice::KeepHeader]);
    }
    let appender = Appender::new(kernel, request.arch, &board, options)?;
    let outputs: Vec<&Path> = [&request.output]
        .into_iter()
        .chain(&options.ramdisk_output)
        .map(PathBuf::as_path)
        .collect();
    let initramfs = request.initramfs.read(&outputs, inputs, report)?;
    Ok((
        appender,
        Additions { board, initramfs, load: None, name: None, output: request.output.clone() },
    ))
}

/// Makes one file, and runs the rules on it as on any other. Findings name the inputs.
pub(super) fn write_checked(
    appender: &Appender,
    additions: &mut Additions,
    ramdisk: &Path,
    options: &Options,
    report: &mut Report,
) -> Result<Written> {
    let written = appender.write(additions, report)?;
    let origins = Origins {
        kernel: Origin::File(appender.flat.path.clone()),
        dtb: Origin::Node(additions.board.tree(), NodeId::ROOT),
        ramdisk: Origin::File(ramdisk.into()),
    };
    let examiner = Examiner::new(&additions.output, options.unpack);
    let mut file = appended::plan::lower(
        &written.fallback,
        [written.load, written.entry],
        &origins,
        &examiner,
    )?;
    if let (Some(_), Some(initramfs)) = (&written.ramdisk, &additions.initramfs) {
        let labels = Labels { kind: Some(ImageType::Ramdisk), ..Labels::default() };
        let part = Part::in_role(
            Role::Ramdisk,
            origins.ramdisk.clone(),
            labels,
            initramfs.clone(),
            &examiner,
        )?;
        file.add(Role::Ramdisk, Part { offset: Some(HEADER_SIZE as u64), ..part });
    }
    check::legacy::run_lowered(&written.fallback, &file, &options.target, report)?;
    Ok(written)
}

pub(super) fn commit(
    all: &[Written],
    inputs: &[PathBuf],
    options: &Options,
    report: &Report,
) -> Result<()> {
    report.gate()?;
    let mut outputs = Outputs::made_from(inputs);
    outputs.add_inputs(files_of_checks(None, report).chain(options.target.files()));
    let mut targets = Vec::new();
    for written in all {
        let ramdisk = written.ramdisk.iter().map(|(path, bytes)| (path, bytes));
        for (path, bytes) in ramdisk.chain([(&written.fallback.path, &written.bytes)]) {
            outputs.write(path, bytes.clone())?;
            targets.push(path.as_path());
        }
    }
    if let Some(depfile) = &options.depfile {
        outputs.write_depfile(depfile, &targets)?;
    }
    outputs.commit()
}
