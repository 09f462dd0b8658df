//! The tree while it is being parsed: with labels, hidden entries and open references.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::Change;
use super::spelling::Piece;
use crate::payload::Payload;
use crate::tree::Reservation;

/// Indices into the draft's vectors. The root is node 0, so for links 0 means "none".
pub type NameId = u32;
pub type NodeIndex = u32;
pub type PropertyIndex = u32;
pub const ROOT: NodeIndex = 0;
const NONE: u32 = 0;
/// Up to this many members are quicker to search than to index.
const FEW: u32 = 32;

/// One distinct name of a node, a property, a label or a reference's target.
pub struct InternedName<'a> {
    pub text: &'a str,
    /// The node labels of this name.
    pub labels: SmallVec<[u32; 2]>,
}

#[derive(Default)]
pub struct Node {
    pub name: NameId,
    pub at: u32,
    pub parent: NodeIndex,
    pub depth: u32,
    pub deleted: bool,
    pub omit_if_unused: bool,
    pub referenced: bool,
    /// Its members are in the draft's `members`; few nodes are both large and searched.
    indexed: bool,
    pub phandle: u32,
    /// Last first.
    pub labels: SmallVec<[u32; 2]>,
    next: NodeIndex,
    children: (NodeIndex, NodeIndex),
    properties: (PropertyIndex, PropertyIndex),
    pub property_count: u32,
    child_count: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Property {
    pub name: NameId,
    pub at: u32,
    pub deleted: bool,
    /// Ranges of the draft's `data` and `markers`.
    pub data: (u32, u32),
    pub markers: (u32, u32),
    pub next: PropertyIndex,
}

/// Something at an offset in a value.
#[derive(Clone, Copy)]
pub struct Marker {
    pub offset: u32,
    pub at: u32,
    pub what: MarkerKind,
}

#[derive(Clone, Copy)]
pub enum MarkerKind {
    Phandle(NameId),
    Path(NameId),
    Label(NameId),
    /// An index into the draft's `payloads`.
    Payload(u32),
    Piece(Piece),
}

pub struct Label {
    pub name: NameId,
    pub node: NodeIndex,
    pub at: u32,
    pub deleted: bool,
}

/// A label as it was written, and where.
pub type WrittenLabel = (NameId, u32);

pub struct Draft<'a> {
    pub words: Vec<InternedName<'a>>,
    ids: FxHashMap<&'a [u8], NameId>,
    pub nodes: Vec<Node>,
    pub properties: Vec<Property>,
    /// The first child (`true`) or property of each name.
    members: FxHashMap<(NodeIndex, NameId, bool), u32>,
    pub labels: Vec<Label>,
    pub property_labels: FxHashMap<PropertyIndex, Vec<WrittenLabel>>,
    pub data: Vec<u8>,
    pub markers: Vec<Marker>,
    pub payloads: Vec<Payload>,
    pub reservations: Vec<(Reservation, Vec<WrittenLabel>)>,
    pub plugin: bool,
    /// Each body's node, and where it opens and closes; only if the spelling is kept.
    pub bodies: Vec<(NodeIndex, [u32; 2])>,
    /// Each change, with its node and its offset; only if the history is kept.
    pub changes: Vec<(NodeIndex, Change, u32)>,
    /// Work that the source's length does not bound.
    pub visits: usize,
}

impl<'a> Draft<'a> {
    /// Sized for a source of `length` bytes.
    pub fn new(length: usize) -> Self {
        let length = length.min(1 << 20);
        let mut draft = Self {
            words: Vec::with_capacity(length / 64),
            ids: FxHashMap::with_capacity_and_hasher(length / 64, Default::default()),
            nodes: Vec::with_capacity(length / 128),
            properties: Vec::with_capacity(length / 24),
            members: FxHashMap::with_capacity_and_hasher(length / 128, Default::default()),
            labels: Vec::with_capacity(length / 128),
            property_labels: FxHashMap::default(),
            data: Vec::with_capacity(length / 2),
            markers: Vec::with_capacity(length / 64),
            payloads: Vec::new(),
            reservations: Vec::new(),
            plugin: false,
            bodies: Vec::new(),
            changes: Vec::new(),
            visits: 0,
        };
        let name = draft.intern(b"");
        draft.nodes.push(Node { name, ..Node::default() });
        draft.properties.push(Property::default());
        draft
    }

