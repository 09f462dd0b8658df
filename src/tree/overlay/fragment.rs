//! The fragments that an overlay is made of.

use crate::diagnostic::{Error, Rule};
use crate::tree::{NodeId, Tree};

/// Each fragment, with its `__overlay__`.
pub fn fragments(tree: &Tree) -> impl Iterator<Item = (NodeId, NodeId)> + '_ {
    let children = tree.root().children().iter();
    children.filter_map(|&fragment| Some((fragment, tree.child(fragment, "__overlay__")?)))
}

pub(super) fn malformed(overlay: &Tree, node: NodeId, problem: impl std::fmt::Display) -> Error {
    overlay
        .finding(Rule::OverlayMalformed, node, format!("the overlay cannot be applied: {problem}"))
        .into()
}
