//! Notices when reworking an image breaks a signature that it already had.

use std::collections::BTreeMap;

use super::region::{listed_nodes, Regions};
use super::scheme::is_foreign;
use crate::diagnostic::{Advice, Report, Rule};
use crate::dtb::Encoder;
use crate::fit::format::VALUE;
use crate::fit::{Configuration, Fit, SignatureNode};
use crate::payload::digest::Algorithm;
use crate::tree::{NodeId, Tree};

/// For each configuration signature with a value, a digest of the tokens that it covers.
#[derive(Default)]
pub struct ExistingSignatures(BTreeMap<NodeId, Vec<u8>>);

impl ExistingSignatures {
    pub fn of(tree: &Tree) -> Self {
        let fit = Fit::new(tree);
        let signed = fit.signatures().filter(|it| it.signs_configuration() && it.is_signed());
        Self::measure(tree, signed.map(|signature| signature.id).collect())
    }

    fn measure(tree: &Tree, signatures: Vec<NodeId>) -> Self {
        if signatures.is_empty() {
            return Self::default();
        }
        let (fit, encoder) = (Fit::new(tree), Encoder::new(tree));
        let regions = Regions::new(tree, &encoder);
        let digest = |node| {
            let listed =
                listed_nodes(&fit, Configuration::new(tree, SignatureNode::new(tree, node).owner));
            (node, Algorithm::Sha256.digest(&regions.cut(&listed).tokens))
        };
        Self(signatures.into_iter().map(digest).collect())
    }

    pub(super) fn forget(&mut self, signature: NodeId) {
        self.0.remove(&signature);
    }

    /// Those that the tree still has, and that no longer hold.
    pub fn broken_in(&self, tree: &Tree) -> Vec<NodeId> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let fit = Fit::new(tree);
        let left = fit.signatures().filter(|it| it.is_signed() && self.0.contains_key(&it.id));
        let now = Self::measure(tree, left.map(|signature| signature.id).collect());
        now.0.into_iter().filter(|(node, digest)| self.0[node] != *digest).map(|it| it.0).collect()
    }

    /// Reports the signatures that no longer hold, and takes their values away.
    pub fn drop_broken(&self, tree: &mut Tree, report: &mut Report) {
        let broken = self.broken_in(tree);
        for signature in broken.iter().map(|&node| SignatureNode::new(tree, node)) {
            let message = format!(
                "this would break the signature by `{}` on {}",
                signature.key_name(),
                signature.describe_owner()
            );
            let finding = tree
                .finding(Rule::SignatureBroken, signature.id, message)
                .help("put that key in the key folder too, so that it signs again")
                .advise(Advice::NameBothSignatures);
            report.add(finding);
        }
        for node in broken {
            tree[node].remove(VALUE);
        }
    }
}

/// Takes the value of every signature but a foreign one. The nodes ask to be signed again.
pub fn remove_signatures(tree: &mut Tree, report: &Report) {
    let fit = Fit::new(tree);
    let ours = fit.signatures().filter(|&signature| !is_foreign(tree, signature, report));
    let signatures: Vec<NodeId> = ours.map(|signature| signature.id).collect();
    for signature in signatures {
        tree[signature].remove(VALUE);
    }
}
