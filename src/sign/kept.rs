//! Notices when reworking an image breaks a signature that it already had.

use std::collections::BTreeMap;

use super::region::{listed_nodes, Regions};
use super::signature::Signature;
use super::SIGNATURE_BROKEN;
use crate::diagnostic::Report;
use crate::dtb::Encoder;
use crate::fit::{Configuration, Fit};
use crate::payload::digest::Algorithm;
use crate::tree::{NodeId, Tree};

/// For each configuration signature with a value, a digest of the tokens that it covers.
#[derive(Default)]
pub struct Kept(BTreeMap<NodeId, Vec<u8>>);

impl Kept {
    pub fn of(tree: &Tree) -> Self {
        let signed = Signature::all(&Fit::new(tree))
            .into_iter()
            .filter(|signature| signature.of_configuration && signature.value(tree).is_some());
        Self::measure(tree, signed.map(|signature| signature.node).collect())
    }

    fn measure(tree: &Tree, signatures: Vec<NodeId>) -> Self {
        if signatures.is_empty() {
            return Self::default();
        }
        let (fit, encoder) = (Fit::new(tree), Encoder::new(tree));
        let regions = Regions::new(tree, &encoder);
        let digest = |node| {
            let listed =
                listed_nodes(&fit, Configuration::new(tree, Signature::new(tree, node).owner));
            (node, Algorithm::Sha256.digest(&regions.cut(&listed).tokens))
        };
        Self(signatures.into_iter().map(digest).collect())
    }

    pub(super) fn forget(&mut self, signature: NodeId) {
        self.0.remove(&signature);
    }

    /// Reports the signatures that no longer hold, and takes their values away.
    pub fn drop_broken(&self, tree: &mut Tree, report: &mut Report) {
        let now = Self::measure(tree, self.0.keys().copied().collect());
        let broken: Vec<NodeId> = self
            .0
            .iter()
            .filter(|(node, before)| now.0[node] != **before)
            .map(|(&node, _)| node)
            .collect();
        for signature in broken.iter().map(|&node| Signature::new(tree, node)) {
            let message = format!(
                "this would break the signature by `{}` on {}",
                signature.hint(tree),
                signature.subject(tree)
            );
            let help = "put that key in the key folder too, so that it signs again; or name both signatures in the source and build with --sign-later";
            report.add(tree.finding(&SIGNATURE_BROKEN, signature.node, message).help(help));
        }
        for node in broken {
            tree[node].remove("value");
        }
    }
}
