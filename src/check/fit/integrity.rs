//! Hashes, signatures and ciphers, as far as they can be judged without a key.

use std::collections::HashSet;

use super::context::Context;
use super::vocabulary::{intended, misspelling_of};
use crate::boot::Role;
use crate::diagnostic::{did_you_mean, listed, Advice, Finding, Rule};
use crate::fit::format::{ALGO, HASH, HASHED_NODES, KEY_NAME_HINT, SIGN_IMAGES};
use crate::fit::{CipherNode, Configuration, Fit, Image, SignatureNode};
use crate::payload::cipher::CIPHERS;
use crate::payload::digest::Algorithm;
use crate::sign::{region, IncompleteNodes, Scheme};
use crate::tree::{NodeId, Tree};

const MOST_LISTED_NODES: usize = 100;
const MOST_LISTED_BYTES: usize = 4096;
const LONGEST_PATH: usize = 199;
const DEEPEST_PATH: usize = 32;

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

pub fn sign_images_incomplete(context: &mut Context) {
    // With a key, verifying gives the verdict.
    if context.subject.verifies_signatures {
        return;
    }
    let (tree, built) = (context.tree, context.subject.built);
    let property = if built { HASHED_NODES } else { SIGN_IMAGES };
    for configuration in context.configurations() {
        for signature in configuration.signatures().filter(|it| it.node.has(property)) {
            let left_out = left_out(context.fit, configuration, signature, built);
            if left_out.is_empty() {
                continue;
            }
            let roles: Vec<Role> = left_out.iter().map(|(role, _)| *role).collect();
            let slips = slips(configuration, signature, &left_out);
            let meant: Vec<Role> = slips.iter().map(|slip| slip.meant).collect();
            context.add_shared((roles, meant), configuration, || {
                let names = left_out
                    .iter()
                    .map(|(role, image)| format!("the {} `{}`", role.property(), image.name));
                let message = format!(
                    "`{property}` of configuration `{}` leaves out {}",
                    configuration.name,
                    listed(names, 4)
                );
                let finding =
                    tree.finding_at(Rule::SignImagesIncomplete, signature.id, property, message);
                with_remedy(finding, &slips, built)
            });
        }
    }
}

/// An entry of `sign-images` that selects nothing, and the role that it was meant to be.
struct Slip<'a> {
    written: &'a str,
    meant: Role,
    names_image: bool,
}

fn slips<'a>(
    configuration: Configuration,
    signature: SignatureNode<'a>,
    left_out: &[(Role, Image)],
) -> Vec<Slip<'a>> {
    let slip = |written: &'a str| {
        let named = left_out.iter().find(|(_, image)| image.name == written).map(|(role, _)| *role);
        let meant = named.or_else(|| {
            let property = intended(written, Role::ALL.into_iter().map(Role::property))?;
            left_out.iter().map(|(role, _)| *role).find(|role| role.property() == property)
        })?;
        Some(Slip { written, meant, names_image: named.is_some() })
    };
    let entries = signature.sign_images().take(MOST_LISTED_NODES);
    entries.filter(|entry| !configuration.node.has(entry)).filter_map(slip).collect()
}

fn with_remedy(mut finding: Finding, slips: &[Slip], built: bool) -> Finding {
    if slips.iter().any(|slip| slip.names_image) {
        finding.message += &format!(": `{SIGN_IMAGES}` has an image's name where a role belongs");
    }
    if !slips.is_empty() {
        let fixes =
            slips.iter().map(|it| format!("`{}` for `{}`", it.meant.property(), it.written));
        let fixes = listed(fixes, 4);
        finding = finding
            .help(format!("`{SIGN_IMAGES}` takes the configuration's properties: write {fixes}"));
    }
    if built {
        return finding.advise(Advice::SignAgain);
    }
    finding.help("mkfit signs every image all the same; complete the list so that mkimage does too")
}

/// The images that a built signature does not claim, or that one in a source does not ask for.
fn left_out<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    signature: SignatureNode,
    built: bool,
) -> Vec<(Role, Image<'a>)> {
    let names: Vec<&str> = if built {
        signature.hashed_nodes().filter_map(|path| path.strip_prefix("/images/")).collect()
    } else {
        signature.sign_images().flat_map(|property| configuration.node.strings(property)).collect()
    };
    let named: HashSet<NodeId> =
        names.into_iter().filter_map(|name| fit.image(name)).map(|image| image.id).collect();
    fit.roles(configuration).filter(|(_, image)| !named.contains(&image.id)).collect()
}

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
