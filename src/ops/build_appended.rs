//! Builds the fallback for the configurations of an `.its`.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};

use super::append::{commit, write_checked, Options};
use super::{inputs, source};
use crate::appended::{Additions, Appender, Wrapper, Written};
use crate::boot::Role;
use crate::content::{unpack_dtb, BoardDtb, ImageType};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{did_you_mean, listed, Advice, Error, IoContext, Report, Result, Rule};
use crate::dts;
use crate::fit::format::DATA;
use crate::fit::{Configuration, Fit, Image};
use crate::payload::Payload;
use crate::tree::NodeId;

pub struct Request {
    pub its: PathBuf,
    pub source: dts::Options,
    /// By default the default one or, if `output` is a folder, each that has a kernel.
    pub configuration: Option<String>,
    pub output: Option<PathBuf>,
    pub options: Options,
}

impl Request {
    fn folder(&self) -> Option<&Path> {
        let is_folder =
            |path: &&Path| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        self.output.as_deref().filter(is_folder)
    }

    fn output_of(&self, configuration: Configuration) -> PathBuf {
        let extension = if self.options.file.wrapper == Wrapper::None { "bin" } else { "uImage" };
        match self.folder() {
            Some(folder) => folder.join(format!("{}.{extension}", configuration.name)),
            None => self.output.clone().unwrap_or_else(|| self.its.with_extension(extension)),
        }
    }
}

/// An image, the file to name in findings about it, and its data.
struct SourceImage<'a> {
    image: Image<'a>,
    path: PathBuf,
    data: Payload,
}

struct Builder<'a> {
    request: &'a Request,
    fit: &'a Fit<'a>,
    /// By the kernel's node.
    appenders: HashMap<NodeId, Appender<'a>>,
}

pub fn run(request: &Request, report: &mut Report) -> Result<Vec<Written>> {
    let mut source = source::load(&request.its, &request.source, report)?;
    source::choose_addresses(&mut source.tree, &request.options.target, report)?;
    report.gate()?;
    let fit = Fit::new(&source.tree);
    let chosen = choose(&fit, request, report)?;
    for &configuration in &chosen {
        inputs::refuse_outputs_inside(&source.initramfs, &[&request.output_of(configuration)])?;
    }
    let task = Task::start("appending", chosen.len() as u64);
    let mut builder = Builder { request, fit: &fit, appenders: HashMap::new() };
    let mut all = Vec::new();
    for &configuration in &chosen {
        let mut own = report.fork();
        let written = builder.build(configuration, &mut own);
        all.extend(own.absorb(written));
        report.merge(own, (chosen.len() > 1).then_some(configuration.name));
        task.advance(1);
    }
    report.gate()?;
    if let Some(folder) = request.folder() {
        std::fs::create_dir_all(folder).writing(folder)?;
    }
    commit(&all, &source.inputs, &request.options, report)?;
    Ok(all)
}

fn choose<'a>(
    fit: &Fit<'a>,
    request: &Request,
    report: &mut Report,
) -> Result<Vec<Configuration<'a>>> {
    const WAYS: [Advice; 2] = [Advice::ChooseConfiguration, Advice::BuildEachConfiguration];
    if let Some(name) = &request.configuration {
        return Ok(fit.configurations_named(name)?.into_iter().take(1).collect());
    }
    let all: Vec<_> =
        fit.configurations.iter().copied().filter(Configuration::has_kernel).collect();
    if let (Some(name), None) = (fit.default_name(), request.folder()) {
        if all.len() > 1 {
            report.note(format!("this is configuration `{name}`, one of several"), &WAYS);
        }
        return Ok(vec![fit.configuration_named(name)?]);
    }
    if all.is_empty() {
        Err(fit
            .tree
            .finding(Rule::NothingToBoot, NodeId::ROOT, "no configuration has a kernel")
            .into())
    } else if all.len() > 1 && request.folder().is_none() {
        let names = listed(all.iter().map(|configuration| configuration.name), 8);
        Err(Error::unmet(format!("the source has no default among {names}"), &WAYS))
    } else if all.len() > 1 && request.options.file.ramdisk_output.is_some() {
        Err(Error::unmet(
            "there is one file for the ramdisks of several configurations",
            &WAYS[..1],
        ))
    } else {
        Ok(all)
    }
}

