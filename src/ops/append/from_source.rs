//! The fallback for the configurations of an `.its`.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};

use super::make::{make, Job, Kernel};
use super::{commit, Made, Options, Wrapper};
use crate::append::{board, Board, KernelFile, NO_PLACE};
use crate::boot::ImageType;
use crate::check::fallback::LEFT_OUT;
use crate::diagnostic::progress::Task;
use crate::diagnostic::{did_you_mean, listed, rule, Error, IoContext, Report, Result};
use crate::dts;
use crate::fit::format::DATA;
use crate::fit::{Configuration, Fit, Image, Role};
use crate::ops::fallback::dtb_bytes;
use crate::ops::pack::{apply_overlay, inputs};
use crate::ops::source;
use crate::payload::Payload;
use crate::tree::NodeId;

/// Builds the named configuration or the default one; if `output` is a folder, each that has a kernel.
pub fn from_source(
    (path, source_options): (&Path, &dts::Options),
    name: Option<&str>,
    output: Option<&Path>,
    options: &Options,
    report: &mut Report,
) -> Result<Vec<Made>> {
    let source = source::load(path, source_options, report)?;
    report.gate()?;
    let fit = Fit::new(&source.tree);
    let extension = if options.wrapper == Wrapper::None { "bin" } else { "uImage" };
    let folder = output
        .filter(|output| output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/"));
    let chosen = choose(&fit, name, folder.is_some())?;
    if chosen.len() > 1 && options.ramdisk_output.is_some() {
        return Err(Error::usage(
            "--ramdisk-output takes one configuration's ramdisk; name it with --config",
        ));
    }
    let task = Task::start("appending", chosen.len() as u64);
    let (mut kernels, mut all) = (HashMap::new(), Vec::new());
    for &configuration in &chosen {
        let output = match folder {
            Some(folder) => folder.join(format!("{}.{extension}", configuration.name)),
            None => output.map_or_else(|| path.with_extension(extension), PathBuf::from),
        };
        let mut own = report.fork();
        let made = build(&fit, configuration, output, &mut kernels, options, &mut own);
        all.extend(own.absorb(made));
        report.merge(own, (chosen.len() > 1).then_some(configuration.name));
        task.advance(1);
    }
    report.gate()?;
    if let Some(folder) = folder {
        std::fs::create_dir_all(folder).writing(folder)?;
    } else if name.is_none() && bootable(&fit).count() > 1 {
        let note = format!("this is configuration `{}`; give --config for another, or a folder as -o for one file each", chosen[0].name);
        all.iter_mut().for_each(|made| made.notes.push(note.clone()));
    }
    commit(&all, &source.inputs, options, report)?;
    Ok(all)
}

fn bootable<'a, 'f>(fit: &'f Fit<'a>) -> impl Iterator<Item = Configuration<'a>> + 'f {
    fit.configurations.iter().copied().filter(Configuration::has_kernel)
}

fn choose<'a>(fit: &Fit<'a>, name: Option<&str>, each: bool) -> Result<Vec<Configuration<'a>>> {
    let all: Vec<_> = bootable(fit).collect();
    match name.or(fit.default_name().filter(|_| !each)) {
        Some(name) => Ok(vec![fit.configuration_named(name)?]),
        None if all.is_empty() => {
            Err(fit.tree.finding(&rule::MALFORMED, NodeId::ROOT, "no configuration has a kernel").into())
        }
        None if each || all.len() == 1 => Ok(all),
        None => Err(Error::usage(format!(
            "the source has no default; give --config with one of {}, or a folder as -o for one file each",
            listed(all.iter().map(|configuration| configuration.name), 8)
        ))),
    }
}

