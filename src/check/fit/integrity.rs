//! The algorithms of hashes, signatures and ciphers, and images that lack a sound hash.

use std::collections::HashSet;

use super::context::Context;
use super::vocabulary::misspelling_of;
use crate::diagnostic::{did_you_mean, Finding, Rule};
use crate::fit::format::{ALGO, HASH, KEY_NAME_HINT};
use crate::fit::{CipherNode, Configuration, SignatureNode};
use crate::payload::cipher::CIPHERS;
use crate::payload::digest::Algorithm;
use crate::sign::{IncompleteNodes, Scheme};
use crate::tree::{NodeId, Tree};

pub fn unknown_algorithm(context: &mut Context) {
    let (tree, fit, incomplete) = (context.tree, context.fit, &context.subject.incomplete_nodes);
    let is_certain = !matches!(incomplete, IncompleteNodes::LeftForLater);
    for image in context.images() {
        for hash in image.hashes().filter(|hash| hash.algorithm().is_none()) {
            let problem = describe_algo(tree, hash.id, &Algorithm::ALL.map(Algorithm::name));
            context.add(unusable_node(tree, hash.id, &problem));
        }
        let Some(cipher) = image.cipher() else { continue };
        if let Some(problem) = cipher_problem(tree, cipher) {
            context.add(unusable_node(tree, cipher.id, &problem).certain(is_certain));
        }
    }
    for signature in fit.signatures() {
        // Another tool's finished signature may use what we lack; it only never verifies here.
        if signature.is_signed() {
            continue;
        }
        if let Some(problem) = signature_problem(signature) {
            context.add(unusable_node(tree, signature.id, &problem).certain(is_certain));
        }
    }
}

fn unusable_node(tree: &Tree, node: NodeId, problem: &str) -> Finding {
    let owner = &tree[tree[node].parent().unwrap_or(node)].name;
    let message = format!("`{}` of `{owner}` {problem}", tree[node].name);
    tree.finding_at(Rule::UnknownAlgorithm, node, ALGO, message)
}

fn cipher_problem(tree: &Tree, cipher: CipherNode) -> Option<String> {
    if cipher.key_length().is_none() {
        return Some(describe_algo(tree, cipher.id, &CIPHERS.map(|(name, _)| name)));
    }
    cipher.key_name_hint().is_none().then(|| format!("has no `{KEY_NAME_HINT}`"))
}

fn signature_problem(signature: SignatureNode) -> Option<String> {
    if let Err(problem) = Scheme::of(signature) {
        return Some(problem);
    }
    // Signing finds a key for a node without a hint, or says that there is none.
    let is_garbled = signature.node.has(KEY_NAME_HINT) && signature.key_name_hint().is_none();
    is_garbled.then(|| format!("needs one string in `{KEY_NAME_HINT}`"))
}

/// What is wrong with an `algo` that is none of the `known` ones.
fn describe_algo(tree: &Tree, node: NodeId, known: &[&str]) -> String {
    match (tree[node].value(ALGO), misspelling_of(&tree[node], ALGO)) {
        (Some(algo), _) => {
            let hint = did_you_mean(&algo.to_text(), known.iter().copied())
                .unwrap_or_else(|| format!("U-Boot knows {}", known.join(", ")));
            format!("has the unknown algorithm `{}`; {hint}", algo.to_text())
        }
        (None, Some(misspelt)) => format!("has `{misspelt}`, but no `algo`"),
        (None, None) => format!("has no `algo`; U-Boot knows {}", known.join(", ")),
    }
}

/// The images that some configuration's signature covers.
fn covered(context: &Context) -> HashSet<NodeId> {
    let signed = context.configurations().filter(Configuration::has_signature_node);
    signed
        .flat_map(|configuration| context.fit.images_of(configuration))
        .map(|image| image.id)
        .collect()
}

pub fn missing_hash(context: &mut Context) {
    let (tree, covered) = (context.tree, covered(context));
    let is_explained = context.report.has(Rule::UnknownAlgorithm);
    for image in context.images() {
        let is_covered = covered.contains(&image.id);
        // Another loader's hash stays empty, and filling it in later would break the signature.
        let has_hash = image
            .hashes()
            .any(|hash| !hash.is_ignored() && (!hash.stays_empty() || !is_covered || is_explained));
        if !has_hash && (is_covered || image.signatures().next().is_none()) {
            let harm = if is_covered {
                "its configuration's signature cannot protect it"
            } else {
                "damage to it goes unnoticed"
            };
            let is_foreign = image.hashes().any(|hash| !hash.is_ignored());
            let which = match image.hashes().next() {
                None => "",
                Some(_) if is_foreign => " that mkfit can fill in",
                Some(_) => " but one that `uboot-ignore` makes U-Boot skip",
            };
            let finding = tree.finding(
                Rule::MissingHash,
                image.id,
                format!("image `{}` has no hash{which}, so {harm}", image.name),
            );
            let help = format!("add `{HASH}-1 {{ {ALGO} = \"sha256\"; }};` to it");
            context.add(finding.help(help).certain(is_covered));
        }
    }
}

pub fn weak_hash(context: &mut Context) {
    let (tree, covered) = (context.tree, covered(context));
    for image in context.images() {
        let is_covered = covered.contains(&image.id);
        let is_weak = |best: &Algorithm| {
            best.is_forgeable()
                && (is_covered || (*best != Algorithm::Sha1 && image.signatures().next().is_none()))
        };
        if let Some(best) = image.checked_hashes().max().filter(is_weak) {
            let harm = if is_covered {
                "so its configuration's signature does not stop a forger"
            } else {
                "which notices accidents only"
            };
            let message = format!(
                "the best hash of image `{}` is the weak {}, {harm}",
                image.name,
                best.name()
            );
            context.add(
                tree.finding(
                    Rule::WeakHash,
                    image.hashes().next().map_or(image.id, |hash| hash.id),
                    message,
                )
                .help("use `algo = \"sha256\";`"),
            );
        }
    }
    for signature in context.fit.signatures() {
        if Scheme::of(signature).is_ok_and(|scheme| scheme.hash.is_forgeable()) {
            context.add(tree.finding_at(
                Rule::WeakHash,
                signature.id,
                ALGO,
                format!("the signature on {} rests on the weak sha1", signature.describe_owner()),
            ));
        }
    }
}
