//! Looks things up in a finished tree without searching long lists.

use rustc_hash::FxHashMap;

use super::{NodeId, Property, Tree};

/// Up to this many members are quicker to search than to hash.
const FEW: usize = 48;

pub struct Index<'t> {
    pub tree: &'t Tree,
    phandles: FxHashMap<u32, NodeId>,
    properties: FxHashMap<(NodeId, &'t str), &'t Property>,
    children: FxHashMap<(NodeId, &'t str), NodeId>,
}

impl<'t> Index<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let (properties, children) = Default::default();
        let phandles =
            FxHashMap::with_capacity_and_hasher(tree.node_count() / 2, Default::default());
        let mut index = Self { tree, phandles, properties, children };
        for id in tree.walk_authored() {
            let node = &tree[id];
            if let Some(phandle) = node.phandle().filter(|&phandle| is_phandle(phandle)) {
                index.phandles.entry(phandle).or_insert(id);
            }
        }
        for id in tree.walk() {
            let node = &tree[id];
            if node.properties.len() > FEW {
                let named = node.properties.iter().rev().map(|it| ((id, it.name.as_str()), it));
                index.properties.extend(named);
            }
            if node.children().len() > FEW {
                let named =
                    node.children().iter().rev().map(|&it| ((id, tree[it].name.as_str()), it));
                index.children.extend(named);
            }
        }
        index
    }

    pub fn by_phandle(&self, phandle: u32) -> Option<NodeId> {
        self.phandles.get(&phandle).copied()
    }

    pub fn property(&self, node: NodeId, name: &str) -> Option<&'t Property> {
        match &self.tree[node] {
            few if few.properties.len() <= FEW => few.property(name),
            _ => self.properties.get(&(node, name)).copied(),
        }
    }

    pub fn cell(&self, node: NodeId, name: &str) -> Option<u32> {
        self.property(node, name)?.value.as_cell()
    }

    pub fn child(&self, node: NodeId, name: &str) -> Option<NodeId> {
        match self.tree[node].children().len() {
            ..=FEW => self.tree.child(node, name),
            _ => self.children.get(&(node, name)).copied(),
        }
    }

    /// The node at a path from the root, unit addresses spelt out.
    pub fn find(&self, path: &str) -> Option<NodeId> {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(NodeId::ROOT, |node, name| self.child(node, name))
    }
}

/// 0 and all ones stand for no node.
pub fn is_phandle(cell: u32) -> bool {
    cell != 0 && cell != u32::MAX
}
