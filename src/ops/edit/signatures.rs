//! Finds the signatures that an edit has broken, and leaves them to be made again.

use std::collections::BTreeSet;

use crate::diagnostic::{Advice, Report, Result, Rule};
use crate::fit::format::VALUE;
use crate::fit::{Fit, Image, SignatureNode};
use crate::sign::{ExistingSignatures, Options};
use crate::tree::{NodeId, Tree};

/// `changed` are the images that have new data.
pub(super) fn renew(
    tree: &mut Tree,
    before: &ExistingSignatures,
    changed: &BTreeSet<NodeId>,
    options: &Options,
    report: &mut Report,
) -> Result<()> {
    let images: Vec<Image> =
        Fit::new(tree).images.into_iter().filter(|it| changed.contains(&it.id)).collect();
    let hashes: Vec<NodeId> = images.iter().flat_map(Image::hashes).map(|hash| hash.id).collect();
    let signed = images.iter().flat_map(Image::signatures).filter(SignatureNode::is_signed);
    let mut broken: Vec<NodeId> = signed.map(|signature| signature.id).collect();
    for hash in hashes {
        tree[hash].remove(VALUE);
    }
    broken.extend(before.broken_in(tree));
    if !options.signs() && !options.sign_later {
        for signature in broken.iter().map(|&node| SignatureNode::new(tree, node)) {
            let message = format!("this edit breaks the signature by `{}`", signature.key_name());
            let finding = tree.finding(Rule::SignatureBroken, signature.id, message);
            let finding = finding.seen_in(tree[signature.owner].name.as_str());
            report.absorb_alike(finding.advise(Advice::GiveKey).advise(Advice::SignLater).into());
        }
    }
    for signature in broken {
        tree[signature].remove(VALUE);
    }
    report.gate()
}
