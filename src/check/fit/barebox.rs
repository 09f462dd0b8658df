//! The hashes and signatures that barebox can check.

use super::context::Context;
use crate::boot::Role;
use crate::diagnostic::Rule;
use crate::fit::format::{ALGO, SIGNATURE};
use crate::fit::{Configuration, HashNode, SignatureNode};
use crate::payload::digest::Algorithm;
use crate::sign::{KeyKind, Scheme};

/// The only hash node that barebox looks at.
const HASH_NODE: &str = "hash-1";

pub fn barebox_lacks(context: &mut Context) {
    if !context.target.is_barebox() {
        return;
    }
    let tree = context.tree;
    for image in context.images() {
        let Some(hash) = image.hashes().next() else { continue };
        if !image.hashes().any(|hash| matches!(hash.node.name.as_str(), HASH_NODE | "hash@1")) {
            let message = format!("barebox checks only a node named `{HASH_NODE}`, so it does not notice damage to image `{}`", image.name);
            let finding = tree
                .finding(Rule::BareboxLacks, hash.id, message)
                .help(format!("name it `{HASH_NODE}`"));
            // Told to insist on signatures it refuses such an image, and otherwise it boots a forged one.
            context.add(finding.certain(context.file.is_signed));
        } else if let Some(crc) =
            image.hashes().find(|hash| hash.node.name == HASH_NODE && is_crc(hash))
        {
            let message = format!(
                "barebox is seldom built to check a CRC, and then refuses image `{}`",
                image.name
            );
            let finding = tree.finding_at(Rule::BareboxLacks, crc.id, ALGO, message);
            context
                .add(finding.certain(crc.algorithm() == Some(Algorithm::Crc16)).help("use sha256"));
        }
    }
    for configuration in context.configurations() {
        configuration.signatures().for_each(|signature| check_scheme(context, signature));
        check_idle_nodes(context, configuration);
        if configuration.has_signature_node() {
            check_signed_properties(context, configuration);
        }
    }
}

fn check_idle_nodes(context: &mut Context, configuration: Configuration) {
    let tree = context.tree;
    for &node in configuration.node.children() {
        if tree[node].name.starts_with(SIGNATURE) && SignatureNode::new(tree, node).is_idle() {
            let message = format!(
                "where barebox checks signatures, every such node must verify, and `{}` is none",
                tree.path(node)
            );
            let finding = tree.finding(Rule::BareboxLacks, node, message).help("remove it");
            context.add(finding.certain(context.file.is_signed));
        }
    }
}

fn is_crc(hash: &HashNode) -> bool {
    matches!(hash.algorithm(), Some(Algorithm::Crc16 | Algorithm::Crc32))
}

fn check_scheme(context: &mut Context, signature: SignatureNode) {
    let Ok(scheme) = Scheme::of(signature) else { return };
    if scheme.pss
        || scheme.key == KeyKind::P384
        || !matches!(scheme.hash, Algorithm::Sha1 | Algorithm::Sha256)
    {
        let message = format!("barebox cannot check a signature by {scheme}");
        let help = "use sha256 with RSA and PKCS#1 v1.5, or with ecdsa256";
        context.add(
            context.tree.finding_at(Rule::BareboxLacks, signature.id, ALGO, message).help(help),
        );
    }
}

/// barebox takes every string of a signed configuration for the name of an image to verify.
fn check_signed_properties(context: &mut Context, configuration: Configuration) {
    for property in &configuration.node.properties {
        let name = property.name.as_str();
        let is_known = matches!(name, "description" | "compatible" | "default")
            || Role::ALL.iter().any(|role| role.property() == name);
        if !is_known && property.value.as_strings().any(|image| context.fit.image(image).is_none())
        {
            let message = format!(
                "barebox refuses the signed configuration `{}`, since its `{name}` names no image",
                configuration.name
            );
            context.add(context.tree.finding_at(
                Rule::BareboxLacks,
                configuration.id,
                name,
                message,
            ));
        }
    }
}
