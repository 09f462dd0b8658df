//! Reads each binding's file into a checked and expanded document.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{implied, lint, yaml};
use crate::bindings::files::CORE_MARK;
use crate::bindings::library::Defect;
use crate::diagnostic::decode;
use crate::diagnostic::progress::Task;
use crate::payload::read_file;
use crate::payload::threads;

pub const MAX_FILE_SIZE: u64 = 2 << 20;

macro_rules! built_in {
    ($($name:literal)*) => {
        [$(include_str!(concat!("../../../schemas/bindings/", $name, ".yaml"))),*]
    };
}

const BASE: &[&str] = &built_in!(
    "aliases" "cache" "chosen" "common-types" "cpus" "memory" "reserved-memory" "root"
    "shared-dma-pool" "simple-bus" "standard-properties"
);

pub struct Document {
    pub id: String,
    pub file: Option<u32>,
    pub schema: Value,
}

/// Our own bindings, which stand in for dt-schema's core schemas.
pub fn base() -> impl Iterator<Item = Document> {
    BASE.iter().map(|text| prepare(text, None).ok().expect("the base bindings are sound"))
}

pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = read_file(path, MAX_FILE_SIZE).map_err(|error| {
        error.findings().first().map(|finding| finding.message().to_owned()).unwrap_or_default()
    })?;
    String::from_utf8(decode(&bytes)).map_err(|_| "it is not UTF-8 text".into())
}

pub fn numbered_line(text: &str, number: usize) -> Option<(u32, String)> {
    let line = text.lines().nth(number.checked_sub(1)?).or(text.lines().last())?;
    Some((number.min(text.lines().count()) as u32, line.chars().take(200).collect()))
}

pub fn read_all(files: &[PathBuf], defects: &mut Vec<Defect>) -> Vec<Document> {
    let task = Task::start("reading bindings", files.len() as u64);
    let read = |(file, path): (usize, &PathBuf)| {
        task.advance(1);
        let file = file as u32;
        let defect = |line, cause| Defect {
            file,
            line,
            message: format!("this binding is left out: {cause}"),
            is_unread: false,
        };
        let text =
            read_text(path).map_err(|cause| Defect { is_unread: true, ..defect(None, cause) })?;
        prepare(&text, Some(file))
            .map_err(|error| defect(numbered_line(&text, error.line), error.message))
    };
    let outcomes = threads::spread(files).enumerate().map(read).collect();
    without_duplicates(outcomes, files, defects)
}

/// Keeps the first document of each `$id`. There is an outcome for each file.
fn without_duplicates(
    outcomes: Vec<Result<Document, Defect>>,
    files: &[PathBuf],
    defects: &mut Vec<Defect>,
) -> Vec<Document> {
    let core = files.iter().find(|path| path.ends_with(CORE_MARK)).and_then(|path| path.parent());
    let mut first_with_id = FxHashMap::default();
    let mut documents = Vec::new();
    for (file, outcome) in outcomes.into_iter().enumerate() {
        match outcome {
            Err(defect) => defects.push(defect),
            // These describe bindings, not devices.
            Ok(document) if document.id.contains("/meta-schemas/") => {}
            Ok(document) => match first_with_id.entry(document.id.clone()) {
                Entry::Vacant(entry) => {
                    entry.insert(file);
                    documents.push(document);
                }
                // An older kernel has bindings that have since moved to the core.
                Entry::Occupied(_) if core.is_some_and(|core| files[file].starts_with(core)) => {}
                Entry::Occupied(first)
                    if read_text(&files[*first.get()]) == read_text(&files[file]) => {}
                Entry::Occupied(_) => {
                    let message = format!(
                        "this binding is left out: an earlier one has its `$id`, {}",
                        document.id
                    );
                    defects.push(Defect {
                        file: file as u32,
                        line: None,
                        message,
                        is_unread: false,
                    });
                }
            },
        }
    }
    documents
}

fn prepare(text: &str, file: Option<u32>) -> Result<Document, yaml::SyntaxError> {
    let mut schema = yaml::parse(text)?;
    let Some(id) = schema["$id"].as_str().map(|id| id.trim_end_matches('#').to_owned()) else {
        return Err(yaml::SyntaxError { line: 1, message: "it has no `$id`".into() });
    };
    lint::check_document(&schema).map_err(|flaw| yaml::SyntaxError {
        line: yaml::line_of(text, &flaw.path),
        message: format!(
            "{} {}",
            flaw.path.last().map_or("it".into(), |key| format!("`{key:.80}`")),
            flaw.message
        ),
    })?;
    implied::expand(&mut schema);
    Ok(Document { id, file, schema })
}
