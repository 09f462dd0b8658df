//! Validation against bindings: dt-schema's YAML, understood without Python.
//!
//! `files` finds the YAML, `compile` makes a `library` of it, and `cache` keeps that for the next
//! run. For each tree, `decode` gives the bytes their types, and `validate` applies the schemas.

mod cache;
mod compile;
mod decode;
mod files;
mod kind;
mod library;
mod pattern;
mod schema;
mod validate;

use std::path::{Path, PathBuf};

use self::cache::Cache;
use self::files::Files;
use self::library::{Binding, Library};
use self::validate::{Vocabulary, MISSING, UNDOCUMENTED, UNKNOWN, VALUE};
use crate::diagnostic::{counted, listed, Finding, Location, Position, Report, Result, Rule};
use crate::tree::Tree;

static BROKEN: Rule = Rule::warning(
    "broken-binding",
    "A binding is not valid YAML or not a valid schema, refers to a schema that does not exist, or would take too long to apply. It is reported once, and the other bindings still apply.",
);

static SKIPPED: Rule = Rule::warning(
    "bindings-skipped",
    "The bindings refer to schemas that were not found, as a rule dt-schema's core schemas. mkfit's base bindings stand in for those, and check less. Install the `dtschema` package, or name its `schemas` folder with one more `--bindings`.",
);

pub static RULES: &[&Rule] = &[&MISSING, &UNKNOWN, &VALUE, &UNDOCUMENTED, &BROKEN, &SKIPPED];

/// A set of bindings, which any number of threads may use at once.
#[derive(Debug)]
pub struct Bindings {
    library: Library,
    files: Vec<PathBuf>,
    properties: Vocabulary,
    compatibles: Vocabulary,
}

impl Bindings {
    /// The bindings below `dirs`, with dt-schema's core schemas or else our base bindings.
    pub fn load(dirs: &[PathBuf], report: &mut Report) -> Result<Self> {
        let bindings = report.timed("load bindings", |_| -> Result<Self> {
            let files = Files::find(dirs)?;
            let cache = if dirs.is_empty() { None } else { Cache::of(&files) };
            let library = cache.as_ref().and_then(Cache::read).unwrap_or_else(|| {
                let library = compile::compile(&files.paths);
                cache.and_then(|cache| cache.write(&library));
                library
            });
            let (properties, compatibles) = Default::default();
            Ok(Self { library, files: files.paths, properties, compatibles })
        })?;
        bindings.report_defects(report);
        if let Some(first) = dirs.first() {
            bindings.report_skipped(first, report);
        }
        Ok(bindings)
    }

    /// Reports where a tree, or an overlay that is not yet applied, departs from its bindings.
    pub fn validate(&self, tree: &Tree, report: &mut Report) {
        if [&MISSING, &UNKNOWN, &VALUE, &UNDOCUMENTED].into_iter().any(|rule| report.wants(rule)) {
            validate::validate(self, tree, report);
        }
    }

    fn file_of(&self, binding: &Binding) -> Option<&Path> {
        binding.file.map(|file| self.files[file as usize].as_path())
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
            report.add(Finding::new(&BROKEN, &defect.message).at(location));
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
        let help =
            "run `pip install dtschema`, or name its `schemas` folder with one more --bindings";
        report.add(Finding::new(&SKIPPED, message).in_file(dir).help(help));
    }
}
