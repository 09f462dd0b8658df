//! Signing that is unfinished, or past what U-Boot can check.

use super::context::Context;
use crate::diagnostic::{Advice, Finding, Rule};
use crate::fit::format::HASHED_NODES;
use crate::fit::{Configuration, Image};
use crate::sign::{region, Scheme};

const MOST_LISTED_NODES: usize = 100;
const MOST_LISTED_BYTES: usize = 4096;
const LONGEST_PATH: usize = 199;
const DEEPEST_PATH: usize = 32;

pub fn partly_signed(context: &mut Context) {
    // With a key, verifying gives the verdict on signatures.
    let (built, is_judged) = (context.subject.built, context.subject.verifies_signatures);
    if !is_judged {
        unsigned_configurations(context);
    }
    if built && !is_judged {
        waiting_signatures(context);
    }
    if built {
        waiting_ciphers(context);
    }
}

fn unsigned_configurations(context: &mut Context) {
    let (signed, mut unsigned): (Vec<_>, Vec<_>) =
        context.configurations().partition(Configuration::has_signature_node);
    let allowances = &context.report.policy().allowances;
    unsigned.retain(|it| !allowances.hold_in(&context.tree.path(it.id), Rule::PartlySigned));
    let (Some(other), Some(first)) = (signed.first(), unsigned.first()) else { return };
    let message = format!(
        "configuration `{}` has no signature, although `{}` has one",
        first.name, other.name
    );
    let finding = context.tree.finding(Rule::PartlySigned, first.id, message);
    context.add(unsigned.iter().map(|it| it.name).fold(finding, Finding::seen_in));
}

fn waiting_signatures(context: &mut Context) {
    for signature in context.fit.signatures().filter(|signature| !signature.is_signed()) {
        let by = signature.key_name_hint().map_or(String::new(), |name| format!(" by `{name}`"));
        let message = format!(
            "{} is not signed yet: its signature{by} has no value",
            signature.describe_owner()
        );
        let finding = context.tree.finding(Rule::PartlySigned, signature.id, message);
        let is_ours = Scheme::of(signature).is_ok() || signature.algo().is_none();
        context.add(if is_ours { finding.advise(Advice::SignWithKeys) } else { finding });
    }
}

fn waiting_ciphers(context: &mut Context) {
    for image in context.images().filter(Image::awaits_encryption) {
        let problem = "has a cipher node, but its data is not encrypted yet";
        let finding = context.about(Rule::PartlySigned, image, "", problem);
        context.add(finding.advise(Advice::SignWithKeys));
    }
}

pub fn signature_limits(context: &mut Context) {
    let tree = context.tree;
    let signed: Vec<_> =
        context.configurations().filter(Configuration::has_signature_node).collect();
    if signed.is_empty() {
        return;
    }
    for configuration in signed {
        let nodes = region::listed_nodes(context.fit, configuration);
        let bytes: usize = nodes.iter().map(|&node| tree.path(node).len() + 1).sum();
        if nodes.len() > MOST_LISTED_NODES || bytes > MOST_LISTED_BYTES {
            let message = format!(
                "the signature on `{}` covers {} nodes with {bytes} bytes of paths, \
                 and U-Boot takes {MOST_LISTED_NODES} and {MOST_LISTED_BYTES}",
                configuration.name,
                nodes.len()
            );
            let finding = tree.finding(Rule::SignatureLimits, configuration.id, message);
            context.add(finding.about(HASHED_NODES));
        }
    }
    let is_too_long =
        |path: String| path.len() > LONGEST_PATH || path.matches('/').count() >= DEEPEST_PATH;
    if let Some(node) = tree.walk().find(|&node| is_too_long(tree.path(node))) {
        let message = "this node's path is too long or too deep \
                       for U-Boot to check any signature in the file";
        context.add(tree.finding(Rule::SignatureLimits, node, message).about("path"));
    }
}
