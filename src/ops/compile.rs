//! Compiles sources to DTBs.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::inputs::{files_of_checks, has_extension};
use super::uboot_tree::{LeftOut, Recipe};
use crate::bindings::Bindings;
use crate::boot::UbootConfig;
use crate::check;
use crate::diagnostic::{Advice, Error, IoContext, Report, Result};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiled, Compiler};
use crate::payload::threads;
use crate::payload::Outputs;

pub struct Request {
    /// `-` is the standard input.
    pub sources: Vec<PathBuf>,
    pub destination: Destination,
    pub options: dts::Options,
    pub layout: WriteOptions,
    /// Each source is compiled as U-Boot's makefiles would with this configuration.
    pub uboot: Option<UbootConfig>,
    /// Folders of bindings to validate each tree against.
    pub bindings: Vec<PathBuf>,
    /// Gets one rule for each output.
    pub depfile: Option<PathBuf>,
}

pub enum Destination {
    BesideSources,
    File(PathBuf),
    /// Paths below the sources' common parent are kept.
    Folder(PathBuf),
}

/// One DTB that was written.
pub struct Written {
    pub source: PathBuf,
    pub output: PathBuf,
    pub size: u64,
    /// Its line of the depfile, and the files on that line, if a depfile is wanted.
    make_rule: Vec<u8>,
    inputs: Vec<PathBuf>,
    left_out: Option<LeftOut>,
}

/// What all sources are compiled with.
struct Compilation<'a> {
    request: &'a Request,
    compiler: Compiler,
    bindings: Option<Bindings>,
}

/// A source that fails is reported, and does not stop the others.
pub fn run(request: &Request, report: &mut Report) -> Result<Vec<Written>> {
    let pairs = plan(request)?;
    if let Some(path) = &request.depfile {
        try_depfile(path, request, &pairs)?;
    }
    let bindings = match &request.bindings[..] {
        [] => None,
        folders => Some(Bindings::load(folders, report)?),
    };
    let compilation =
        Compilation { request, compiler: Compiler::new(request.options.clone()), bindings };
    let written = report.timed("compile", |report| compilation.compile_all(&pairs, report));
    LeftOut::note(written.iter().filter_map(|one| one.left_out.as_ref()), report);
    if let (Some(path), false) = (&request.depfile, report.failed()) {
        let files = written.iter().flat_map(|one| one.inputs.iter().chain([&one.output]));
        let rules: Vec<u8> = written.iter().flat_map(|one| &one.make_rule).copied().collect();
        Outputs::made_from(files).write_and_commit(path, rules)?;
    }
    Ok(written)
}

/// A depfile that cannot be written must fail the run before any DTB is replaced.
fn try_depfile(path: &Path, request: &Request, pairs: &[(&Path, PathBuf)]) -> Result<()> {
    if let Destination::Folder(folder) = &request.destination {
        std::fs::create_dir_all(folder).writing(folder)?;
    }
    let mut trial = Outputs::made_from(&request.sources);
    trial.write(path, Vec::new())?;
    for (_, output) in pairs.iter().filter(|(_, output)| output.file_name() == path.file_name()) {
        trial.write(output, Vec::new())?;
    }
    trial.refuse_overwriting()
}

