//! A compiled set of bindings. Its index is read at once, and each schema when a node needs it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::kind::Typing;
use super::pattern::Pattern;
use super::schema::{PatternId, Schema, SchemaId};

pub type BindingId = u32;

#[derive(Debug, Serialize, Deserialize)]
pub struct Binding {
    pub id: String,
    /// Its place in the list of files, unless it is built in.
    pub file: Option<u32>,
    pub schema: SchemaId,
    pub select: Option<SchemaId>,
}

/// What a documented compatible string leads to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Compatible {
    /// The bindings for this device: nearly always one, or none.
    pub owners: Vec<BindingId>,
    /// Bindings whose `select` asks for it.
    pub candidates: Vec<BindingId>,
}

/// A fault in a binding's own file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Defect {
    pub file: u32,
    /// The line's number and text.
    pub line: Option<(u32, String)>,
    pub message: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub bindings: Vec<Binding>,
    /// The bindings whose `select` must be tried on every node.
    pub always_tried: Vec<BindingId>,
    pub compatibles: FxHashMap<Box<str>, Compatible>,
    pub compatible_patterns: Vec<PatternId>,
    pub named_types: FxHashMap<Box<str>, Typing>,
    pub patterned_types: Vec<(PatternId, Typing)>,
    pub patterns: Vec<Pattern>,
    /// Where each schema's bytes end.
    pub schema_ends: Vec<usize>,
    /// Whether dt-schema's core schemas are in it, in place of the base bindings.
    pub has_core: bool,
    pub defects: Vec<Defect>,
    /// The schemas that others refer to, and that the core would presumably have supplied.
    pub absent: Vec<String>,
}

#[derive(Debug)]
pub struct Library {
    pub index: Index,
    pub encoded: Vec<u8>,
    decoded: Vec<OnceLock<Schema>>,
}

impl Library {
    pub fn new(index: Index, encoded: Vec<u8>) -> Self {
        let decoded = index.schema_ends.iter().map(|_| OnceLock::new()).collect();
        Self { index, encoded, decoded }
    }

    pub fn schema(&self, id: SchemaId) -> &Schema {
        let (id, ends) = (id as usize, &self.index.schema_ends);
        self.decoded[id].get_or_init(|| {
            let start = id.checked_sub(1).map_or(0, |before| ends[before]);
            postcard::from_bytes(&self.encoded[start..ends[id]]).expect("this build encoded it")
        })
    }

    pub fn binding(&self, id: BindingId) -> &Binding {
        &self.index.bindings[id as usize]
    }

    pub fn pattern(&self, id: PatternId) -> &Pattern {
        &self.index.patterns[id as usize]
    }

    /// A name's own types if it has any, else those of the patterns that it matches.
    pub fn typing(&self, name: &str) -> Typing {
        let mut typing = self.index.named_types.get(name).cloned().unwrap_or_default();
        let is_named = !typing.kinds.is_empty();
        typing.is_named = is_named;
        let matching: SmallVec<[_; 4]> = (self.index.patterned_types.iter())
            .filter(|(_, general)| !is_named || general.shape.is_some())
            .filter(|(pattern, _)| self.pattern(*pattern).search(name) == Some(true))
            .collect();
        for (_, general) in matching {
            typing.shape = typing.shape.or(general.shape);
            if let Some(&kind) = general.kinds.first().filter(|_| !is_named) {
                typing.add(kind, None);
            }
        }
        typing
    }

    pub fn documents(&self, compatible: &str) -> bool {
        let matches = |&pattern: &PatternId| self.pattern(pattern).search(compatible) == Some(true);
        self.index.compatibles.contains_key(compatible)
            || self.index.compatible_patterns.iter().any(matches)
    }
}
