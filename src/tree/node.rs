//! Nodes and properties.

use super::{Origin, Value};

/// Nearly all names are short enough to need no allocation.
pub type Name = compact_str::CompactString;

/// A node's index in its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    pub const ROOT: Self = Self(0);

    /// For side tables, which need `Tree::node_count` entries.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a blob spelt a token, beyond its meaning. Signatures cover these details.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// For a property, where its name lies in the tree's `strings`.
    pub name_offset: u32,
    pub padding: [u8; 3],
    pub nops_before: u32,
    /// For a node, the NOPs between its last member and its end.
    pub nops_at_end: u32,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Name,
    pub value: Value,
    pub origin: Origin,
    pub stored: Option<Box<Stored>>,
}

impl Property {
    pub fn new(name: impl Into<Name>, value: impl Into<Value>, origin: Origin) -> Self {
        Self { name: name.into(), value: value.into(), origin, stored: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// With its unit address; empty for the root.
    pub name: Name,
    pub properties: Vec<Property>,
    pub origin: Origin,
    pub stored: Option<Box<Stored>>,
    pub(super) parent: Option<NodeId>,
    pub(super) children: Vec<NodeId>,
}

impl Node {
    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    pub fn children(&self) -> &[NodeId] {
        &self.children
    }

    /// The name before any `@`.
    pub fn base_name(&self) -> &str {
        self.name.split_once('@').map_or(&self.name, |(base, _)| base)
    }

    pub fn unit_address(&self) -> Option<&str> {
        self.name.split_once('@').map(|(_, address)| address)
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.property(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.property(name).map(|property| &property.value)
    }

    pub fn cell(&self, name: &str) -> Option<u32> {
        self.value(name)?.as_cell()
    }

    pub fn string(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_str()
    }

    pub fn strings(&self, name: &str) -> impl Iterator<Item = &str> + Clone {
        self.value(name).into_iter().flat_map(Value::as_strings)
    }

    /// By its own `status`; a node above it may still be off.
    pub fn is_enabled(&self) -> bool {
        matches!(self.string("status"), None | Some("okay" | "ok"))
    }

    pub fn phandle(&self) -> Option<u32> {
        self.cell("phandle").or_else(|| self.cell("linux,phandle"))
    }

    /// Replaces a value in its place, or adds the property last.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.set_at(self.properties.len(), name, value.into());
    }

    /// Replaces a value in its place, or adds the property first, as libfdt does.
    pub fn set_first(&mut self, name: &str, value: impl Into<Value>) {
        self.set_at(0, name, value.into());
    }

    fn set_at(&mut self, place: usize, name: &str, value: Value) {
        match self.properties.iter_mut().find(|property| property.name == name) {
            Some(property) => property.value = value,
            None => self.properties.insert(place, Property::new(name, value, self.origin)),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Property> {
        let place = self.properties.iter().position(|property| property.name == name)?;
        Some(self.properties.remove(place))
    }
}
