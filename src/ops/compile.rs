//! Compiles sources to DTBs.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use crate::check::{self, bindings::Bindings};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Error, IoContext, Report, Result};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiled, Compiler};
use crate::payload::{depfile, refuse_overwriting, write_file, Output};

pub struct Request {
    /// `-` is the standard input.
    pub sources: Vec<PathBuf>,
    pub destination: Destination,
    pub options: dts::Options,
    pub layout: WriteOptions,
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
    dependencies: Vec<PathBuf>,
}

/// A source that fails is reported, and does not stop the others.
pub fn run(request: &Request, report: &mut Report) -> Result<Vec<Written>> {
    let jobs = plan(request)?;
    // A depfile that cannot be written must fail the run before any DTB is replaced.
    let depfile = request.depfile.as_deref().map(|path| {
        refuse_overwriting(
            path,
            jobs.iter().flat_map(|(source, output)| [*source, output.as_path()]),
        )?;
        if let Destination::Folder(folder) = &request.destination {
            std::fs::create_dir_all(folder).writing(folder)?;
        }
        Output::create(path, 0).map(|output| (path, output))
    });
    let depfile = depfile.transpose()?;
    let compiler = Compiler::new(request.options.clone());
    let bindings = match &request.bindings[..] {
        [] => None,
        folders => Some(Bindings::load(folders, report)?),
    };
    let task = Task::start("compiling", jobs.len() as u64);
    let outcomes: Vec<_> = report.timed("compile", |report| {
        let job = |(source, output): &(&Path, PathBuf)| {
            let mut report = report.fork();
            let written =
                compile(&compiler, bindings.as_ref(), request, source, output, &mut report);
            task.advance(1);
            (report.absorb(written), report)
        };
        match &jobs[..] {
            // Starting threads would take longer than one board does.
            [only] => vec![job(only)],
            _ => jobs.par_iter().map(job).collect(),
        }
    });
    let mut written = Vec::new();
    for ((source, _), (outcome, findings)) in jobs.iter().zip(outcomes) {
        report.merge(findings, Some(&source.to_string_lossy()));
        written.extend(outcome);
    }
    if let Some((path, output)) = depfile.filter(|_| !report.failed()) {
        let rule = |it: &Written| {
            depfile::render(&it.output, it.dependencies.iter().map(PathBuf::as_path))
        };
        let inputs = written.iter().flat_map(|it| it.dependencies.iter().chain([&it.output]));
        refuse_overwriting(path, inputs.map(PathBuf::as_path))?;
        output.write_at(0, &written.iter().map(rule).collect::<Result<Vec<_>>>()?.concat())?;
        output.commit()?;
    }
    Ok(written)
}

fn compile(
    compiler: &Compiler,
    bindings: Option<&Bindings>,
    request: &Request,
    source: &Path,
    output: &Path,
    report: &mut Report,
) -> Result<Written> {
    let Compiled { tree, mut dependencies, .. } = if source == Path::new("-") {
        compiler.compile_stdin(report)?
    } else {
        compiler.compile(source, report)?
    };
    check::tree::run(&tree, report);
    if let Some(bindings) = bindings {
        bindings.validate(&tree, report);
    }
    let blob = dtb::write(&tree, &request.layout)?;
    report.gate()?;
    refuse_overwriting(output, dependencies.iter().map(PathBuf::as_path))?;
    if let (Destination::Folder(_), Some(folder)) = (&request.destination, output.parent()) {
        if !folder.is_dir() {
            std::fs::create_dir_all(folder).writing(folder)?;
        }
    }
    write_file(output, &blob)?;
    if request.depfile.is_none() {
        dependencies = Vec::new();
    }
    Ok(Written {
        source: source.into(),
        output: output.into(),
        size: blob.len() as u64,
        dependencies,
    })
}

/// Each source, once, with its output.
fn plan(request: &Request) -> Result<Vec<(&Path, PathBuf)>> {
    let sources = request.sources.iter().map(PathBuf::as_path);
    let outputs: Vec<PathBuf> = match (&request.destination, request.sources.len()) {
        (Destination::File(output), 1) => vec![output.clone()],
        (Destination::File(_), _) => {
            return Err(Error::usage("-o names one output; for several sources use --out-dir"))
        }
        _ if request.sources.iter().any(|source| source == Path::new("-")) => {
            return Err(Error::usage("a source on the standard input needs -o"))
        }
        (Destination::BesideSources, _) => sources.clone().map(blob_name).collect(),
        (Destination::Folder(folder), _) => below_common_parent(&request.sources)?
            .iter()
            .map(|path| folder.join(blob_name(path)))
            .collect(),
    };
    let mut owners = HashMap::new();
    let mut jobs = Vec::new();
    for (source, output) in sources.zip(outputs) {
        match owners.insert(output.clone(), source) {
            None => jobs.push((source, output)),
            Some(other) if other.file_name() == source.file_name() => {}
            Some(other) => {
                let [other, source, output] = [other, source, &output].map(Path::display);
                return Err(Error::usage(format!("{other} and {source} would both give {output}")));
            }
        }
    }
    Ok(jobs)
}

fn blob_name(source: &Path) -> PathBuf {
    let is_overlay = source.extension().is_some_and(|it| it.eq_ignore_ascii_case("dtso"));
    source.with_extension(if is_overlay { "dtbo" } else { "dtb" })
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