impl<'a> Builder<'a> {
    fn build(&mut self, configuration: Configuration<'a>, report: &mut Report) -> Result<Written> {
        let (fit, request) = (self.fit, self.request);
        let [kernels, dtbs, ramdisks] =
            [Role::Kernel, Role::Fdt, Role::Ramdisk].map(|role| members(fit, configuration, role));
        let (kernels, mut dtbs, ramdisks) = (kernels?, dtbs?, ramdisks?);
        if let Some(names) = &request.configuration {
            for further in fit.configurations_named(names)?.into_iter().skip(1) {
                dtbs.extend(members(fit, further, Role::Fdt)?);
            }
        }
        let ([kernel, ..], [base, overlays @ ..]) = (&kernels[..], &dtbs[..]) else {
            let message = format!(
                "configuration `{}` needs both a kernel and an fdt for the fallback",
                configuration.name
            );
            return Err(fit.tree.finding(Rule::NoPlaceForDtb, configuration.id, message).into());
        };
        report_left_out(fit, configuration, report);
        // From here on, findings name the files, and not the nodes that the source has for them.
        for member in kernels.iter().chain(&dtbs).chain(&ramdisks) {
            report.assign(&member.path, fit.tree.path(member.image.id));
        }
        for node in [NodeId::ROOT, configuration.id] {
            report.assign(&request.output_of(configuration), fit.tree.path(node));
        }
        let mut board = base.read_dtb(fit)?;
        let overlays: Vec<_> = overlays.iter().map(|it| it.read_dtb(fit)).collect::<Result<_>>()?;
        board.apply(&overlays, report)?;
        if let Some(text) = configuration.node.string("cmdline") {
            board.set_command_line(text);
        }
        let appender = match self.appenders.entry(kernel.image.id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(kernel.read_kernel(fit, &board, &request.options, report)?)
            }
        };
        let ramdisk = ramdisks.first();
        if let Some(ramdisk) = ramdisk {
            inputs::report_if_empty(&ramdisk.data, &ramdisk.path, report);
        }
        let mut additions = Additions {
            board,
            initramfs: ramdisk.map(|it| it.data.clone()).filter(|data| !data.is_empty()),
            load: kernel.load(),
            name: kernel.image.word("description").map(String::from),
            output: request.output_of(configuration),
        };
        write_checked(
            appender,
            &mut additions,
            ramdisk.map_or(&request.its, |it| &it.path),
            &request.options,
            report,
        )
    }
}

impl SourceImage<'_> {
    fn load(&self) -> Option<u64> {
        if self.image.kind() == Some(ImageType::KernelNoload) {
            return None;
        }
        self.image.load()
    }

    fn read_dtb(&self, fit: &Fit) -> Result<BoardDtb> {
        let board =
            unpack_dtb(&self.data, &self.path).and_then(|bytes| BoardDtb::read(bytes, &self.path));
        board.map_err(|error| error.named_at(&fit.tree.locate(self.image.node.origin)))
    }

    fn read_kernel<'a>(
        &self,
        fit: &Fit,
        board: &BoardDtb,
        options: &'a Options,
        report: &mut Report,
    ) -> Result<Appender<'a>> {
        let refuse = |rule, property, message: String| {
            Err(fit.tree.finding_at(rule, self.image.id, property, message).into())
        };
        let (file, header) = inputs::kernel(self.data.clone(), &self.path, report)?;
        match (self.image.arch(), file.shown_arch) {
            (Some(label), Some(real)) if label.family() != real.family() => {
                let (name, label, real) = (self.image.name, label.name(), real.name());
                let message = format!(
                    "image `{name}` is marked `{label}`, but its data is a kernel for {real}"
                );
                return refuse(Rule::WrongArchitecture, "arch", message);
            }
            _ => {}
        }
        let mut appender = Appender::new((file, header), self.image.arch(), board, &options.file)?;
        appender.os = self.image.os().unwrap_or(appender.os);
        if let (Some(load), None) = (self.load(), &appender.flat.elf) {
            let entry = self.image.entry().unwrap_or(load);
            let Some(offset) =
                entry.checked_sub(load).filter(|&offset| offset < appender.flat.bytes.len())
            else {
                let message = format!(
                    "the entry {entry:#x} is outside the kernel, which is loaded at {load:#x}"
                );
                return refuse(Rule::EntryOutside, "entry", message);
            };
            (appender.flat.address, appender.flat.entry_offset) = (Some(load), offset);
        }
        Ok(appender)
    }
}

fn members<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    role: Role,
) -> Result<Vec<SourceImage<'a>>> {
    let member = |name: &str| {
        let Some(image) = fit.image(name) else {
            let message = format!(
                "configuration `{}` names `{name}` as its {}, and there is no such image",
                configuration.name,
                role.property()
            );
            let finding =
                fit.tree.finding_at(Rule::MissingImage, configuration.id, role.property(), message);
            return Err(finding
                .maybe_help(did_you_mean(name, fit.images.iter().map(|image| image.name)))
                .into());
        };
        let Some(data) = image.data() else {
            return Err(fit
                .tree
                .finding_at(
                    Rule::MissingProperty,
                    image.id,
                    DATA,
                    format!("image `{name}` has no `{DATA}`"),
                )
                .into());
        };
        let path = data.files().next().map_or_else(|| fit.tree.file(), PathBuf::from);
        Ok(SourceImage { image, path, data })
    };
    configuration.names(role).map(member).collect()
}

fn report_left_out(fit: &Fit, configuration: Configuration, report: &mut Report) {
    let mut is_protected = configuration.has_signature_node();
    for (role, image) in fit.roles(configuration) {
        is_protected |= image.signatures().next().is_some() || image.cipher().is_some();
        if !matches!(role, Role::Kernel | Role::Fdt | Role::Ramdisk) {
            let message =
                format!("the fallback has no place for image `{}`, which is left out", image.name);
            report.add(fit.tree.finding(Rule::FallbackLeavesOut, image.id, message));
        }
    }
    if is_protected {
        let message =
            "the fallback is neither signed nor encrypted, although its source asks for that";
        report.add(fit.tree.finding(Rule::FallbackLeavesOut, configuration.id, message));
    }
}
