//! Runs the rules on any source or image, and writes nothing.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::open::{self, Opened};
use super::pack::inputs::has_extension;
use super::{source, verify};
use crate::check::bindings::Bindings;
use crate::check::fit::{Subject, Target};
use crate::check::{self};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{rule, Error, Report, Result};
use crate::dts::{self, Compiled, Compiler};
use crate::fit::{hashes, is_fit, Fit, Layout};
use crate::payload::Payload;
use crate::tree::Tree;

pub struct Request {
    pub files: Vec<PathBuf>,
    pub source: dts::Options,
    pub bindings: Vec<PathBuf>,
    pub target: Target,
}

struct Checker<'a> {
    request: &'a Request,
    bindings: Bindings,
    compiler: Compiler,
}

pub fn run(request: &Request, report: &mut Report) -> Result<()> {
    let checker = Checker {
        request,
        bindings: Bindings::load(&request.bindings, report)?,
        compiler: Compiler::new(request.source.clone()),
    };
    let task = Task::start("checking", request.files.len() as u64);
    report.timed("check", |report| {
        let check_one = |file: &PathBuf| {
            let mut own = report.fork();
            let outcome = checker.file(file, &mut own);
            own.absorb(outcome);
            task.advance(1);
            own
        };
        let reports: Vec<Report> = request.files.par_iter().map(check_one).collect();
        for (file, own) in request.files.iter().zip(reports) {
            report.merge(own, Some(&file.to_string_lossy()));
        }
    });
    Ok(())
}

impl Checker<'_> {
    fn file(&self, path: &Path, report: &mut Report) -> Result<()> {
        let file = Payload::open(path)?;
        match open::recognise(&file, path)? {
            Some(Opened::Fit(built)) => {
                let request = verify::Request { target: self.request.target.clone(), ..verify::Request::default() };
                verify::of_fit(&built, &request, Some(&self.bindings), report)?;
            }
            Some(Opened::DeviceTree(tree)) => self.board(&tree, report),
            Some(Opened::Fallback(fallback)) => {
                fallback.check(report)?;
                fallback.device_trees().iter().for_each(|tree| self.board(tree, report));
            }
            None if file.is_empty() || open::is_text(&file)? || is_named_as_source(path) => self.source(&file, path, report)?,
            None => return Err(Error::new(&rule::MALFORMED, path, format!("{} is not a source, a DTB, a FIT, a legacy uImage or a kernel with an appended DTB", path.display()))),
        }
        Ok(())
    }

    fn board(&self, tree: &Tree, report: &mut Report) {
        check::tree::run(tree, report);
        self.bindings.validate(tree, report);
    }

    fn source(&self, file: &Payload, path: &Path, report: &mut Report) -> Result<()> {
        // A pipe has been read already, and cannot be read again.
        let piped = file
            .files()
            .next()
            .is_none()
            .then(|| file.read(0, dts::limits::MAX_TEXT + 1))
            .transpose()?;
        let compile = |compiler: &Compiler, report: &mut Report| match &piped {
            Some(text) => compiler.compile_text(path, text, report),
            None => compiler.compile(path, report),
        };
        if has_extension(path, &["dts", "dtso", "dtsi"]) {
            let compiled = compile(&self.compiler, report)?;
            if !is_fit(&compiled.tree) {
                self.board(&compiled.tree, report);
                return Ok(());
            }
        }
        let compiled = compile(&source::compiler(&self.request.source), report)?;
        if is_fit(&compiled.tree) || has_extension(path, &["its"]) {
            return self.image_source(compiled, report);
        }
        self.board(&compile(&self.compiler, report)?.tree, report);
        Ok(())
    }

    fn image_source(&self, compiled: Compiled, report: &mut Report) -> Result<()> {
        let draft = source::from_compiled(compiled, &self.request.source, report)?;
        let mut laid_out = draft.tree.clone();
        hashes::reserve(&mut laid_out);
        let recompile = |image| draft.recompile(image);
        let subject = Subject {
            fit: &Fit::new(&draft.tree),
            target: &self.request.target,
            size: report
                .absorb(Layout::default().arrange(&mut laid_out))
                .map(|arrangement| arrangement.length),
            built: false,
            verifies_signatures: false,
            bindings: Some(&self.bindings),
            recompile: Some(&recompile),
        };
        check::fit::run(&subject, report)
    }
}

fn is_named_as_source(path: &Path) -> bool {
    has_extension(path, &["dts", "dtso", "dtsi", "its"])
}
