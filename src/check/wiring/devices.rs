//! A tree as Linux sees it: which nodes are in use, and what their properties lead to.

use std::ops::Range;

use crate::tree::links::{Links, Target};
use crate::tree::{Index, NodeId, Origin, Property, Tree};

/// A line of the source: one property of one node.
#[derive(Clone, Copy)]
pub struct Site<'t> {
    pub node: NodeId,
    pub property: &'t Property,
}

impl Site<'_> {
    /// Rises from an SoC's file to its board's, and from a base to its overlays.
    pub fn order(&self) -> (u32, u32) {
        let Origin { source, offset } = self.property.origin;
        (source, offset)
    }
}

pub struct Devices<'t> {
    pub tree: &'t Tree,
    /// The nodes that are on, and have nothing above them that is off, in tree order. The root's
    /// children need a `compatible`, as no driver reads the others, such as `/aliases`.
    pub enabled: Vec<NodeId>,
    links: Links<'t>,
    /// For each node, the nearest one at or above it that is off.
    disabled_by: Vec<Option<NodeId>>,
}

impl<'t> Devices<'t> {
    pub fn of(tree: &'t Tree) -> Self {
        let (mut enabled, mut disabled_by) = (Vec::new(), vec![None; tree.node_count()]);
        for id in tree.walk_authored() {
            let node = &tree[id];
            let above = node.parent().and_then(|parent| disabled_by[parent.index()]);
            disabled_by[id.index()] = if node.is_enabled() { above } else { Some(id) };
            let is_read = node.parent() != Some(NodeId::ROOT) || node.has("compatible");
            if disabled_by[id.index()].is_none() && is_read {
                enabled.push(id);
            }
        }
        Self { tree, enabled, links: Links::new(Index::new(tree)), disabled_by }
    }

    pub fn index(&self) -> &Index<'t> {
        &self.links.index
    }

    pub fn site(&self, node: NodeId, name: &str) -> Option<Site<'t>> {
        Some(Site { node, property: self.index().property(node, name)? })
    }

    pub fn has(&self, node: NodeId, name: &str) -> bool {
        self.site(node, name).is_some()
    }

    pub fn cell(&self, node: NodeId, name: &str) -> Option<u32> {
        self.index().cell(node, name)
    }

    pub fn name(&self, node: NodeId) -> &'t str {
        if node == NodeId::ROOT {
            "/"
        } else {
            &self.tree[node].name
        }
    }

    /// The first few strings, as no real list is longer and this is asked often.
    pub fn compatible(&self, node: NodeId) -> impl Iterator<Item = &'t str> + Clone {
        let bytes = self.site(node, "compatible").map_or(&[][..], |it| it.property.value.bytes());
        let strings = bytes[..bytes.len().min(512)].split(|&byte| byte == 0);
        strings.filter_map(|it| std::str::from_utf8(it).ok()).filter(|it| !it.is_empty())
    }

    pub fn is_compatible(&self, node: NodeId, names: &[&str]) -> bool {
        self.compatible(node).any(|it| names.contains(&it))
    }

    /// Whether one of its `compatible` strings begins with one of these.
    pub fn is_of_family(&self, node: NodeId, starts: &[&str]) -> bool {
        self.compatible(node).any(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    pub fn are_same_model(&self, one: NodeId, other: NodeId) -> bool {
        let model = self.compatible(one).next();
        model.is_some() && model == self.compatible(other).next()
    }

    /// From its parent to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + 't {
        let tree = self.tree;
        tree.lineage(node).skip(1)
    }

    pub fn is_enabled(&self, node: NodeId) -> bool {
        self.disabled_by[node.index()].is_none()
    }

    /// The `status` that turns a node off: its own, or that of a node above it.
    pub fn disabled_at(&self, node: NodeId) -> Option<Site<'t>> {
        self.site(self.disabled_by[node.index()]?, "status")
    }

    pub fn enabled_children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.tree[node].children().iter().copied().filter(|&child| self.is_enabled(child))
    }

    /// Each node that a property refers to, with the index of its cell.
    pub fn references(&self, site: Site) -> impl Iterator<Item = (usize, NodeId)> + 't {
        let links = self.links.of(site.node, site.property).into_iter().flatten();
        links.filter_map(|(place, target)| match target {
            Target::Node(node) => Some((place, node)),
            Target::Outside(_) => None,
        })
    }

    /// The cells of its children's addresses and sizes, with the defaults.
    pub fn counts(&self, bus: NodeId) -> (u32, u32) {
        (self.cell(bus, "#address-cells").unwrap_or(2), self.cell(bus, "#size-cells").unwrap_or(1))
    }

    /// A node's `reg`, and the ranges in it that are not empty, in its parent's addresses.
    pub fn reg(&self, node: NodeId) -> Option<(Site<'t>, Vec<Range<u64>>)> {
        let (reg, counts) = (self.site(node, "reg")?, self.counts(self.tree[node].parent()?));
        // `reg_format` reports one that is not whole entries.
        let entry = 4 * (u64::from(counts.0) + u64::from(counts.1));
        let is_whole = reg.property.value.len().checked_rem(entry) == Some(0);
        is_whole.then(|| (reg, reg.property.value.as_ranges(counts)))
    }
}
