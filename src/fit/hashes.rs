//! Hash nodes: making room for their values, filling them in, and checking them.

use std::collections::{BTreeSet, HashMap};

use super::{Fit, Image};
use crate::diagnostic::{Report, Result, Rule};
use crate::payload::digest::Algorithm;
use crate::payload::transfer::{transfer, Job};
use crate::payload::Output;
use crate::tree::{Node, NodeId, Tree};

pub static HASH_MISMATCH: Rule = Rule::fatal(
    "hash-mismatch",
    "A payload does not have the hash that its node records, or the node records none. The image was damaged or changed after it was built; build or fetch it again.",
)
.console("Bad hash value for 'hash-1' hash node in 'kernel-1' image node");

/// The digests of images' data, by image node.
pub type Digests = HashMap<(NodeId, Algorithm), Vec<u8>>;

pub fn algorithm(hash: &Node) -> Option<Algorithm> {
    Algorithm::parse(hash.strings("algo").next()?)
}

/// Each hash node whose algorithm is known: its image, itself and the algorithm.
fn nodes(fit: &Fit) -> Vec<(NodeId, NodeId, Algorithm)> {
    let of = |image: &Image| {
        let known =
            image.hashes().filter_map(|hash| Some((image.id, hash, algorithm(&fit.tree[hash])?)));
        known.collect::<Vec<_>>()
    };
    fit.images.iter().flat_map(of).collect()
}

/// Gives each hash node a value of its final length, so that every offset is known.
pub fn reserve(tree: &mut Tree) {
    for (_, hash, algorithm) in nodes(&Fit::new(tree)) {
        // A value that is there stays for now, since a kept signature covers it.
        if tree[hash].value("value").is_none_or(|value| value.len() != algorithm.length() as u64) {
            tree[hash].set_first("value", vec![0; algorithm.length()]);
        }
    }
}

pub fn fill(tree: &mut Tree, digests: &Digests) {
    for (image, hash, algorithm) in nodes(&Fit::new(tree)) {
        if let Some(digest) = digests.get(&(image, algorithm)) {
            tree[hash].set_first("value", digest.as_slice());
        }
    }
}

/// What an image's hash nodes and signature nodes need, each once.
pub(super) fn needed(image: Image, tree: &Tree) -> Vec<Algorithm> {
    let signed = image.signatures().filter_map(|signature| {
        Algorithm::parse(tree[signature].string("algo")?.split(',').next()?)
    });
    let algorithms: BTreeSet<_> =
        image.hashes().filter_map(|hash| algorithm(&tree[hash])).chain(signed).collect();
    algorithms.into_iter().collect()
}

/// Runs jobs that each belong to a node.
pub(super) fn run(jobs: Vec<(NodeId, Job)>, output: Option<&Output>) -> Result<Digests> {
    let (owners, jobs): (Vec<NodeId>, Vec<Job>) = jobs.into_iter().unzip();
    let mut digests = Digests::new();
    for ((owner, job), values) in owners.into_iter().zip(&jobs).zip(transfer(&jobs, output)?) {
        digests.extend(job.algorithms.iter().map(|&algorithm| (owner, algorithm)).zip(values));
    }
    Ok(digests)
}

/// Reads each image once, for all its hashes and signatures.
pub fn compute(fit: &Fit) -> Result<Digests> {
    let job = |image: &Image| {
        Some((
            image.id,
            Job { payload: image.data()?, offset: None, algorithms: needed(*image, fit.tree) },
        ))
    };
    run(fit.images.iter().filter_map(job).collect(), None)
}

/// Reports each image whose data differs from a recorded hash, and returns those images.
pub fn compare(fit: &Fit, digests: &Digests, report: &mut Report) -> BTreeSet<NodeId> {
    let mut damaged = BTreeSet::new();
    for (image, hash, algorithm) in nodes(fit) {
        let (Some(recorded), Some(digest)) =
            (fit.tree[hash].value("value"), digests.get(&(image, algorithm)))
        else {
            continue;
        };
        if recorded.bytes() != digest && damaged.insert(image) {
            let message = format!(
                "image `{}` is damaged: its data does not match its {} hash",
                fit.tree[image].name,
                algorithm.name()
            );
            let recorded = hex::encode(&recorded.bytes()[..recorded.bytes().len().min(64)]);
            let help = format!(
                "`{}` records {recorded}, and the data gives {}",
                fit.tree[hash].name,
                hex::encode(digest)
            );
            report.add(fit.tree.finding(&HASH_MISMATCH, image, message).help(help));
        }
    }
    damaged
}

/// Reports the hash nodes of a built image that were never filled in.
pub fn require_values(fit: &Fit, report: &mut Report) {
    for (image, hash, _) in
        nodes(fit).into_iter().filter(|&(_, hash, _)| !fit.tree[hash].has("value"))
    {
        let message =
            format!("`{}` of image `{}` has no value", fit.tree[hash].name, fit.tree[image].name);
        report.add(
            fit.tree
                .finding(&HASH_MISMATCH, hash, message)
                .help("`mkfit build` fills hashes in; dtc alone does not"),
        );
    }
}
