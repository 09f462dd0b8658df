//! A compiled set of bindings. Its index is read at once, and a table's item when a node needs it.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::kind::Typing;
use super::pattern::Pattern;
use super::schema::{PatternId, Schema, SchemaId};
use super::table::{Dictionary, Table};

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
    /// Its text could not be had.
    pub is_unread: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub bindings: Table<Binding>,
    /// The bindings whose `select` must be tried on every node.
    pub always_tried: Vec<BindingId>,
    pub compatibles: Dictionary<Compatible>,
    pub compatible_patterns: Vec<PatternId>,
    pub named_types: Dictionary<Typing>,
    pub patterned_types: Vec<(PatternId, Typing)>,
    pub patterns: Table<Pattern>,
    pub schemas: Table<Schema>,
    /// Whether dt-schema's core schemas are in it, in place of the base bindings.
    pub has_core: bool,
    pub defects: Vec<Defect>,
    /// The schemas that others refer to, and that the core would presumably have supplied.
    pub absent: Vec<String>,
}

#[derive(Debug)]
pub struct Library {
    pub index: Index,
    /// The items of the index's tables.
    pub encoded: Vec<u8>,
}

impl Library {
    pub fn schema(&self, id: SchemaId) -> &Schema {
        self.index.schemas.get(id as usize, &self.encoded)
    }

    pub fn binding(&self, id: BindingId) -> &Binding {
        self.index.bindings.get(id as usize, &self.encoded)
    }

    pub fn pattern(&self, id: PatternId) -> &Pattern {
        self.index.patterns.get(id as usize, &self.encoded)
    }

    pub fn compatible(&self, string: &str) -> Option<&Compatible> {
        self.index.compatibles.get(string, &self.encoded)
    }

    pub fn compatibles(&self) -> impl Iterator<Item = &str> {
        self.index.compatibles.keys(&self.encoded)
    }

    /// The types that bindings give to this very name.
    pub fn named_type(&self, name: &str) -> Option<&Typing> {
        self.index.named_types.get(name, &self.encoded)
    }

    pub fn typed_names(&self) -> impl Iterator<Item = &str> {
        self.index.named_types.keys(&self.encoded)
    }

    /// A name's own types if it has any, else those of the patterns that it matches.
    pub fn typing(&self, name: &str) -> Typing {
        let mut typing = self.named_type(name).cloned().unwrap_or_default();
        let is_named = !typing.kinds.is_empty();
        typing.is_named = is_named;
        let matching: SmallVec<[_; 4]> = (self.index.patterned_types.iter())
            .filter(|(_, general)| !is_named || general.shape.is_some())
            .filter(|(pattern, _)| self.pattern(*pattern).search(name) == Some(true))
            .collect();
        for (_, general) in matching {
            typing.shape = typing.shape.or(general.shape);
            if is_named {
                continue;
            }
            if let Some(&kind) = general.kinds.first() {
                typing.add(kind, None);
            }
        }
        typing
    }

    pub fn documents(&self, compatible: &str) -> bool {
        let matches = |&pattern: &PatternId| self.pattern(pattern).search(compatible) == Some(true);
        self.compatible(compatible).is_some() || self.index.compatible_patterns.iter().any(matches)
    }
}
