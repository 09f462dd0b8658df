//! The one way to name a node or a property: `/path/name`, `&label/name` or `alias/name`, with
//! `IMAGE:` in front for a device tree inside an image.

use std::collections::BTreeMap;
use std::fmt;

use super::{NodeId, Tree};
use crate::diagnostic::{did_you_mean, listed, Error, Finding, Result, Rule};

#[derive(Clone, Debug)]
pub struct Place {
    pub image: Option<String>,
    start: Start,
    names: Vec<String>,
    /// It ends in `/`, so its last name is no property's.
    pub is_node: bool,
    text: String,
}

#[derive(Clone, Debug)]
enum Start {
    Root,
    Label(String),
    Alias(String),
}

/// Each label's path.
pub type LabelPaths = BTreeMap<String, String>;

pub enum Found {
    Node(NodeId),
    Property(NodeId, String),
    /// The last node that exists, and the names below it that do not.
    Missing(NodeId, Vec<String>),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Place {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (image, rest) = match text.split_once(':') {
            Some((image, rest)) if !image.contains(['/', '&']) => (Some(image.into()), rest),
            _ => (None, text),
        };
        let rest = match rest.strip_prefix("&{") {
            Some(braced) => braced.replacen('}', "", 1),
            None => rest.into(),
        };
        let mut names = rest.split('/');
        let start = match names.next().unwrap_or_default() {
            "" if text.is_empty() => return Err("a place is /path, &label or an alias".into()),
            "" => Start::Root,
            first => first
                .strip_prefix('&')
                .map_or(Start::Alias(first.into()), |it| Start::Label(it.into())),
        };
        let names = names.filter(|name| !name.is_empty()).map(String::from).collect();
        Ok(Self { image, start, names, is_node: rest.ends_with('/'), text: text.into() })
    }

    /// A name needs its unit address only where several nodes have it. `labels` are those of the
    /// tree's source, if it has one.
    pub fn find(&self, tree: &Tree, labels: &LabelPaths) -> Result<Found> {
        let top = self.start_path(tree, labels)?;
        let own = top.split('/').filter(|name| !name.is_empty());
        let names: Vec<&str> = own.chain(self.names.iter().map(String::as_str)).collect();
        let mut node = NodeId::ROOT;
        for (index, &name) in names.iter().enumerate() {
            let may_be_property =
                index + 1 == names.len() && !self.is_node && !self.names.is_empty();
            if may_be_property && tree[node].has(name) {
                return Ok(Found::Property(node, name.into()));
            }
            let Some(child) = self.child(tree, node, name)? else {
                return Ok(Found::Missing(
                    node,
                    names[index..].iter().map(|&it| it.into()).collect(),
                ));
            };
            node = child;
        }
        Ok(Found::Node(node))
    }

    fn child(&self, tree: &Tree, parent: NodeId, name: &str) -> Result<Option<NodeId>> {
        let children = tree[parent].children().iter().copied();
        let alike: Vec<NodeId> =
            children.filter(|&child| tree[child].base_name() == name).collect();
        match (tree.child(parent, name), &alike[..]) {
            (None, [_, _, ..]) => {
                let names = listed(alike.iter().map(|&child| &tree[child].name), 8);
                Err(self.refusal(tree, format!("`{name}` may mean any of {names}")).into())
            }
            (exact, _) => Ok(exact.or(alike.first().copied())),
        }
    }

    fn start_path(&self, tree: &Tree, labels: &LabelPaths) -> Result<String> {
        let (kind, name, known) = match &self.start {
            Start::Root => return Ok(String::new()),
            Start::Label(name) => ("label", name, all_labels(tree, labels)),
            Start::Alias(name) => ("alias", name, table(tree, "aliases").collect()),
        };
        if let Some(path) = known.get(name) {
            return Ok(path.clone());
        }
        let help = if kind == "alias" && all_labels(tree, labels).contains_key(name) {
            Some(format!("for the label, write `&{name}`, in quotes for the shell"))
        } else if kind == "alias"
            && (tree.root().has(name) || tree.child(NodeId::ROOT, name).is_some())
        {
            Some(format!("a path begins with `/`, as in `/{name}`"))
        } else if kind == "label" && known.is_empty() && !tree.from_source {
            Some("this DTB was compiled without its labels, so give the node's path".into())
        } else {
            did_you_mean(name, known.keys().map(String::as_str))
        };
        Err(self.refusal(tree, format!("there is no {kind} `{name}`")).maybe_help(help).into())
    }

    /// For `Found::Missing`.
    pub fn absence(&self, tree: &Tree, parent: NodeId, name: &str) -> Error {
        let problem = format!("{} has no `{name}`", tree.path(parent));
        let properties = tree[parent].properties.iter().map(|it| it.name.as_str());
        let children = tree[parent].children().iter().map(|&child| tree[child].name.as_str());
        self.refusal(tree, problem)
            .maybe_help(did_you_mean(name, properties.chain(children)))
            .into()
    }

    pub fn refusal(&self, tree: &Tree, problem: impl fmt::Display) -> Finding {
        Finding::new(Rule::UnknownPlace, format!("`{self}`: {problem}")).in_file(tree.file())
    }
}

fn table<'t>(tree: &'t Tree, name: &str) -> impl Iterator<Item = (String, String)> + 't {
    let properties = tree.child(NodeId::ROOT, name).into_iter().flat_map(|it| &tree[it].properties);
    properties.filter_map(|it| Some((it.name.to_string(), it.value.as_strings().next()?.into())))
}

/// In an overlay, a label of the base names the first fragment that changes that node.
fn all_labels(tree: &Tree, of_source: &LabelPaths) -> LabelPaths {
    let fragment = |(label, first_use): (String, String)| {
        Some((label, format!("{}/__overlay__", first_use.strip_suffix(":target:0")?)))
    };
    let of_base = table(tree, "__fixups__").filter_map(fragment);
    of_base.chain(table(tree, "__symbols__")).chain(of_source.clone()).collect()
}
