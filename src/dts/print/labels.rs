//! Labels for a tree that has lost them: those of `__symbols__`, or else ones made from names.

use std::collections::{HashMap, HashSet};

use crate::dts::chars::{is_word, starts_word};
use crate::dts::names::node_name_fault;
use crate::dts::preprocess::is_predefined;
use crate::tree::links::{Links, Target};
use crate::tree::{Index, LabelPaths, Name, NodeId, Property};

/// A longer reference would help no reader, and could make the text grow out of bounds.
const LONGEST: usize = 128;

pub fn is_label(text: &str) -> bool {
    text.bytes().next().is_some_and(starts_word)
        && text.bytes().all(is_word)
        && text.len() <= LONGEST
        && !is_predefined(text)
}

pub struct Labels<'t> {
    on: Vec<Vec<Name>>,
    /// Paths as values, where a label can stand for them, with their nodes.
    paths: HashMap<(NodeId, &'t str), NodeId>,
    /// References to nodes that have no label.
    by_path: HashMap<NodeId, String>,
}

impl<'t> Labels<'t> {
    pub fn new(links: &Links<'t>) -> Self {
        let (index, tree) = (&links.index, links.index.tree);
        let (paths, by_path) = Default::default();
        let mut labels = Self { on: vec![Vec::new(); tree.node_count()], paths, by_path };
        let mut used = entries(index, "__fixups__").map(|(_, label)| label.name.clone()).collect();
        let has_symbols = index.child(NodeId::ROOT, "__symbols__").is_some();
        let mut wanted = labels.take_from_tables(index, has_symbols, &mut used);
        wanted.extend(referenced_nodes(links));
        wanted.sort_unstable();
        wanted.dedup();
        let mut counts = HashMap::new();
        for node in wanted {
            if !labels.on(node).is_empty() {
                continue;
            } else if has_symbols || node == NodeId::ROOT {
                // With -@, a label of our own would become a symbol that the blob does not have.
                labels.by_path.extend(path_reference(index, node).map(|path| (node, path)));
            } else {
                let label = unused_label(stem(index, node), &mut counts, &mut used);
                labels.on[node.index()].push(label);
            }
        }
        labels
    }

    /// Makes none up: a node that has no label is referred to by its path.
    pub fn existing(links: &Links<'t>, of_source: &LabelPaths) -> Self {
        let (index, (paths, by_path)) = (&links.index, Default::default());
        let mut labels = Self { on: vec![Vec::new(); index.tree.node_count()], paths, by_path };
        let mut used = HashSet::new();
        for (label, path) in of_source {
            if let Some(node) = index.find(path) {
                used.insert(Name::from(label));
                labels.on[node.index()].push(label.into());
            }
        }
        labels.take_from_tables(index, true, &mut used);
        // The path is the answer that was asked for.
        labels.paths.clear();
        let by_path = |node| Some((node, path_reference(index, node)?));
        labels.by_path = referenced_nodes(links).into_iter().filter_map(by_path).collect();
        labels
    }

    /// Takes the labels that `__symbols__` or else `aliases` names, and gives the nodes in both.
    fn take_from_tables(
        &mut self,
        index: &Index<'t>,
        has_symbols: bool,
        used: &mut HashSet<Name>,
    ) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for name in ["__symbols__", "aliases"] {
            for (table, entry) in entries(index, name) {
                let Some(node) = node_at(index, entry) else { continue };
                self.paths.insert((table, &entry.name), node);
                nodes.push(node);
                // An alias makes a good label for a node that has no other.
                let lends_name =
                    name == "__symbols__" || (!has_symbols && self.on(node).is_empty());
                if lends_name && is_label(&entry.name) && used.insert(entry.name.clone()) {
                    self.on[node.index()].push(entry.name.clone());
                }
            }
        }
        nodes
    }

    pub fn on(&self, node: NodeId) -> &[Name] {
        &self.on[node.index()]
    }

    pub fn reference(&self, node: NodeId) -> Option<String> {
        let label = self.on(node).first().map(|label| format!("&{label}"));
        label.or_else(|| self.by_path.get(&node).cloned())
    }

    /// The label that gives this property's value, if it is a path.
    pub fn for_path(&self, node: NodeId, property: &Property) -> Option<&Name> {
        let labels = self.on(*self.paths.get(&(node, property.name.as_str()))?);
        labels.iter().take(16).find(|&label| *label == property.name).or(labels.first())
    }
}

/// The properties of a child of the root, each with that child.
fn entries<'t>(index: &Index<'t>, name: &str) -> impl Iterator<Item = (NodeId, &'t Property)> {
    let (tree, table) = (index.tree, index.child(NodeId::ROOT, name));
    table
        .into_iter()
        .flat_map(move |table| tree[table].properties.iter().map(move |it| (table, it)))
}

/// The nodes that phandles point to.
fn referenced_nodes(links: &Links) -> Vec<NodeId> {
    let (tree, mut nodes) = (links.index.tree, Vec::new());
    for node in tree.walk_authored() {
        let found = tree[node].properties.iter().filter_map(|property| links.of(node, property));
        nodes.extend(found.flatten().filter_map(|link| match link.1 {
            Target::Node(node) => Some(node),
            Target::Outside(_) => None,
        }));
    }
    nodes
}

/// `stem`, or else `stem_2` and so on. `counts` says how far each stem has come.
fn unused_label(
    stem: String,
    counts: &mut HashMap<String, usize>,
    used: &mut HashSet<Name>,
) -> Name {
    let count = counts.entry(stem.clone()).or_insert(1);
    let mut label = Name::from(&stem);
    while !used.insert(label.clone()) {
        *count += 1;
        label = format!("{stem}_{count}").into();
    }
    label
}

/// The node, other than the root, whose exact path is this value.
fn node_at(index: &Index, property: &Property) -> Option<NodeId> {
    let path = property.value.as_str()?;
    let tree = index.tree;
    index.find(path).filter(|&node| node != NodeId::ROOT && tree.path(node) == path)
}

fn path_reference(index: &Index, node: NodeId) -> Option<String> {
    let path = index.tree.path(node);
    let plain = path.split('/').all(|name| node_name_fault(name).is_none() && !name.contains("__"));
    (plain && path.len() <= LONGEST && index.find(&path) == Some(node))
        .then(|| format!("&{{{path}}}"))
}

/// The node's name as a label; one that says nothing alone takes its parents' names too.
fn stem(index: &Index, node: NodeId) -> String {
    let tree = index.tree;
    let mut names = Vec::new();
    for node in tree.lineage(node).take(5) {
        match tree[node].base_name() {
            "ports" | "" => continue,
            _ => names.insert(0, tree[node].name.as_str()),
        }
        if !matches!(tree[node].base_name(), "endpoint" | "port") {
            break;
        }
    }
    let word = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let stem: String = names.join("_").chars().take(LONGEST / 2).map(word).collect();
    match is_label(&stem) {
        true => stem,
        false => format!("node_{stem}"),
    }
}