impl Compilation<'_> {
    fn compile_all(&self, pairs: &[(&Path, PathBuf)], report: &mut Report) -> Vec<Written> {
        let outcomes =
            threads::spread_reporting("compiling", pairs, report, |(source, output), own| {
                let written = self.compile(source, output, own);
                own.absorb(written)
            });
        let mut written = Vec::new();
        for ((source, _), (outcome, own)) in pairs.iter().zip(outcomes) {
            report.merge(own, Some(&source.to_string_lossy()));
            written.extend(outcome);
        }
        written
    }

    /// The tree, and how it is to be laid out.
    fn read(
        &self,
        source: &Path,
        output: &Path,
        report: &mut Report,
    ) -> Result<(Compiled, WriteOptions)> {
        let Request { options, layout, uboot, .. } = self.request;
        let Some(config) = uboot else {
            return Ok((read_with(&self.compiler, source, report)?, *layout));
        };
        let asked = Recipe { options: options.clone(), layout: *layout, inputs: Vec::new() };
        let recipe = asked.of_uboot(config, source, is_overlay(source, output))?;
        let mut compiled = read_with(&Compiler::new(recipe.options), source, report)?;
        compiled.dependencies.extend(recipe.inputs);
        Ok((compiled, recipe.layout))
    }

    fn compile(&self, source: &Path, output: &Path, report: &mut Report) -> Result<Written> {
        let (Compiled { tree, dependencies, .. }, layout) = self.read(source, output, report)?;
        check::tree::run(&tree, report);
        if let Some(bindings) = &self.bindings {
            bindings.validate(&tree, report);
        }
        let blob = dtb::write(&tree, &layout)?;
        report.gate()?;
        if let (Destination::Folder(_), Some(folder)) = (&self.request.destination, output.parent())
        {
            if !folder.is_dir() {
                std::fs::create_dir_all(folder).writing(folder)?;
            }
        }
        let mut written = Written {
            source: source.into(),
            output: output.into(),
            size: blob.len() as u64,
            make_rule: Vec::new(),
            inputs: Vec::new(),
            left_out: None,
        };
        if self.request.uboot.is_none() && !tree.plugin {
            written.left_out = LeftOut::of(source, &dependencies);
        }
        let mut outputs = Outputs::made_from(&dependencies);
        // Thousands of bindings are listed only where a depfile needs them.
        let bindings = self.request.depfile.as_ref().and(self.bindings.as_ref());
        outputs.add_inputs(files_of_checks(bindings, report));
        if self.request.depfile.is_some() {
            (written.make_rule, written.inputs) = (outputs.make_rule(output)?, dependencies);
        }
        outputs.write_and_commit(output, blob)?;
        Ok(written)
    }
}

fn read_with(compiler: &Compiler, source: &Path, report: &mut Report) -> Result<Compiled> {
    if source == Path::new("-") {
        return compiler.compile_stdin(report);
    }
    compiler.compile(source, report)
}

/// Each source, once, with its output.
fn plan(request: &Request) -> Result<Vec<(&Path, PathBuf)>> {
    let sources = request.sources.iter().map(PathBuf::as_path);
    let outputs: Vec<PathBuf> = match (&request.destination, request.sources.len()) {
        (Destination::File(output), 1) => vec![output.clone()],
        (Destination::File(_), _) => {
            return Err(Error::unmet(
                "there are several sources, but one output",
                &[Advice::OutputFolder],
            ))
        }
        _ if request.sources.iter().any(|source| source == Path::new("-")) => {
            return Err(Error::unmet(
                "a source on the standard input has no name to give its output",
                &[Advice::NameOutput],
            ))
        }
        (Destination::BesideSources, _) => sources.clone().map(blob_name).collect(),
        (Destination::Folder(folder), _) => below_common_parent(&request.sources)?
            .iter()
            .map(|path| folder.join(blob_name(path)))
            .collect(),
    };
    let mut owners = HashMap::new();
    let mut pairs = Vec::new();
    for (source, output) in sources.zip(outputs) {
        match owners.insert(output.clone(), source) {
            None => pairs.push((source, output)),
            Some(other) if other.file_name() == source.file_name() => {}
            Some(other) => {
                let [other, source, output] = [other, source, &output].map(Path::display);
                return Err(Error::unmet(
                    format!("{other} and {source} would both give {output}"),
                    &[],
                ));
            }
        }
    }
    Ok(pairs)
}

fn is_overlay(source: &Path, output: &Path) -> bool {
    has_extension(source, &["dtso"]) || has_extension(output, &["dtbo"])
}

fn blob_name(source: &Path) -> PathBuf {
    source.with_extension(if has_extension(source, &["dtso"]) { "dtbo" } else { "dtb" })
}

fn below_common_parent(sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let here = std::env::current_dir().reading(Path::new("."))?;
    let absolute = |source: &PathBuf| {
        source.components().fold(here.clone(), |mut path, part| {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                _ => path.push(part),
            }
            path
        })
    };
    let paths: Vec<PathBuf> = sources.iter().map(absolute).collect();
    let folders = paths.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let mut common = folders.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    let common = common.next().unwrap_or(Path::new("/"));
    Ok(paths.iter().map(|path| path.strip_prefix(common).unwrap_or(path).into()).collect())
}
