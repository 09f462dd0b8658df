//! YAML files to a `Library`: parse, lint and expand each file, then index and lower them all.

mod declared;
mod implied;
mod lint;
mod lower;
mod yaml;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use self::declared::{Compatibles, Declaration, Subject};
use self::lower::{Dangling, Lowering};
use super::files::CORE_MARK;
use super::kind::Typing;
use super::library::{Binding, BindingId, Defect, Index, Library};
use crate::diagnostic::progress::Task;
use crate::payload::read_file;

pub const MAX_FILE_SIZE: u64 = 2 << 20;
const SCHEMAS: &str = "http://devicetree.org/schemas/";
/// The pattern of an alias's name. It fits most properties too, so its type must not spread.
const ANY_ALIAS: &str = r"^[a-z][a-z0-9\-]*$";

macro_rules! built_in {
    ($($name:literal)*) => {
        [$(include_str!(concat!("../../../../schemas/bindings/", $name, ".yaml"))),*]
    };
}

const BASE: &[&str] = &built_in!(
    "aliases" "cache" "chosen" "common-types" "cpus" "memory" "reserved-memory" "root"
    "shared-dma-pool" "simple-bus" "standard-properties"
);

struct Document {
    id: String,
    file: Option<u32>,
    schema: Value,
}

pub fn compile(files: &[PathBuf]) -> Library {
    let mut index = Index::default();
    let mut documents = read_all(files, &mut index.defects);
    let core = format!("{SCHEMAS}{CORE_MARK}");
    index.has_core = documents.iter().any(|document| document.id == core);
    if !index.has_core {
        let parse = |text: &&str| prepare(text, None).ok().expect("the base bindings are sound");
        documents.extend(BASE.iter().map(parse));
    }

    let mut lowering = Lowering::new(&documents);
    index_selection(&documents, &mut lowering, &mut index);
    index_types(&documents, &mut lowering, &mut index);
    let mut encoded = Vec::new();
    while let Some(schema) = lowering.lower(index.schema_ends.len()) {
        encoded = postcard::to_extend(&schema, encoded).expect("a vector takes any length");
        index.schema_ends.push(encoded.len());
    }
    explain_dangling(&lowering.dangling, &documents, files, &mut index);
    index.patterns = lowering.patterns;
    Library::new(index, encoded)
}

fn read_text(path: &Path) -> Result<String, String> {
    let bytes = read_file(path, MAX_FILE_SIZE).map_err(|error| {
        error.findings().first().map(|finding| finding.message().to_owned()).unwrap_or_default()
    })?;
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text".into())
}

fn numbered_line(text: &str, number: usize) -> Option<(u32, String)> {
    let line = text.lines().nth(number.checked_sub(1)?).or(text.lines().last())?;
    Some((number.min(text.lines().count()) as u32, line.chars().take(200).collect()))
}

fn read_all(files: &[PathBuf], defects: &mut Vec<Defect>) -> Vec<Document> {
    let task = Task::start("reading bindings", files.len() as u64);
    let read = |(file, path): (usize, &PathBuf)| {
        task.advance(1);
        let file = file as u32;
        let defect = |line, cause| Defect {
            file,
            line,
            message: format!("this binding is left out: {cause}"),
        };
        let text = read_text(path).map_err(|cause| defect(None, cause))?;
        prepare(&text, Some(file))
            .map_err(|error| defect(numbered_line(&text, error.line), error.message))
    };
    // Without files, no thread needs to start.
    let outcomes: Vec<Result<Document, Defect>> = if files.is_empty() {
        Vec::new()
    } else {
        files.par_iter().enumerate().map(read).collect()
    };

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
                    defects.push(Defect { file: file as u32, line: None, message });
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

fn index_selection<'a>(documents: &'a [Document], lowering: &mut Lowering<'a>, index: &mut Index) {
    let mut patterns = BTreeSet::new();
    for (place, Document { id, file, schema }) in documents.iter().enumerate() {
        let binding = place as BindingId;
        let mentioned = Compatibles::mentioned(schema);
        patterns.extend(mentioned.patterns);
        for string in mentioned.strings {
            index.compatibles.entry(string.into()).or_default();
        }
        let select = schema.get("select");
        match select.map(|select| (select, Compatibles::needed_by(select))) {
            None => Compatibles::selecting(schema).into_iter().for_each(|string| {
                index.compatibles.entry(string.into()).or_default().owners.push(binding);
            }),
            Some((Value::Bool(false), _)) => {}
            Some((_, None)) => index.always_tried.push(binding),
            Some((_, Some(needed))) => needed.into_iter().for_each(|string| {
                index.compatibles.entry(string.into()).or_default().candidates.push(binding);
            }),
        }
        index.bindings.push(Binding {
            id: id.clone(),
            file: *file,
            schema: lowering.want(place, schema),
            select: select
                .filter(|select| select.is_object())
                .map(|select| lowering.want(place, select)),
        });
    }
    index.compatible_patterns =
        patterns.into_iter().map(|source| lowering.pattern(source)).collect();
}

fn index_types<'a>(documents: &'a [Document], lowering: &mut Lowering<'a>, index: &mut Index) {
    let mut patterned = BTreeMap::<&str, Typing>::new();
    let mut declarations: Vec<_> =
        documents.iter().flat_map(|document| declared::types(&document.schema)).collect();
    declarations.sort_by_key(|(_, declaration)| matches!(declaration, Declaration::Like(_)));
    for (subject, declaration) in declarations {
        let (kind, shape) = match declaration {
            Declaration::Typed(kind, shape) => (kind, shape),
            Declaration::Like(other) => match index.named_types.get(other) {
                Some(typing) => (typing.kinds[0], None),
                None => continue,
            },
        };
        match subject {
            Subject::Named(name) => {
                index.named_types.entry(name.into()).or_default().add(kind, shape)
            }
            Subject::Matching(ANY_ALIAS) => {}
            Subject::Matching(source) => patterned.entry(source).or_default().add(kind, shape),
        }
    }
    index.patterned_types =
        patterned.into_iter().map(|(source, typing)| (lowering.pattern(source), typing)).collect();
}

/// Reports each missing target once, and not at all where its own file is reported as broken.
fn explain_dangling(
    all: &[Dangling],
    documents: &[Document],
    files: &[PathBuf],
    index: &mut Index,
) {
    let broken: FxHashSet<_> =
        index.defects.iter().filter_map(|defect| files[defect.file as usize].file_name()).collect();
    let mut seen = FxHashSet::default();
    for Dangling { document, written, id, id_exists } in all {
        let is_broken = Path::new(id).file_name().is_some_and(|name| broken.contains(name));
        let pointer = written.split_once('#').filter(|_| *id_exists).map(|(_, pointer)| pointer);
        if is_broken && !id_exists || !seen.insert((id, pointer)) {
            continue;
        }
        if let Some(name) = id.strip_prefix(SCHEMAS).filter(|_| !index.has_core && !id_exists) {
            index.absent.push(name.into());
        } else if let Some(file) = documents[*document].file {
            // Finding the line reads the file again, so it is worth doing only for the first few.
            let text = (seen.len() <= 200).then(|| read_text(&files[file as usize]).ok()).flatten();
            let line = text.and_then(|text| {
                let is_it = |line: &str| line.contains("$ref") && line.contains(written.as_str());
                numbered_line(&text, text.lines().position(is_it)? + 1)
            });
            let message = format!(
                "`$ref: {written}` leads to no schema, so what it stands for is not checked"
            );
            index.defects.push(Defect { file, line, message });
        }
    }
    index.absent.sort();
}
