//! Hashes, signatures and ciphers, as far as they can be judged without a key.

use std::collections::{HashMap, HashSet};

use super::context::Context;
use super::spelling::slip_for;
use crate::diagnostic::{did_you_mean, listed, Result, Rule};
use crate::fit::format::HASH;
use crate::fit::{hashes, Role};
use crate::payload::cipher::{self, CIPHERS};
use crate::payload::digest::Algorithm;
use crate::sign::{region, Scheme, Signature};
use crate::tree::{NodeId, Tree};

const MOST_LISTED_NODES: usize = 100;
const MOST_LISTED_BYTES: usize = 4096;
const LONGEST_PATH: usize = 199;
const DEEPEST_PATH: usize = 32;

pub static UNKNOWN_ALGORITHM: Rule = Rule::fatal(
    "unknown-algorithm",
    "A hash, signature or cipher node lacks its `algo` or `key-name-hint`, or names an algorithm or a padding that U-Boot does not have. These names are in lower case.",
)
.console("Unsupported hash algorithm");

pub fn unknown_algorithm(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    let mut faults: Vec<(NodeId, String)> = Vec::new();
    for image in context.images() {
        let unknown = image.hashes().filter(|&hash| hashes::algorithm(&tree[hash]).is_none());
        faults.extend(
            unknown.map(|hash| (hash, describe(tree, hash, &Algorithm::ALL.map(Algorithm::name)))),
        );
        match image.cipher() {
            Some(node) if tree[node].string("algo").and_then(cipher::key_length).is_none() => {
                faults.push((node, describe(tree, node, &CIPHERS.map(|cipher| cipher.0))))
            }
            Some(node) if tree[node].string("key-name-hint").is_none() => {
                faults.push((node, "has no `key-name-hint`".into()))
            }
            _ => {}
        }
    }
    for (_, node) in fit.signatures() {
        match Scheme::of(&tree[node]) {
            // Another tool's finished signature may use what we lack; it only never verifies here.
            Err(_) if tree[node].has("value") => {}
            Err(problem) => faults.push((node, problem)),
            Ok(_) if tree[node].string("key-name-hint").is_none() && !tree[node].has("value") => {
                faults.push((node, "has no `key-name-hint`".into()))
            }
            Ok(_) => {}
        }
    }
    for (node, problem) in faults {
        let owner = &tree[tree[node].parent().unwrap_or(node)].name;
        context.add(tree.finding_at(
            &UNKNOWN_ALGORITHM,
            node,
            "algo",
            format!("`{}` of `{owner}` {problem}", tree[node].name),
        ));
    }
    Ok(())
}

fn describe(tree: &Tree, node: NodeId, known: &[&str]) -> String {
    match (tree[node].value("algo"), slip_for(&tree[node], "algo")) {
        (Some(algo), _) => {
            let hint = did_you_mean(&algo.to_text(), known.iter().copied())
                .unwrap_or_else(|| format!("U-Boot knows {}", known.join(", ")));
            format!("has the unknown algorithm `{}`; {hint}", algo.to_text())
        }
        (None, Some(slip)) => format!("has `{slip}`, but no `algo`"),
        (None, None) => format!("has no `algo`; U-Boot knows {}", known.join(", ")),
    }
}

/// The images that some configuration's signature covers.
fn covered(context: &Context) -> HashSet<NodeId> {
    let signed = context
        .configurations()
        .filter(|configuration| configuration.signatures().next().is_some());
    signed
        .flat_map(|configuration| context.fit.images_of(configuration))
        .map(|image| image.id)
        .collect()
}

pub static MISSING_HASH: Rule = Rule::warning(
    "missing-hash",
    "An image has no hash, so U-Boot prints OK and uses it even when it is damaged. Under a configuration's signature it is an error, since that protects the data only through its hash. An image with a signature of its own needs none.",
);

pub fn missing_hash(context: &mut Context) -> Result<()> {
    let (tree, covered) = (context.tree, covered(context));
    for image in context.images() {
        let is_covered = covered.contains(&image.id);
        let has_hash = image.hashes().any(|hash| tree[hash].cell("ignore") != Some(1));
        if !has_hash && (is_covered || image.signatures().next().is_none()) {
            let harm = if is_covered {
                "its configuration's signature cannot protect it"
            } else {
                "damage to it goes unnoticed"
            };
            let finding = tree.finding(
                &MISSING_HASH,
                image.id,
                format!("image `{}` has no hash, so {harm}", image.name),
            );
            context.add_graded(
                is_covered,
                finding.help(format!("add `{HASH}-1 {{ algo = \"sha256\"; }};` to it")),
            );
        }
    }
    Ok(())
}

pub static WEAK_HASH: Rule = Rule::warning(
    "weak-hash",
    "An image's best hash is a CRC or MD5, or a signature rests on SHA-1. These notice accidents, but whoever can change the image can keep them the same. Use sha256.",
);

pub fn weak_hash(context: &mut Context) -> Result<()> {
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
                tree.finding(&WEAK_HASH, image.hashes().next().unwrap_or(image.id), message)
                    .help("use `algo = \"sha256\";`"),
            );
        }
    }
    for signature in Signature::all(context.fit) {
        if Scheme::of(&tree[signature.node]).is_ok_and(|scheme| scheme.hash.is_forgeable()) {
            context.add(tree.finding_at(
                &WEAK_HASH,
                signature.node,
                "algo",
                format!("the signature on {} rests on the weak sha1", signature.subject(tree)),
            ));
        }
    }
    Ok(())
}

