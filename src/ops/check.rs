//! Runs the rules on any source or image, and writes nothing.

use std::path::{Path, PathBuf};

use super::open::{self, Opened, Source};
use super::{boards, source, verify};
use crate::bindings::Bindings;
use crate::boot::Target;
use crate::check::boot::Recompile;
use crate::check::fit::Subject;
use crate::check::{self};
use crate::content::Unpack;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::dts::{self, Compiled, Compiler};
use crate::fit::{Fit, Layout};
use crate::payload::threads;
use crate::payload::Payload;
use crate::tree::Tree;

pub struct Request {
    pub files: Vec<PathBuf>,
    pub source: dts::Options,
    pub bindings: Vec<PathBuf>,
    pub target: Target,
    pub unpack: Unpack,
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
    report.timed("check", |report| {
        let outcomes =
            threads::spread_reporting("checking", &request.files, report, |file, own| {
                let outcome = checker.file(file, own);
                own.absorb(outcome)
            });
        for (file, (_, own)) in request.files.iter().zip(outcomes) {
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
                let request = verify::Request { target: self.request.target.clone(), unpack: self.request.unpack, ..verify::Request::default() };
                verify::of_fit(&built, &request, Some(&self.bindings), report)?;
                self.wiring(&Fit::new(&built.tree), None, report)?;
            }
            Some(Opened::DeviceTree(tree)) => self.board(&tree, report),
            Some(Opened::Fallback(fallback)) => {
                verify::of_fallback(&fallback, &self.request.target, self.request.unpack, report)?;
                fallback.device_trees().iter().for_each(|tree| self.board(tree, report));
            }
            None if file.is_empty() || open::is_source(&file, path)? => self.source(&file, path, report)?,
            None => return Err(Error::new(Rule::Malformed, path, format!("{} is not a source, a DTB, a FIT, a legacy uImage or a kernel with an appended DTB", path.display()))),
        }
        Ok(())
    }

    fn board(&self, tree: &Tree, report: &mut Report) {
        check::tree::run(tree, report);
        check::wiring::run(tree, &self.request.target.ram, report);
        self.bindings.validate(tree, report);
    }

    fn source(&self, file: &Payload, path: &Path, report: &mut Report) -> Result<()> {
        match open::compile(file, path, &self.compiler, &self.request.source, report)? {
            Source::Board(compiled) => self.board(&compiled.tree, report),
            Source::Image(compiled) => self.image_source(compiled, report)?,
        }
        Ok(())
    }

    fn image_source(&self, compiled: Compiled, report: &mut Report) -> Result<()> {
        let mut draft = source::from_compiled(compiled, &self.request.source, report)?;
        source::choose_addresses(&mut draft.tree, &self.request.target, report)?;
        let placement = report.absorb(Layout::place(&draft.tree));
        let recompile = |image| draft.recompile(image);
        let subject = Subject {
            fit: &Fit::new(&draft.tree),
            target: &self.request.target,
            placement: placement.as_ref(),
            unpack: self.request.unpack,
            built: false,
            verifies_signatures: false,
            incomplete_nodes: Default::default(),
            bindings: Some(&self.bindings),
            recompile: Some(&recompile),
        };
        check::fit::run(&subject, report)?;
        self.wiring(subject.fit, subject.recompile, report)
    }

    /// No other command runs these rules, so they are not among those of a FIT.
    fn wiring(&self, fit: &Fit, recompile: Option<Recompile>, report: &mut Report) -> Result<()> {
        let target = &self.request.target;
        boards::each(fit, target, recompile, report, |tree, report| {
            check::wiring::run(tree, &target.ram, report);
        })
    }
}
