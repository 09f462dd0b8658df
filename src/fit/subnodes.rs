//! The hash, signature and cipher nodes below an image or a configuration.
//!
//! These views only read. Whoever changes such a node takes the property's name from `format`.

use super::format::{
    ALGO, CONFIGURATIONS, HASHED_NODES, HASHED_STRINGS, IGNORE, IV_NAME_HINT, KEY_NAME_HINT,
    PADDING, SIGN_IMAGES, VALUE,
};
use crate::payload::cipher;
use crate::payload::digest::Algorithm;
use crate::tree::{Node, NodeId, Tree, Value};

#[derive(Clone, Copy)]
pub struct HashNode<'a> {
    pub id: NodeId,
    pub node: &'a Node,
}

#[derive(Clone, Copy)]
pub struct SignatureNode<'a> {
    tree: &'a Tree,
    pub id: NodeId,
    pub node: &'a Node,
    /// The image or the configuration that it signs.
    pub owner: NodeId,
}

#[derive(Clone, Copy)]
pub struct CipherNode<'a> {
    pub id: NodeId,
    pub node: &'a Node,
}

impl<'a> HashNode<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        Self { id, node: &tree[id] }
    }

    /// `None` if `algo` is missing or unknown.
    pub fn algorithm(&self) -> Option<Algorithm> {
        Algorithm::parse(self.node.strings(ALGO).next()?)
    }

    pub fn value(&self) -> Option<&'a [u8]> {
        self.node.value(VALUE).map(Value::bytes)
    }

    /// Whether it has no value, and an algorithm for which mkfit can give it none.
    pub fn stays_empty(&self) -> bool {
        self.algorithm().is_none() && self.value().is_none()
    }

    /// Whether a loader skips it.
    pub fn is_ignored(&self) -> bool {
        self.node.cell(IGNORE).is_some_and(|flag| flag != 0)
    }
}

impl<'a> SignatureNode<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        Self { tree, id, node: &tree[id], owner: tree[id].parent().unwrap_or(NodeId::ROOT) }
    }

    /// Such as `sha256,rsa2048`.
    pub fn algo(&self) -> Option<&'a str> {
        self.node.string(ALGO)
    }

    /// Whether `algo` is a bare hash, which is no scheme. Vendors ship such nodes, and nothing uses them.
    pub fn is_idle(&self) -> bool {
        self.algo().and_then(Algorithm::parse).is_some()
    }

    /// The first half of `algo`, whether or not the second is known.
    pub fn hash_algorithm(&self) -> Option<Algorithm> {
        Algorithm::parse(self.algo()?.split(',').next()?)
    }

    /// Empty if the property is there, but is not one string.
    pub fn padding(&self) -> Option<&'a str> {
        self.node.value(PADDING).map(|padding| padding.as_str().unwrap_or_default())
    }

    pub fn key_name_hint(&self) -> Option<&'a str> {
        self.node.string(KEY_NAME_HINT)
    }

    /// Whether it leaves the choice of its key to whoever signs it.
    pub fn awaits_key_name(&self) -> bool {
        !self.node.has(KEY_NAME_HINT) && !self.is_signed()
    }

    /// The hint, or an empty name for a node that has none.
    pub fn key_name(&self) -> &'a str {
        self.key_name_hint().unwrap_or_default()
    }

    pub fn value(&self) -> Option<&'a [u8]> {
        self.node.value(VALUE).map(Value::bytes)
    }

    /// Whether it has a value. Only verifying tells whether that holds.
    pub fn is_signed(&self) -> bool {
        self.value().is_some()
    }

    /// The properties of its configuration whose images it asks to have covered.
    pub fn sign_images(&self) -> impl Iterator<Item = &'a str> {
        self.node.strings(SIGN_IMAGES)
    }

    /// The paths that the signer claims to have covered. Nothing protects this list.
    pub fn hashed_nodes(&self) -> impl Iterator<Item = &'a str> {
        self.node.strings(HASHED_NODES)
    }

    /// How many bytes of the strings block it covers.
    pub fn hashed_strings_length(&self) -> Option<usize> {
        self.node.value(HASHED_STRINGS)?.cell_at(1).map(|length| length as usize)
    }

    pub fn signs_configuration(&self) -> bool {
        self.tree[self.owner].parent().is_some_and(|list| self.tree[list].name == CONFIGURATIONS)
    }

    /// For messages: "configuration `conf-1`", or "image `kernel-1`".
    pub fn describe_owner(&self) -> String {
        let kind = if self.signs_configuration() { "configuration" } else { "image" };
        format!("{kind} `{}`", self.tree[self.owner].name)
    }
}

impl<'a> CipherNode<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        Self { id, node: &tree[id] }
    }

    /// Such as `aes256`.
    pub fn algo(&self) -> Option<&'a str> {
        self.node.string(ALGO)
    }

    /// In bytes; `None` if `algo` is missing or unknown.
    pub fn key_length(&self) -> Option<usize> {
        cipher::key_length(self.algo()?)
    }

    pub fn key_name_hint(&self) -> Option<&'a str> {
        self.node.string(KEY_NAME_HINT)
    }

    /// Without one, the IV is stored in this node.
    pub fn iv_name_hint(&self) -> Option<&'a str> {
        self.node.string(IV_NAME_HINT)
    }
}
