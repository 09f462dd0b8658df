//! Hash nodes: making room for their values, filling them in, and checking them.

use std::collections::{BTreeSet, HashMap};

use super::format::VALUE;
use super::{Fit, HashNode, Image};
use crate::diagnostic::{Report, Result, Rule};
use crate::payload::digest::Algorithm;
use crate::payload::transfer::{transfer, Transfer};
use crate::payload::Output;
use crate::tree::{NodeId, Tree};

/// The digests of images' data, by image node.
pub type Digests = HashMap<(NodeId, Algorithm), Vec<u8>>;

/// A hash node whose algorithm is known. It borrows nothing, so the tree can change meanwhile.
struct KnownHash {
    image: NodeId,
    node: NodeId,
    algorithm: Algorithm,
}

fn known_hashes(fit: &Fit) -> Vec<KnownHash> {
    let mut known = Vec::new();
    for image in &fit.images {
        known.extend(image.hashes().filter_map(|hash| {
            Some(KnownHash { image: image.id, node: hash.id, algorithm: hash.algorithm()? })
        }));
    }
    known
}

/// Gives each hash node a value of its final length, so that every offset is known.
pub fn reserve(tree: &mut Tree) {
    for KnownHash { node, algorithm, .. } in known_hashes(&Fit::new(tree)) {
        // A value that is there stays for now, since an existing signature covers it.
        if HashNode::new(tree, node).value().is_none_or(|value| value.len() != algorithm.length()) {
            tree[node].set_first(VALUE, vec![0; algorithm.length()]);
        }
    }
}

pub fn fill(tree: &mut Tree, digests: &Digests) {
    for KnownHash { image, node, algorithm } in known_hashes(&Fit::new(tree)) {
        if let Some(digest) = digests.get(&(image, algorithm)) {
            tree[node].set_first(VALUE, digest.as_slice());
        }
    }
}

/// What an image's hash nodes and signature nodes need, each once.
pub(super) fn needed(image: Image) -> Vec<Algorithm> {
    let hashed = image.hashes().filter_map(|hash| hash.algorithm());
    let signed = image.signatures().filter_map(|signature| signature.hash_algorithm());
    hashed.chain(signed).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Runs transfers that each belong to a node.
pub(super) fn run(transfers: Vec<(NodeId, Transfer)>, output: Option<&Output>) -> Result<Digests> {
    let (owners, transfers): (Vec<NodeId>, Vec<Transfer>) = transfers.into_iter().unzip();
    let mut digests = Digests::new();
    let results = transfer(&transfers, output)?;
    for ((owner, done), values) in owners.into_iter().zip(&transfers).zip(results) {
        digests.extend(done.algorithms.iter().map(|&algorithm| (owner, algorithm)).zip(values));
    }
    Ok(digests)
}

/// Reads each image once, for all its hashes and signatures.
pub fn compute(fit: &Fit) -> Result<Digests> {
    let of_image = |image: &Image| {
        let read = Transfer { payload: image.data()?, offset: None, algorithms: needed(*image) };
        Some((image.id, read))
    };
    run(fit.images.iter().filter_map(of_image).collect(), None)
}

/// Reports each image whose data differs from a recorded hash, and returns those images.
pub fn compare(fit: &Fit, digests: &Digests, report: &mut Report) -> BTreeSet<NodeId> {
    let mut damaged = BTreeSet::new();
    for KnownHash { image, node, algorithm } in known_hashes(fit) {
        let hash = HashNode::new(fit.tree, node);
        let (Some(recorded), Some(digest)) = (hash.value(), digests.get(&(image, algorithm)))
        else {
            continue;
        };
        if recorded != digest && damaged.insert(image) {
            let message = format!(
                "image `{}` is damaged: its data does not match its {} hash",
                fit.tree[image].name,
                algorithm.name()
            );
            let help = format!(
                "`{}` records {}, and the data gives {}",
                hash.node.name,
                hex::encode(&recorded[..recorded.len().min(64)]),
                hex::encode(digest)
            );
            report.add(fit.tree.finding(Rule::HashMismatch, image, message).help(help));
        }
    }
    damaged
}

/// Reports the hash nodes of a built image that were never filled in.
pub fn require_values(fit: &Fit, report: &mut Report) {
    let tree = fit.tree;
    for KnownHash { image, node, .. } in known_hashes(fit) {
        if HashNode::new(tree, node).value().is_none() {
            let message =
                format!("`{}` of image `{}` has no value", tree[node].name, tree[image].name);
            let help = "`mkfit build` fills hashes in; dtc alone does not";
            report.add(tree.finding(Rule::HashMismatch, node, message).help(help));
        }
    }
}
