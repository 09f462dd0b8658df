//! The nodes that the compiler adds for overlays: `__symbols__`, `__fixups__`, `__local_fixups__`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Resolver;
use crate::diagnostic::{Result, Rule};
use crate::dts::draft::NameId;
use crate::tree::{Name, NodeId, Origin, Property, Tree};

/// A phandle reference in an overlay.
pub(super) struct Fixup {
    pub node: NodeId,
    pub property: NameId,
    pub offset: u32,
    /// Its label, if the base must supply it.
    pub outside: Option<NameId>,
    pub at: u32,
}

/// Values that grow piece by piece, in order of first use.
#[derive(Default)]
struct GrowingValues<'a> {
    places: FxHashMap<(NodeId, &'a str), usize>,
    lists: Vec<(NodeId, &'a str, u32, Vec<u8>)>,
}

impl<'a> GrowingValues<'a> {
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
    /// GrowingValues each label with its node's path, in a child of the root.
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

    pub(super) fn add_fixups(&mut self, tree: &mut Tree, fixups: &[Fixup]) -> Result<()> {
        let mut lists = GrowingValues::default();
        let mut table = None;
        for fixup in fixups {
            let Some(label) = fixup.outside else { continue };
            // A base can supply a label, but not a path.
            if self.draft.text(label).contains('/') {
                self.unresolved(
                    Rule::PhandleReferences,
                    self.order[fixup.node.index()],
                    label,
                    fixup.at,
                );
                continue;
            }
            let table = *table.get_or_insert_with(|| tree.child_or_add(NodeId::ROOT, "__fixups__"));
            let (path, property) = (tree.path(fixup.node), self.draft.text(fixup.property));
            let entry = format!("{path}:{property}:{}\0", fixup.offset);
            self.made_bytes += entry.len() as u64;
            self.check_size(0, fixup.at)?;
            lists.append(table, self.draft.text(label), fixup.at, entry.as_bytes());
        }
        let mut local_fixups = LocalFixups::default();
        for fixup in fixups.iter().filter(|fixup| fixup.outside.is_none()) {
            let node = local_fixups.of(tree, fixup.node);
            lists.append(
                node,
                self.draft.text(fixup.property),
                fixup.at,
                &fixup.offset.to_be_bytes(),
            );
        }
        lists.store(tree);
        Ok(())
    }
}

/// The nodes of `__local_fixups__`, which repeats the paths of the tree.
#[derive(Default)]
struct LocalFixups {
    top: Option<NodeId>,
    children: FxHashMap<(NodeId, Name), NodeId>,
}

impl LocalFixups {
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