    /// The grammar lets only ASCII into names.
    #[inline]
    pub fn intern(&mut self, text: &'a [u8]) -> NameId {
        *self.ids.entry(text).or_insert_with(|| {
            let text = std::str::from_utf8(text).unwrap_or_default();
            self.words.push(InternedName { text, labels: SmallVec::new() });
            self.words.len() as NameId - 1
        })
    }

    pub fn known(&self, text: &str) -> Option<NameId> {
        self.ids.get(text.as_bytes()).copied()
    }

    pub fn text(&self, name: NameId) -> &'a str {
        self.words[name as usize].text
    }

    pub fn node(&self, node: NodeIndex) -> &Node {
        &self.nodes[node as usize]
    }

    pub fn node_mut(&mut self, node: NodeIndex) -> &mut Node {
        &mut self.nodes[node as usize]
    }

    pub fn bytes(&self, property: &Property) -> &[u8] {
        &self.data[property.data.0 as usize..property.data.1 as usize]
    }

    pub fn markers(&self, property: &Property) -> &[Marker] {
        &self.markers[property.markers.0 as usize..property.markers.1 as usize]
    }

    /// Hidden ones too.
    pub fn children(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + '_ {
        chain(self.node(node).children.0, |child| self.node(child).next)
    }

    /// Hidden ones too.
    pub fn property_indices(&self, node: NodeIndex) -> impl Iterator<Item = PropertyIndex> + '_ {
        chain(self.node(node).properties.0, |index| self.properties[index as usize].next)
    }

    pub fn live_properties(&self, node: NodeIndex) -> impl Iterator<Item = &Property> + '_ {
        let all = self.property_indices(node).map(|index| &self.properties[index as usize]);
        all.filter(|property| !property.deleted)
    }

    /// The nodes that are not hidden, in tree order.
    pub fn live_nodes(&self) -> Vec<NodeIndex> {
        let mut order = Vec::with_capacity(self.nodes.len());
        order.push(ROOT);
        self.collect_below(ROOT, &mut order);
        order
    }

    fn collect_below(&self, node: NodeIndex, order: &mut Vec<NodeIndex>) {
        for child in self.children(node).filter(|&child| !self.node(child).deleted) {
            order.push(child);
            self.collect_below(child, order);
        }
    }

    /// The nodes from below the root down to `node`. Siblings are numbered in their order, so
    /// lineages compare in tree order.
    fn lineage(&self, node: NodeIndex) -> SmallVec<[NodeIndex; 16]> {
        let mut lineage: SmallVec<_> = chain(node, |node| self.node(node).parent).collect();
        lineage.reverse();
        lineage
    }

    pub fn path(&self, node: NodeIndex) -> String {
        let names = self.lineage(node).into_iter().map(|node| self.text(self.node(node).name));
        let path: String = names.flat_map(|name| ["/", name]).collect();
        Some(path).filter(|path| !path.is_empty()).unwrap_or_else(|| "/".into())
    }

    pub fn add_child(&mut self, parent: NodeIndex, name: NameId, at: u32) -> NodeIndex {
        let (child, depth) = (self.nodes.len() as NodeIndex, self.node(parent).depth + 1);
        self.nodes.push(Node { name, at, parent, depth, ..Node::default() });
        self.node_mut(parent).child_count += 1;
        match std::mem::replace(&mut self.node_mut(parent).children.1, child) {
            NONE => self.node_mut(parent).children.0 = child,
            last => self.node_mut(last).next = child,
        }
        if self.node(parent).indexed {
            self.members.entry((parent, name, true)).or_insert(child);
        }
        child
    }

    pub fn add_property(&mut self, node: NodeIndex, property: Property) -> PropertyIndex {
        let index = self.properties.len() as PropertyIndex;
        self.properties.push(property);
        let owner = &mut self.nodes[node as usize];
        owner.property_count += 1;
        match std::mem::replace(&mut owner.properties.1, index) {
            NONE => owner.properties.0 = index,
            last => self.properties[last as usize].next = index,
        }
        if owner.indexed {
            self.members.entry((node, property.name, false)).or_insert(index);
        }
        index
    }

    /// The first child (`is_child`) or property of that name, hidden or not.
    pub fn member(&mut self, node: NodeIndex, name: NameId, is_child: bool) -> Option<u32> {
        if !self.node(node).indexed {
            let owner = self.node(node);
            if is_child && owner.child_count <= FEW {
                return self.children(node).find(|&child| self.node(child).name == name);
            } else if !is_child && owner.property_count <= FEW {
                return self
                    .property_indices(node)
                    .find(|&index| self.properties[index as usize].name == name);
            }
            self.node_mut(node).indexed = true;
            let mut members = std::mem::take(&mut self.members);
            for child in self.children(node) {
                members.entry((node, self.node(child).name, true)).or_insert(child);
            }
            for index in self.property_indices(node) {
                members.entry((node, self.properties[index as usize].name, false)).or_insert(index);
            }
            self.members = members;
        }
        self.members.get(&(node, name, is_child)).copied()
    }

    pub fn live_child(&mut self, parent: NodeIndex, name: &str) -> Option<NodeIndex> {
        let name = self.known(name)?;
        let mut child = self.member(parent, name, true)?;
        // A body that creates its node can leave a hidden entry before a live one.
        while self.node(child).deleted || self.node(child).name != name {
            self.visits += 1;
            child = Some(self.node(child).next).filter(|&next| next != NONE)?;
        }
        Some(child)
    }

    pub fn delete_property(&mut self, index: PropertyIndex) {
        self.properties[index as usize].deleted = true;
        if !self.property_labels.is_empty() {
            self.property_labels.remove(&index);
        }
    }

    pub fn delete_node(&mut self, node: NodeIndex) {
        let (mut child, mut property) = (self.node(node).children.0, self.node(node).properties.0);
        self.node_mut(node).deleted = true;
        while child != NONE {
            if !self.node(child).deleted {
                self.delete_node(child);
            }
            child = self.node(child).next;
            self.visits += 1;
        }
        while property != NONE {
            self.delete_property(property);
            property = self.properties[property as usize].next;
            self.visits += 1;
        }
        for &label in &self.nodes[node as usize].labels {
            self.labels[label as usize].deleted = true;
            self.visits += 1;
        }
    }

    /// Puts a label in front of the node's others, unless it has a place among them.
    pub fn add_label(&mut self, node: NodeIndex, (name, at): WrittenLabel) {
        let same_name = &mut self.words[name as usize].labels;
        match same_name.iter().find(|&&label| self.labels[label as usize].node == node) {
            Some(&label) => self.labels[label as usize].deleted = false,
            None => {
                same_name.push(self.labels.len() as u32);
                self.nodes[node as usize].labels.push(self.labels.len() as u32);
                self.labels.push(Label { name, node, at, deleted: false });
            }
        }
    }

    pub fn live_labels<'d>(
        &'d self,
        list: &'d [u32],
    ) -> impl DoubleEndedIterator<Item = &'d Label> {
        list.iter().map(|&label| &self.labels[label as usize]).filter(|label| !label.deleted)
    }

    fn labelled(&mut self, name: NameId) -> Option<NodeIndex> {
        let labels = &self.words[name as usize].labels;
        if labels.len() <= 1 {
            return self.live_labels(labels).next().map(|label| label.node);
        }
        let depths = labels.iter().map(|&label| self.node(self.labels[label as usize].node).depth);
        self.visits += labels.len() + depths.sum::<u32>() as usize;
        self.live_labels(labels).map(|label| label.node).min_by_key(|&node| self.lineage(node))
    }

    /// The node that `label`, `/a/path` or `label/a/path` names now.
    pub fn target(&mut self, reference: NameId) -> Option<NodeIndex> {
        if !self.words[reference as usize].labels.is_empty() {
            return self.labelled(reference);
        }
        let (top, path) = match self.text(reference).split_once('/')? {
            ("", path) => (ROOT, path),
            (label, path) => (self.labelled(self.known(label)?)?, path),
        };
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(top, |node, name| self.live_child(node, name))
    }
}

fn chain(first: u32, next: impl Fn(u32) -> u32) -> impl Iterator<Item = u32> {
    let mut link = first;
    std::iter::from_fn(move || {
        let current = Some(link).filter(|&link| link != NONE)?;
        link = next(current);
        Some(current)
    })
}
