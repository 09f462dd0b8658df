//! Validation against bindings: dt-schema's YAML, understood without Python.
//!
//! `files` finds the YAML, `compile` makes a `library` of it, and `cache` keeps that for the next
//! run; a `prepared` file does the same for a build that asks for one. A library's `table`s stay
//! encoded, so a run pays only for the bindings that it uses. For each tree, `decode` gives the bytes
//! their types, and `validate` applies the schemas.

mod cache;
mod compile;
mod decode;
mod files;
mod kind;
mod library;
mod loaded;
mod pattern;
mod prepared;
mod schema;
mod scope;
mod table;
mod validate;
mod vocabulary;

use std::path::{Path, PathBuf};

use self::cache::Cache;
pub use self::files::installed_core;
use self::files::Files;
pub use self::loaded::Bindings;
use self::prepared::Prepared;
pub use self::scope::Scope;
use crate::diagnostic::{
    counted, listed, Advice, Finding, Location, Position, Report, Result, Rule,
};
use crate::tree::Tree;

impl Bindings {
    /// The bindings below `dirs`, with dt-schema's core schemas or else our base bindings.
    pub fn load(dirs: &[PathBuf], report: &mut Report) -> Result<Self> {
        let bindings = report.timed("load bindings", |_| -> Result<Self> {
            let files = Files::find(dirs)?;
            let cache = if dirs.is_empty() { None } else { Cache::of(&files) };
            let library = cache.as_ref().and_then(Cache::read).unwrap_or_else(|| {
                let library = compile::compile(&files.paths);
                // A file may be unreadable only now, or only to this user.
                if library.index.defects.iter().all(|defect| !defect.is_unread) {
                    cache.and_then(|cache| cache.write(&library));
                }
                library
            });
            Ok(Self::new(library, files.paths))
        })?;
        bindings.report_defects(report);
        if let Some(first) = dirs.first() {
            bindings.report_skipped(first, report);
        }
        Ok(bindings)
    }

    /// The content of a file for `open_prepared`.
    pub fn prepare(&self) -> Result<Vec<u8>> {
        prepared::write(&self.files, &self.library)
    }

    /// Looks at no binding's own file unless it must compile them again. Their faults were told
    /// when they were prepared.
    pub fn open_prepared(path: &Path, report: &Report) -> Result<Self> {
        match prepared::read(path)? {
            Prepared { files, library: Some(library) } => Ok(Self::new(library, files)),
            Prepared { files, library: None } => Self::load(&files, &mut report.fork()),
        }
    }

    /// With no cache, and no core schemas.
    #[cfg(any(test, fuzzing))]
    pub fn of_file(path: &Path, report: &mut Report) -> Self {
        let files = vec![path.into()];
        let bindings = Self::new(compile::compile(&files), files);
        bindings.report_defects(report);
        bindings
    }

    /// Reports where a tree, or an overlay that is not yet applied, departs from its bindings.
    pub fn validate(&self, tree: &Tree, report: &mut Report) {
        self.validate_within(tree, &Scope::default(), report);
    }

    pub fn validate_within(&self, tree: &Tree, scope: &Scope, report: &mut Report) {
        if [
            Rule::BindingMissingProperty,
            Rule::BindingUnknownProperty,
            Rule::BindingValue,
            Rule::UndocumentedCompatible,
        ]
        .into_iter()
        .any(|rule| report.wants(rule))
        {
            validate::validate(self, tree, scope, report);
        }
    }

    fn report_defects(&self, report: &mut Report) {
        for defect in &self.library.index.defects {
            let position = defect.line.clone().map(|(line, text)| {
                let indent = text.len() - text.trim_start_matches(' ').len();
                let length = text.trim().chars().count().max(1) as u32;
                Position { line, column: indent as u32 + 1, length, text }
            });
            let location =
                Location { position, ..Location::file(&self.files[defect.file as usize]) };
            report.add(Finding::new(Rule::BrokenBinding, &defect.message).at(location));
        }
    }

    fn report_skipped(&self, dir: &Path, report: &mut Report) {
        let absent = &self.library.index.absent;
        if absent.is_empty() {
            return;
        }
        let message = format!(
            "dt-schema's core schemas were not found, so their checks were skipped, with those of {} that the bindings refer to: {}",
            counted(absent.len(), "missing schema"),
            listed(absent, 12)
        );
        let finding = Finding::new(Rule::BindingsSkipped, message).in_file(dir);
        report.add(finding.help("run `pip install dtschema`").advise(Advice::AddCoreSchemas));
    }
}
