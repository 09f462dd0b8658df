//! A signature node, read.

use crate::fit::format::CONFIGURATIONS;
use crate::fit::Fit;
use crate::tree::{NodeId, Tree, Value};

#[derive(Clone, Copy)]
pub struct Signature {
    pub node: NodeId,
    /// The image or the configuration that it signs.
    pub owner: NodeId,
    pub of_configuration: bool,
}

impl Signature {
    /// The images' signatures come first.
    pub fn all(fit: &Fit) -> Vec<Self> {
        fit.signatures().map(|(_, node)| Self::new(fit.tree, node)).collect()
    }

    pub fn new(tree: &Tree, node: NodeId) -> Self {
        let owner = tree[node].parent().unwrap_or(NodeId::ROOT);
        Self {
            node,
            owner,
            of_configuration: tree[owner]
                .parent()
                .is_some_and(|parent| tree[parent].name == CONFIGURATIONS),
        }
    }

    pub fn hint(self, tree: &Tree) -> &str {
        tree[self.node].string("key-name-hint").unwrap_or_default()
    }

    pub fn value(self, tree: &Tree) -> Option<&[u8]> {
        tree[self.node].value("value").map(Value::bytes)
    }

    /// "configuration `conf-1`", or "image `kernel-1`".
    pub fn subject(self, tree: &Tree) -> String {
        format!(
            "{} `{}`",
            if self.of_configuration { "configuration" } else { "image" },
            tree[self.owner].name
        )
    }
}
