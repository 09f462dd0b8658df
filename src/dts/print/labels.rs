//! Labels for a tree that has lost them: those of `__symbols__`, or else ones made from names.

use std::collections::{HashMap, HashSet};

use crate::dts::chars::{is_word, starts_word};
use crate::dts::names::node_name_fault;
use crate::dts::preprocess::is_predefined;
use crate::tree::links::{Links, Target};
use crate::tree::{Index, Name, NodeId, Property};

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
        let [symbols, aliases, fixups] =
            ["__symbols__", "aliases", "__fixups__"].map(|name| index.child(NodeId::ROOT, name));
        let properties =
            |node: Option<NodeId>| node.into_iter().flat_map(|node| &tree[node].properties);
        let mut used: HashSet<Name> = properties(fixups).map(|label| label.name.clone()).collect();
        let mut wanted = Vec::new();
        for table in [symbols, aliases] {
            for entry in properties(table) {
                let Some((table, node)) = table.zip(node_at(index, entry)) else { continue };
                labels.paths.insert((table, &entry.name), node);
                wanted.push(node);
                // An alias makes a good label for a node that has no other.
                let lends_name =
                    Some(table) == symbols || (symbols.is_none() && labels.on(node).is_empty());
                if lends_name && is_label(&entry.name) && used.insert(entry.name.clone()) {
                    labels.on[node.index()].push(entry.name.clone());
                }
            }
        }
        for node in tree.walk_authored() {
            let found =
                tree[node].properties.iter().filter_map(|property| links.of(node, property));
            wanted.extend(found.flatten().filter_map(|link| match link.1 {
                Target::Node(node) => Some(node),
                Target::Outside(_) => None,
            }));
        }
        wanted.sort_unstable();
        wanted.dedup();
        let mut counts = HashMap::new();
        for node in wanted {
            if !labels.on(node).is_empty() {
                continue;
            } else if symbols.is_some() || node == NodeId::ROOT {
                // With -@, a label of our own would become a symbol that the blob does not have.
                labels.by_path.extend(path_reference(index, node).map(|path| (node, path)));
                continue;
            }
            let stem = stem(index, node);
            let count = counts.entry(stem.clone()).or_insert(0usize);
            let mut label = Name::from(&stem);
            while !used.insert(label.clone()) {
                *count += 1;
                label = format!("{stem}_{}", *count + 1).into();
            }
            labels.on[node.index()].push(label);
        }
        labels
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
    for node in std::iter::successors(Some(node), |&node| tree[node].parent()).take(5) {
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
