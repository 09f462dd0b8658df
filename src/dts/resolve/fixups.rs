//! The nodes that the compiler adds for overlays: `__symbols__`, `__fixups__`, `__local_fixups__`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use crate::diagnostic::Result;
use crate::dts::draft::NameId;
use crate::dts::rules::PHANDLE_REFERENCES;
use crate::tree::{Name, NodeId, Origin, Property, Tree};

/// A phandle reference in an overlay.
pub(super) struct Link {
    pub node: NodeId,
    pub property: NameId,
    pub offset: u32,
    /// Its label, if the base must supply it.
    pub outside: Option<NameId>,
    pub at: u32,
}

/// Values that grow piece by piece, in order of first use.
#[derive(Default)]
struct Lists<'a> {
    places: FxHashMap<(NodeId, &'a str), usize>,
    lists: Vec<(NodeId, &'a str, u32, Vec<u8>)>,
}

impl<'a> Lists<'a> {
    fn append(&mut self, node: NodeId, name: &'a str, at: u32, bytes: &[u8]) {
        let place = *self.places.entry((node, name)).or_insert_with(|| {
            self.lists.push((node, name, at, Vec::new()));
            self.lists.len() - 1
        });
        self.lists[place].3.extend_from_slice(bytes);
    }

    /// A property that the source itself wrote there keeps its place and its start.
    fn store(mut self, tree: &mut Tree) {
        for node in self.lists.iter().map(|list| list.0).collect::<FxHashSet<_>>() {
            for property in &mut tree[node].properties {
                if let Some(&place) = self.places.get(&(node, property.name.as_str())) {
                    let added = std::mem::take(&mut self.lists[place].3);
                    property.value = [property.value.bytes(), &added].concat().into();
                }
            }
        }
        for (node, name, at, bytes) in self.lists.into_iter().filter(|list| !list.3.is_empty()) {
            tree[node].properties.push(Property::new(name, bytes, Origin::at(at)));
        }
    }
}

impl Resolver<'_> {
    /// Lists each label with its node's path, in a child of the root.
    pub(super) fn list_labels(&mut self, tree: &mut Tree, name: &str) -> Result<()> {
        if self.order.iter().all(|&node| self.draft.node(node).labels.is_empty()) {
            return Ok(());
        }
        let list = tree.child_or_add(NodeId::ROOT, name);
        let given: FxHashSet<Name> =
            tree[list].properties.iter().map(|it| it.name.clone()).collect();
        for &node in &self.order {
            for label in self.draft.live_labels(&self.draft.node(node).labels).rev() {
                let name = self.draft.text(label.name);
                if !given.contains(name) {
                    let mut path = self.draft.path(node).into_bytes();
                    path.push(0);
                    self.made_bytes += path.len() as u64;
                    self.check_size(0, label.at)?;
                    tree[list].properties.push(Property::new(name, path, Origin::at(label.at)));
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_fixups(&mut self, tree: &mut Tree, links: &[Link]) -> Result<()> {
        let mut lists = Lists::default();
        let mut fixups = None;
        for link in links {
            let Some(label) = link.outside else { continue };
            // A base can supply a label, but not a path.
            if self.draft.text(label).contains('/') {
                self.unresolved(&PHANDLE_REFERENCES, self.order[link.node.index()], label, link.at);
                continue;
            }
            let fixups =
                *fixups.get_or_insert_with(|| tree.child_or_add(NodeId::ROOT, "__fixups__"));
            let (path, property) = (tree.path(link.node), self.draft.text(link.property));
            let entry = format!("{path}:{property}:{}\0", link.offset);
            self.made_bytes += entry.len() as u64;
            self.check_size(0, link.at)?;
            lists.append(fixups, self.draft.text(label), link.at, entry.as_bytes());
        }
        let mut mirror = Mirror::default();
        for link in links.iter().filter(|link| link.outside.is_none()) {
            let node = mirror.of(tree, link.node);
            lists.append(node, self.draft.text(link.property), link.at, &link.offset.to_be_bytes());
        }
        lists.store(tree);
        Ok(())
    }
}

/// The nodes of `__local_fixups__`, which repeats the paths of the tree.
#[derive(Default)]
struct Mirror {
    top: Option<NodeId>,
    children: FxHashMap<(NodeId, Name), NodeId>,
}

impl Mirror {
    fn of(&mut self, tree: &mut Tree, node: NodeId) -> NodeId {
        let Some(parent) = tree[node].parent() else {
            return *self.top.get_or_insert_with(|| {
                let top = tree.child_or_add(NodeId::ROOT, "__local_fixups__");
                for given in tree.walk_from(top) {
                    let place =
                        tree[given].parent().map(|parent| (parent, tree[given].name.clone()));
                    self.children.extend(place.map(|place| (place, given)));
                }
                top
            });
        };
        let (parent, name, origin) =
            (self.of(tree, parent), tree[node].name.clone(), tree[node].origin);
        *self
            .children
            .entry((parent, name.clone()))
            .or_insert_with(|| tree.add_child(parent, name, origin))
    }
}
