//! YAML files to a `Library`: parse, lint and expand each file, then index and lower them all.
//!
//! `document` reads the files in parallel: `yaml` parses one, `lint` refuses what is no schema, and
//! `implied` spells out what dt-schema leaves unsaid. This file then indexes which binding a
//! `compatible` selects and which type each property has, as `declared` finds them. `lower` turns
//! the documents into compact schemas, following each `$ref` once. A broken file becomes a
//! `Defect`, and the others still apply.

mod declared;
mod document;
mod implied;
mod lint;
mod lower;
mod yaml;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use self::declared::{Compatibles, Declaration, Subject};
pub use self::document::MAX_FILE_SIZE;
use self::document::{numbered_line, read_all, read_text, Document};
use self::lower::{Dangling, Lowering};
use super::files::CORE_MARK;
use super::kind::Typing;
use super::library::{Binding, BindingId, Compatible, Defect, Index, Library};
use super::table::{Dictionary, Table};

const SCHEMAS: &str = "http://devicetree.org/schemas/";
/// The pattern of an alias's name. It fits most properties too, so its type must not spread.
const ANY_ALIAS: &str = r"^[a-z][a-z0-9\-]*$";

pub fn compile(files: &[PathBuf]) -> Library {
    let mut index = Index::default();
    let mut documents = read_all(files, &mut index.defects);
    let core = format!("{SCHEMAS}{CORE_MARK}");
    index.has_core = documents.iter().any(|document| document.id == core);
    if !index.has_core {
        documents.extend(document::base());
    }

    let mut lowering = Lowering::new(&documents);
    let mut encoded = Vec::new();
    index_selection(&documents, &mut lowering, &mut index, &mut encoded);
    index_types(&documents, &mut lowering, &mut index, &mut encoded);
    while let Some(schema) = lowering.lower(index.schemas.count()) {
        index.schemas.push(&schema, &mut encoded);
    }
    explain_dangling(&lowering.dangling, &documents, files, &mut index);
    index.patterns = Table::of(&lowering.patterns, &mut encoded);
    Library { index, encoded }
}

fn index_selection<'a>(
    documents: &'a [Document],
    lowering: &mut Lowering<'a>,
    index: &mut Index,
    encoded: &mut Vec<u8>,
) {
    let mut compatibles = FxHashMap::<Box<str>, Compatible>::default();
    let mut patterns = BTreeSet::new();
    for (place, Document { id, file, schema }) in documents.iter().enumerate() {
        let binding = place as BindingId;
        let mentioned = Compatibles::mentioned(schema);
        patterns.extend(mentioned.patterns);
        for string in mentioned.strings {
            compatibles.entry(string.into()).or_default();
        }
        let select = schema.get("select");
        match select.map(|select| (select, Compatibles::needed_by(select))) {
            None => Compatibles::selecting(schema).into_iter().for_each(|string| {
                compatibles.entry(string.into()).or_default().owners.push(binding);
            }),
            Some((Value::Bool(false), _)) => {}
            Some((_, None)) => index.always_tried.push(binding),
            Some((_, Some(needed))) => needed.into_iter().for_each(|string| {
                compatibles.entry(string.into()).or_default().candidates.push(binding);
            }),
        }
        let entry = Binding {
            id: id.clone(),
            file: *file,
            schema: lowering.want(place, schema),
            select: select
                .filter(|select| select.is_object())
                .map(|select| lowering.want(place, select)),
        };
        index.bindings.push(&entry, encoded);
    }
    index.compatibles = Dictionary::of(compatibles, encoded);
    index.compatible_patterns =
        patterns.into_iter().map(|source| lowering.pattern(source)).collect();
}

fn index_types<'a>(
    documents: &'a [Document],
    lowering: &mut Lowering<'a>,
    index: &mut Index,
    encoded: &mut Vec<u8>,
) {
    let mut named = FxHashMap::<Box<str>, Typing>::default();
    let mut patterned = BTreeMap::<&str, Typing>::new();
    let mut declarations: Vec<_> =
        documents.iter().flat_map(|document| declared::types(&document.schema)).collect();
    declarations.sort_by_key(|(_, declaration)| matches!(declaration, Declaration::Like(_)));
    for (subject, declaration) in declarations {
        let (kind, shape) = match declaration {
            Declaration::Typed(kind, shape) => (kind, shape),
            Declaration::Like(other) => match named.get(other) {
                Some(typing) => (typing.kinds[0], None),
                None => continue,
            },
        };
        match subject {
            Subject::Named(name) => named.entry(name.into()).or_default().add(kind, shape),
            Subject::Matching(ANY_ALIAS) => {}
            Subject::Matching(source) => patterned.entry(source).or_default().add(kind, shape),
        }
    }
    index.named_types = Dictionary::of(named, encoded);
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
        let pointer =
            if *id_exists { written.split_once('#').map(|(_, pointer)| pointer) } else { None };
        if is_broken && !id_exists || !seen.insert((id, pointer)) {
            continue;
        }
        let may_be_core = !index.has_core && !id_exists;
        if let (true, Some(name)) = (may_be_core, id.strip_prefix(SCHEMAS)) {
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
            index.defects.push(Defect { file, line, message, is_unread: false });
        }
    }
    index.absent.sort();
}
