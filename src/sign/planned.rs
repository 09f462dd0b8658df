//! One signature that this run makes.

use std::sync::Arc;

use super::key::{Key, ToSign};
use super::key_node::{KeyNode, Required};
use super::region::Regions;
use super::{Options, Scheme, SigningPolicy};
use crate::fit::format::{
    COMMENT, HASHED_NODES, HASHED_STRINGS, SIGNER_NAME, SIGNER_VERSION, TIMESTAMP, VALUE,
};
use crate::fit::hashes::Digests;
use crate::tree::{NodeId, Tree, Value};

/// The properties of a signature node that are results, not requests.
pub const WRITTEN_BY_SIGNER: [&str; 6] =
    [VALUE, HASHED_NODES, HASHED_STRINGS, TIMESTAMP, SIGNER_NAME, SIGNER_VERSION];

pub struct PlannedSignature {
    pub node: NodeId,
    pub covers: Coverage,
    pub scheme: Scheme,
    pub key_name: String,
    /// `None` only when digests are exported.
    pub key: Option<Arc<Key>>,
}

pub enum Coverage {
    /// The data of this image.
    Image(NodeId),
    /// A configuration, by the nodes that make up its region.
    Configuration(Vec<NodeId>),
}

/// What a signature is made over, once the hashes are known.
pub struct Input {
    pub to_sign: ToSign,
    /// For a configuration, how many bytes of the strings block are part of it.
    pub strings_length: Option<usize>,
}

impl PlannedSignature {
    /// Writes all of the node's properties, with zeros for what is not known yet.
    pub fn reserve(&self, tree: &mut Tree, options: &Options, timestamp: u32) {
        let node = &mut tree[self.node];
        node.set_first(VALUE, vec![0; self.scheme.key.signature_length()]);
        node.set_first(SIGNER_NAME, Value::string(options.policy.signer_name));
        node.set_first(SIGNER_VERSION, Value::string(env!("CARGO_PKG_VERSION")));
        if let Some(comment) = &options.comment {
            node.set_first(COMMENT, Value::string(comment));
        }
        node.set_first(TIMESTAMP, Value::cell(timestamp));
        if let Coverage::Configuration(listed) = &self.covers {
            let paths: Vec<String> = listed.iter().map(|&node| tree.path(node)).collect();
            let node = &mut tree[self.node];
            node.set_first(HASHED_NODES, Value::strings(paths.iter().map(String::as_str)));
            node.set_first(HASHED_STRINGS, Value::cells([0, 0]));
        }
    }

    pub fn input(&self, regions: &Regions, digests: &Digests) -> Input {
        let scheme = self.scheme;
        match &self.covers {
            Coverage::Image(image) => {
                let digest = digests.get(&(*image, scheme.hash)).cloned();
                let digest = digest.unwrap_or_else(|| scheme.hash.digest(&[]));
                Input { to_sign: ToSign { scheme, digest, message: None }, strings_length: None }
            }
            Coverage::Configuration(listed) => {
                // With no more strings than needed, the digest stays the same whatever names come later.
                let region = regions.cut(listed);
                let message = regions.message(&region, region.names_end);
                let digest = scheme.hash.digest(message.as_deref().unwrap_or_default());
                Input {
                    to_sign: ToSign { scheme, digest, message },
                    strings_length: Some(region.names_end),
                }
            }
        }
    }

    /// What a board needs to verify this signature.
    pub fn key_node(&self, policy: &SigningPolicy) -> Option<KeyNode> {
        let required = match self.covers {
            Coverage::Image(_) => Required::Images,
            Coverage::Configuration(_) => Required::Configurations,
        };
        Some(KeyNode {
            name: self.key_name.clone(),
            public: self.key.as_ref()?.public.clone(),
            algo: Some(self.scheme.algo()),
            required: policy.marks_keys_required.then_some(required),
        })
    }
}
