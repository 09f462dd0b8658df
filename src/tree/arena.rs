//! The tree itself: nodes in one vector, named by their index.

use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Locate, Name, Node, NodeId, Origin};
use crate::diagnostic::{Finding, Location, Rule};

/// Readers refuse deeper trees, so code that walks one may recurse.
pub const MAX_DEPTH: usize = 256;
pub const MAX_NODES: usize = 1_000_000;
pub const MAX_PROPERTIES: usize = 4_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reservation {
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct Tree {
    nodes: Vec<Node>,
    sources: Vec<Arc<dyn Locate>>,
    pub reservations: Vec<Reservation>,
    pub boot_cpu: u32,
    /// The strings block of the image that it was read from, which `Stored` points into.
    pub strings: Vec<u8>,
    /// It was compiled, so its values know which of their cells are references.
    pub from_source: bool,
    /// Its source said `/plugin/`.
    pub plugin: bool,
    /// The nodes whose children its source deleted, every one.
    pub emptied: Vec<NodeId>,
}

impl Tree {
    /// A tree with only a root, whose findings name `file`.
    pub fn new(file: &Path) -> Self {
        Self::with_source(Arc::new(file.to_path_buf()), 1)
    }

    pub fn with_source(source: Arc<dyn Locate>, expected_nodes: usize) -> Self {
        let mut nodes = Vec::with_capacity(expected_nodes);
        nodes.push(Node::default());
        Self {
            nodes,
            sources: vec![source],
            reservations: Vec::new(),
            boot_cpu: 0,
            strings: Vec::new(),
            from_source: false,
            plugin: false,
            emptied: Vec::new(),
        }
    }

    pub fn root(&self) -> &Node {
        &self[NodeId::ROOT]
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Adds a last child.
    pub fn add_child(&mut self, parent: NodeId, name: impl Into<Name>, origin: Origin) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(Node {
            name: name.into(),
            origin,
            parent: Some(parent),
            ..Node::default()
        });
        self[parent].children.push(id);
        id
    }

    /// Takes a node out of the tree, with all below it. The ids of the others stay valid.
    pub fn detach(&mut self, node: NodeId) {
        if let Some(parent) = self[node].parent {
            self[parent].children.retain(|&child| child != node);
        }
    }

    /// Adds a copy of a node and all below it, as the last child of `parent`, which is not below it.
    pub fn add_copy(&mut self, parent: NodeId, name: impl Into<Name>, original: NodeId) -> NodeId {
        let copy = self.add_child(parent, name, self[original].origin);
        self[copy].properties = self[original].properties.clone();
        for child in self[original].children.clone() {
            self.add_copy(copy, self[child].name.clone(), child);
        }
        copy
    }

    /// Lets the caller reorder a node's children.
    pub fn children_mut(&mut self, parent: NodeId) -> &mut [NodeId] {
        &mut self[parent].children
    }

    /// Searches the siblings, so code that looks up many names builds a map instead.
    pub fn child(&self, parent: NodeId, name: &str) -> Option<NodeId> {
        self[parent].children.iter().copied().find(|&child| self[child].name == name)
    }

    pub fn child_or_add(&mut self, parent: NodeId, name: &str) -> NodeId {
        self.child(parent, name)
            .unwrap_or_else(|| self.add_child(parent, name, self[parent].origin))
    }

    /// The node at a full path, unit addresses spelt out.
    pub fn find(&self, path: &str) -> Option<NodeId> {
        let mut names = path.strip_prefix('/')?.split('/').filter(|name| !name.is_empty());
        names.try_fold(NodeId::ROOT, |node, name| self.child(node, name))
    }

    /// A node, its parent, and so on up to the root.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    pub fn path(&self, node: NodeId) -> String {
        let mut names: Vec<&str> =
            self.lineage(node).map(|node| self[node].name.as_str()).collect();
        names.pop();
        names.reverse();
        format!("/{}", names.join("/"))
    }

    /// Every node, in tree order.
    pub fn walk(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.walk_from(NodeId::ROOT)
    }

    /// `top` and its descendants, in tree order.
    pub fn walk_from(&self, top: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let mut pending = vec![top];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self[node].children.iter().rev());
            Some(node)
        })
    }

    /// `__fixups__` or `__local_fixups__`, which describe an overlay's references.
    pub fn is_fixup_table(&self, node: NodeId) -> bool {
        self[node].parent == Some(NodeId::ROOT)
            && matches!(self[node].name.as_str(), "__fixups__" | "__local_fixups__")
    }

    /// Like `walk`, but without the fixup tables, whose properties only borrow their names.
    pub fn walk_authored(&self) -> impl Iterator<Item = NodeId> + '_ {
        let mut pending = vec![NodeId::ROOT];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(self[node].children.iter().rev());
            if node == NodeId::ROOT {
                pending.retain(|&child| !self.is_fixup_table(child));
            }
            Some(node)
        })
    }

    /// The `reg` of the first CPU, or 0: what compilers take as the boot CPU.
    pub fn first_cpu(&self) -> u32 {
        let first = self.find("/cpus").and_then(|cpus| self[cpus].children.first());
        first.and_then(|&cpu| self[cpu].cell("reg")).unwrap_or(0)
    }

    /// Puts members in the order of their names, and reservations in that of their addresses.
    pub fn sort(&mut self) {
        self.reservations.sort_by_key(|entry| (entry.address, entry.size));
        for index in 0..self.nodes.len() {
            let mut children = std::mem::take(&mut self.nodes[index].children);
            children.sort_by_key(|&child| self[child].name.as_str());
            self.nodes[index].children = children;
            self.nodes[index].properties.sort_by(|a, b| a.name.cmp(&b.name));
        }
    }

    /// The file that the tree was made from.
    pub fn file(&self) -> PathBuf {
        self.locate(Origin::default()).file
    }

    pub fn locate(&self, origin: Origin) -> Location {
        self.sources[origin.source as usize].locate(origin.offset)
    }

    /// Takes on another tree's sources; add the result to the `source` of origins copied from it.
    pub fn adopt_sources(&mut self, other: &Self) -> u32 {
        let shift = self.sources.len() as u32;
        self.sources.extend(other.sources.iter().cloned());
        shift
    }

    /// A finding that points at a node.
    pub fn finding(&self, rule: Rule, node: NodeId, message: impl Into<String>) -> Finding {
        Finding::new(rule, message).at(self.locate(self[node].origin)).on_node(self.path(node))
    }

    /// A finding that points at a property, or at its node if it is missing.
    pub fn finding_at(
        &self,
        rule: Rule,
        node: NodeId,
        property: &str,
        message: impl Into<String>,
    ) -> Finding {
        let origin =
            self[node].property(property).map_or(self[node].origin, |property| property.origin);
        Finding::new(rule, message).at(self.locate(origin)).on_node(self.path(node)).about(property)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.index()]
    }
}
