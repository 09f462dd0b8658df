//! The properties of a FIT that mkfit does not know, such as a vendor's own.

use serde::Serialize;

use crate::check::fit::vocabulary::{CONFIGURATION, IMAGE, IN_SIGNATURE, ROOT};
use crate::diagnostic::size;
use crate::fit::format::{DM_VERITY, IGNORE};
use crate::fit::Fit;
use crate::sign::WRITTEN_BY_SIGNER;
use crate::tree::{show, NodeId, Property};

const LONGEST_SHOWN: u64 = 256;

#[derive(Serialize)]
pub struct UnknownProperty {
    pub node: String,
    pub name: String,
    /// As a source would spell it; empty if it has none.
    pub value: String,
}

pub fn properties(fit: &Fit) -> Vec<UnknownProperty> {
    let tree = fit.tree;
    let in_children = [IN_SIGNATURE, &WRITTEN_BY_SIGNER, &[IGNORE]].concat();
    let mut nodes: Vec<(NodeId, &[&str])> = vec![(NodeId::ROOT, ROOT)];
    for &child in tree.root().children() {
        if [fit.images_node, fit.configurations_node].contains(&Some(child)) {
            nodes.push((child, &["default", "#address-cells"]));
        } else {
            nodes.extend(tree.walk_from(child).map(|node| (node, &[][..])));
        }
    }
    let images = fit.images.iter().map(|image| (image.id, IMAGE));
    for (owner, known) in images.chain(fit.configurations.iter().map(|it| (it.id, CONFIGURATION))) {
        let below =
            tree.walk_from(owner).skip(1).filter(|&it| !tree[it].name.starts_with(DM_VERITY));
        nodes.push((owner, known));
        nodes.extend(below.map(|node| (node, &in_children[..])));
    }
    let mut unknown = Vec::new();
    for (node, known) in nodes {
        let own = tree[node].properties.iter().filter(|it| !known.contains(&it.name.as_str()));
        unknown.extend(own.map(|property| UnknownProperty {
            node: tree.path(node),
            name: property.name.to_string(),
            value: spelt(property),
        }));
    }
    unknown
}

fn spelt(Property { name, value, .. }: &Property) -> String {
    match value.len() {
        0 => String::new(),
        length if length > LONGEST_SHOWN || value.is_on_disk() => {
            format!("({} of data)", size(length))
        }
        _ => show::value(name, value.bytes(), &[], |_| None),
    }
}