pub static SIGN_IMAGES_INCOMPLETE: Rule = Rule::warning(
    "sign-images-incomplete",
    "`sign-images` lists fewer images than the configuration has. mkfit signs them all, since only that satisfies both old and new U-Boot; mkimage would leave the others unprotected. In a built image this goes by the signature's own `hashed-nodes`.",
)
.console("Failed to verify required signature 'key-dev'");

pub fn sign_images_incomplete(context: &mut Context) -> Result<()> {
    let (tree, fit, mut seen) = (context.tree, context.fit, HashMap::new());
    // With a key, verifying gives the verdict.
    let (built, is_judged) = (context.subject.built, context.subject.verifies_signatures);
    for configuration in context.configurations().filter(|_| !is_judged) {
        for node in configuration.signatures() {
            let (property, names): (_, Vec<&str>) = match built {
                true => (
                    "hashed-nodes",
                    tree[node]
                        .strings("hashed-nodes")
                        .filter_map(|path| path.strip_prefix("/images/"))
                        .collect(),
                ),
                false => (
                    "sign-images",
                    tree[node]
                        .strings("sign-images")
                        .flat_map(|property| configuration.node.strings(property))
                        .collect(),
                ),
            };
            let named: HashSet<NodeId> = names
                .into_iter()
                .filter_map(|name| fit.image(name))
                .map(|image| image.id)
                .collect();
            let left_out: Vec<_> =
                fit.roles(configuration).filter(|(_, image)| !named.contains(&image.id)).collect();
            if tree[node].has(property) && !left_out.is_empty() {
                let roles: Vec<Role> = left_out.iter().map(|(role, _)| *role).collect();
                context.add_shared(&mut seen, roles, configuration, |_| {
                    let names = listed(left_out.iter().map(|(role, image)| format!("the {} `{}`", role.property(), image.name)), 4);
                    let help = if built { "sign it again with `mkfit sign`" } else { "mkfit signs every image all the same; complete the list so that mkimage does too" };
                    tree.finding_at(&SIGN_IMAGES_INCOMPLETE, node, property, format!("`{property}` of configuration `{}` leaves out {names}", configuration.name)).help(help)
                });
            }
        }
    }
    Ok(())
}

pub static PARTLY_SIGNED: Rule = Rule::warning(
    "partly-signed",
    "Some configurations have a signature node and others have none, or a built image has signature or cipher nodes that still wait for their keys. A U-Boot that requires a key refuses what is not signed.",
)
.console("Failed to verify required signature 'key-dev'");

pub fn partly_signed(context: &mut Context) -> Result<()> {
    let (tree, subject) = (context.tree, context.subject);
    let (signed, unsigned): (Vec<_>, Vec<_>) = context
        .configurations()
        .partition(|configuration| configuration.signatures().next().is_some());
    if let (Some(other), Some(first), false) =
        (signed.first(), unsigned.first(), subject.verifies_signatures)
    {
        let message = format!(
            "configuration `{}` has no signature, although `{}` has one",
            first.name, other.name
        );
        context.add(
            unsigned
                .iter()
                .fold(tree.finding(&PARTLY_SIGNED, first.id, message), |finding, configuration| {
                    finding.seen_in(configuration.name)
                }),
        );
    }
    for signature in Signature::all(context.fit).into_iter().filter(|signature| {
        subject.built && !subject.verifies_signatures && signature.value(tree).is_none()
    }) {
        let message = format!(
            "{} is not signed yet: its signature by `{}` has no value",
            signature.subject(tree),
            signature.hint(tree)
        );
        context.add(
            tree.finding(&PARTLY_SIGNED, signature.node, message)
                .help("finish it with `mkfit sign`"),
        );
    }
    for image in context
        .images()
        .filter(|image| subject.built && image.cipher().is_some() && !image.is_encrypted())
    {
        context.add(
            context
                .about(
                    &PARTLY_SIGNED,
                    image,
                    "",
                    "has a cipher node, but its data is not encrypted yet",
                )
                .help("finish it with `mkfit sign -k KEYDIR`"),
        );
    }
    Ok(())
}

pub static SIGNATURE_LIMITS: Rule = Rule::error(
    "signature-limits",
    "U-Boot checks a configuration's signature with fixed buffers: 100 covered nodes, 4,096 bytes of their paths, and no path in the file of 200 bytes or 32 levels.",
)
.console("Failed to verify required signature 'key-dev'");

pub fn signature_limits(context: &mut Context) -> Result<()> {
    let (tree, mut any_signed) = (context.tree, false);
    for configuration in
        context.configurations().filter(|configuration| configuration.signatures().next().is_some())
    {
        any_signed = true;
        let nodes = region::listed_nodes(context.fit, configuration);
        let bytes: usize = nodes.iter().map(|&node| tree.path(node).len() + 1).sum();
        if nodes.len() > MOST_LISTED_NODES || bytes > MOST_LISTED_BYTES {
            let message = format!("the signature on `{}` covers {} nodes with {bytes} bytes of paths, and U-Boot takes {MOST_LISTED_NODES} and {MOST_LISTED_BYTES}", configuration.name, nodes.len());
            context.add(tree.finding(&SIGNATURE_LIMITS, configuration.id, message));
        }
    }
    let is_too_long =
        |path: String| path.len() > LONGEST_PATH || path.matches('/').count() >= DEEPEST_PATH;
    if let Some(node) =
        tree.walk().take_while(|_| any_signed).find(|&node| is_too_long(tree.path(node)))
    {
        context.add(tree.finding(&SIGNATURE_LIMITS, node, "this node's path is too long or too deep for U-Boot to check any signature in the file"));
    }
    Ok(())
}