fn build(
    fit: &Fit,
    configuration: Configuration,
    output: PathBuf,
    kernels: &mut HashMap<NodeId, Kernel>,
    options: &Options,
    report: &mut Report,
) -> Result<Made> {
    let [kernel, dtbs, ramdisks] =
        [Role::Kernel, Role::Fdt, Role::Ramdisk].map(|role| members(fit, configuration, role));
    let (kernel, dtbs, ramdisks) = (kernel?, dtbs?, ramdisks?);
    let (Some((image, path, data)), [base, overlays @ ..]) = (kernel.first(), dtbs.as_slice())
    else {
        let message = format!(
            "configuration `{}` needs both a kernel and an fdt for the fallback",
            configuration.name
        );
        return Err(fit.tree.finding(&NO_PLACE, configuration.id, message).into());
    };
    check_left_out(fit, configuration, report);
    let read = |(image, path, data): &Member| {
        let board = dtb_bytes(data, path).and_then(|bytes| Board::read(bytes, path));
        board.map_err(|error| error.named_at(&fit.tree.locate(image.node.origin)))
    };
    let mut board = read(base)?;
    overlays.iter().try_for_each(|overlay| apply_overlay(&mut board, read(overlay)?.tree()))?;
    let load = image.load().filter(|_| image.kind() != Some(ImageType::KernelNoload));
    let kernel = match kernels.entry(image.id) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            let file = KernelFile::new(data.clone(), path, report)?;
            let mut kernel = Kernel::new(file, image.arch(), &board, options)?;
            if let (Some(load), None) = (load, &kernel.flat.elf) {
                kernel.flat.address = Some(load);
                kernel.flat.entry_offset =
                    entry_offset(fit, *image, load, kernel.flat.bytes.len())?;
            }
            entry.insert(kernel)
        }
    };
    let command_line = configuration.node.string("cmdline");
    command_line.into_iter().for_each(|text| board.set_command_line(text));
    let archives = ramdisks.into_iter().take(1).map(|(_, path, data)| (path, data)).collect();
    let command_line = options.command_line.as_deref().or(board::command_line(board.tree()));
    let initramfs = inputs::join(archives, command_line, report)?;
    let name = image.word("description").map(String::from);
    make(kernel, Job { board, initramfs, load, name, output }, options, report)
}

fn entry_offset(fit: &Fit, image: Image, load: u64, length: u64) -> Result<u64> {
    let entry = image.entry().unwrap_or(load);
    entry.checked_sub(load).filter(|&offset| offset < length).ok_or_else(|| {
        let message =
            format!("the entry {entry:#x} is outside the kernel, which is loaded at {load:#x}");
        fit.tree.finding_at(&rule::MALFORMED, image.id, "entry", message).into()
    })
}

/// An image, the file to name in findings about it, and its data.
type Member<'a> = (Image<'a>, PathBuf, Payload);

fn members<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    role: Role,
) -> Result<Vec<Member<'a>>> {
    let member = |name: &str| {
        let image = fit.image(name).ok_or_else(|| {
            let message = format!(
                "configuration `{}` names the image `{name}`, which does not exist",
                configuration.name
            );
            let finding =
                fit.tree.finding_at(&rule::MALFORMED, configuration.id, role.property(), message);
            finding.maybe_help(did_you_mean(name, fit.images.iter().map(|image| image.name)))
        })?;
        let data = image.data().ok_or_else(|| {
            fit.tree.finding_at(
                &rule::MALFORMED,
                image.id,
                DATA,
                format!("image `{name}` has no data"),
            )
        })?;
        let path = data.files().next().map_or_else(|| fit.tree.file(), PathBuf::from);
        Ok((image, path, data))
    };
    configuration.names(role).map(member).collect()
}

fn check_left_out(fit: &Fit, configuration: Configuration, report: &mut Report) {
    let mut is_protected = configuration.signatures().next().is_some();
    for (role, image) in fit.roles(configuration) {
        is_protected |= image.signatures().next().is_some() || image.cipher().is_some();
        if !matches!(role, Role::Kernel | Role::Fdt | Role::Ramdisk) {
            let message =
                format!("the fallback has no place for image `{}`, which is left out", image.name);
            report.add(fit.tree.finding(&LEFT_OUT, image.id, message));
        }
    }
    if is_protected {
        let message =
            "the fallback is neither signed nor encrypted, although its source asks for that";
        report.add(fit.tree.finding(&LEFT_OUT, configuration.id, message));
    }
}
