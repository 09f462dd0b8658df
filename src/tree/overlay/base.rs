//! The tree that an overlay changes, searched as libfdt searches it.

use std::collections::hash_map::Entry;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::diagnostic::{did_you_mean, size, Error, Result, Rule};
use crate::tree::{is_phandle, Name, NodeId, Origin, Property, Tree, MAX_DEPTH, MAX_NODES};

/// Symbols repeat their targets' paths, so they can far outgrow the overlay.
const MAX_SYMBOL_BYTES: u64 = 256 << 20;

/// A node's members by name. libfdt puts each new one first; here they go last until the end.
struct Members {
    properties: FxHashMap<Name, usize>,
    /// A name without a unit address also finds the first child that has one.
    children: FxHashMap<Name, NodeId>,
    old_properties: usize,
    old_children: usize,
}

pub(super) struct Base<'t> {
    pub tree: &'t mut Tree,
    members: FxHashMap<NodeId, Members>,
    phandles: BTreeMap<u32, NodeId>,
    claimed: u64,
}

impl<'t> Base<'t> {
    pub fn new(tree: &'t mut Tree) -> Self {
        let mut phandles = BTreeMap::new();
        for node in tree.walk() {
            if let Some(phandle) = tree[node].phandle().filter(|&phandle| is_phandle(phandle)) {
                phandles.entry(phandle).or_insert(node);
            }
        }
        Self { tree, members: FxHashMap::default(), phandles, claimed: 0 }
    }

    /// What a message calls it. One overlay may meet many boards in a run.
    pub fn title(&self) -> String {
        format!("the base {}", self.tree.file().display())
    }

    pub fn highest_phandle(&self) -> u32 {
        self.phandles.last_key_value().map_or(0, |(&phandle, _)| phandle)
    }

    pub fn by_phandle(&self, phandle: u32) -> Option<NodeId> {
        self.phandles.get(&phandle).copied()
    }

    fn members(&mut self, node: NodeId) -> &mut Members {
        let tree = &*self.tree;
        self.members.entry(node).or_insert_with(|| {
            let (properties, children) = (&tree[node].properties, tree[node].children());
            let names = |&child: &NodeId| {
                [(tree[child].name.clone(), child), (tree[child].base_name().into(), child)]
            };
            Members {
                properties: properties
                    .iter()
                    .enumerate()
                    .rev()
                    .map(|(place, it)| (it.name.clone(), place))
                    .collect(),
                children: children.iter().rev().flat_map(names).collect(),
                old_properties: properties.len(),
                old_children: children.len(),
            }
        })
    }

    pub fn property(&mut self, node: NodeId, name: &str) -> Option<&Property> {
        let place = *self.members(node).properties.get(name)?;
        Some(&self.tree[node].properties[place])
    }

    pub fn phandle(&mut self, node: NodeId) -> Option<u32> {
        let mut names = ["phandle", "linux,phandle"].into_iter();
        names
            .find_map(|name| self.property(node, name)?.value.as_cell())
            .filter(|&it| is_phandle(it))
    }

    pub fn child(&mut self, node: NodeId, name: &str) -> Option<NodeId> {
        self.members(node).children.get(name).copied()
    }

    /// The deepest node on a path, which may begin with an alias, and the name that is not in it.
    fn descend<'p>(&mut self, path: &'p str) -> (Option<NodeId>, Option<&'p str>) {
        let mut names = path.split('/');
        let mut node = NodeId::ROOT;
        if !path.starts_with('/') {
            let alias = names.next().unwrap_or_default();
            let aliases = self.child(NodeId::ROOT, "aliases");
            let meaning = aliases.and_then(|aliases| {
                self.property(aliases, alias)?.value.as_str().map(String::from)
            });
            match meaning.filter(|path| path.starts_with('/')).and_then(|path| self.find(&path)) {
                Some(aliased) => node = aliased,
                None => return (None, Some(alias)),
            }
        }
        for name in names.filter(|name| !name.is_empty()) {
            match self.child(node, name) {
                Some(child) => node = child,
                None => return (Some(node), Some(name)),
            }
        }
        (Some(node), None)
    }

    pub fn find(&mut self, path: &str) -> Option<NodeId> {
        let (node, missing) = self.descend(path);
        if missing.is_none() {
            node
        } else {
            None
        }
    }

    /// Advice on a path that `find` does not find.
    pub fn nearest_path(&mut self, path: &str) -> Option<String> {
        let (node, missing) = self.descend(path);
        let (tree, missing) = (&*self.tree, missing?);
        let Some(node) = node else {
            let aliases = &tree[tree.child(NodeId::ROOT, "aliases")?].properties;
            return did_you_mean(missing, aliases.iter().map(|alias| alias.name.as_str()));
        };
        let last = path.trim_end_matches('/').rsplit('/').next()?;
        let names = tree[node].children().iter().map(|&child| tree[child].name.as_str());
        let moved = || {
            tree.walk()
                .find(|&it| tree[it].name == last)
                .map(|it| format!("did you mean `{}`?", tree.path(it)))
        };
        let stop = || Some(format!("{} has no child `{missing}`", tree.path(node)));
        did_you_mean(missing, names).or_else(moved).or_else(stop)
    }

    pub fn set(&mut self, node: NodeId, property: Property) {
        if matches!(property.name.as_str(), "phandle" | "linux,phandle") {
            if let Some(old) = self.phandle(node).filter(|&old| self.by_phandle(old) == Some(node))
            {
                self.phandles.remove(&old);
            }
            let new = property.value.as_cell().filter(|&phandle| is_phandle(phandle));
            self.phandles.extend(new.map(|phandle| (phandle, node)));
        }
        let end = self.tree[node].properties.len();
        match self.members(node).properties.entry(property.name.clone()) {
            Entry::Occupied(entry) => {
                let place = *entry.get();
                self.tree[node].properties[place] = property;
            }
            Entry::Vacant(entry) => {
                entry.insert(end);
                self.tree[node].properties.push(property);
            }
        }
    }

    pub fn child_or_add(&mut self, parent: NodeId, name: &str, origin: Origin) -> Result<NodeId> {
        if let Some(child) = self.child(parent, name) {
            return Ok(child);
        }
        let depth = self.tree.lineage(parent).count();
        if depth > MAX_DEPTH || self.tree.node_count() >= MAX_NODES {
            return Err(self.past_limit(format!("{MAX_DEPTH} levels or {MAX_NODES} nodes")));
        }
        let child = self.tree.add_child(parent, name, origin);
        let names = [name.into(), self.tree[child].base_name().into()];
        self.members(parent).children.extend(names.map(|name| (name, child)));
        Ok(child)
    }

    pub fn claim(&mut self, bytes: u64) -> Result<()> {
        self.claimed += bytes;
        if self.claimed > MAX_SYMBOL_BYTES {
            return Err(self.past_limit(format!("{} of symbols", size(MAX_SYMBOL_BYTES))));
        }
        Ok(())
    }

    fn past_limit(&self, what: String) -> Error {
        let message = format!("with the overlay, the tree would have more than {what}");
        Error::new(Rule::Limit, &self.tree.file(), message)
    }
}

impl Drop for Base<'_> {
    /// Moves the additions to where libfdt leaves them: in front, the newest first.
    fn drop(&mut self) {
        fn to_front<T>(members: &mut [T], old: usize) {
            members[old..].reverse();
            members.rotate_left(old);
        }
        for (node, members) in self.members.drain() {
            to_front(&mut self.tree[node].properties, members.old_properties);
            to_front(self.tree.children_mut(node), members.old_children);
        }
    }
}
