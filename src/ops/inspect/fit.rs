//! What `inspect` shows of a FIT.

use std::collections::HashMap;

use serde::Serialize;

use super::unknown::{self, UnknownProperty};
use super::walk::{describe_walk, Span, WalkInfo};
use crate::boot::Role;
use crate::boot::{Part, Target};
use crate::content::{kernel, Examiner, Unpack};
use crate::diagnostic::Result;
use crate::fit::format::{ALGO, KEY_NAME_HINT, TIMESTAMP};
use crate::fit::{plan, select, Built, Layout, Placement};
use crate::fit::{Configuration, Fit, HashNode, Image, SignatureNode};
use crate::tree::{Node, NodeId, Tree};

/// Each may have to be unpacked to find its version.
const MOST_KERNELS: usize = 16;

#[derive(Serialize)]
pub struct Description {
    pub description: Option<String>,
    pub timestamp: Option<u32>,
    pub size: u64,
    pub external: bool,
    pub default: Option<String>,
    pub images: Vec<ImageInfo>,
    pub configurations: Vec<ConfigurationInfo>,
    pub unknown_properties: Vec<UnknownProperty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walk: Option<WalkInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_map: Option<Vec<Span>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
}

#[derive(Serialize)]
pub struct ImageInfo {
    pub name: String,
    pub description: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub arch: Option<String>,
    pub os: Option<String>,
    pub compression: Option<String>,
    pub size: u64,
    pub unpacked_size: Option<u64>,
    pub offset: Option<u64>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
    pub cipher: Option<String>,
    pub kernel_version: Option<String>,
    pub model: Option<String>,
    pub compatible: Vec<String>,
    pub hashes: Vec<HashInfo>,
    pub signatures: Vec<SignatureInfo>,
}

#[derive(Serialize)]
pub struct HashInfo {
    pub algo: Option<String>,
    pub value: Option<String>,
}

#[derive(Serialize)]
pub struct SignatureInfo {
    pub algo: Option<String>,
    pub key: Option<String>,
    pub signed: bool,
}

#[derive(Serialize)]
pub struct ConfigurationInfo {
    pub name: String,
    pub description: Option<String>,
    /// The names of its images, by the property that lists them.
    pub images: serde_json::Map<String, serde_json::Value>,
    pub model: Option<String>,
    /// What U-Boot matches it by.
    pub compatible: Vec<String>,
    pub signatures: Vec<SignatureInfo>,
}

#[derive(Serialize)]
pub struct Choice {
    pub configuration: Option<String>,
    pub matched: Option<String>,
    pub reason: String,
}

#[derive(Default)]
pub struct Request {
    pub configuration: Option<String>,
    /// The board's own root `compatible`, most specific first.
    pub compatible: Vec<String>,
    pub target: Target,
    pub unpack: Unpack,
    pub finds_versions: bool,
}

fn text(node: &Node, property: &str) -> Option<String> {
    node.value(property).map(|value| value.to_text().into())
}

pub fn describe(built: &Built, request: &Request) -> Result<Description> {
    let description = of_tree(&built.tree, &built.placement(), request)?;
    Ok(Description { external: !built.external.is_empty(), ..description })
}

/// The image that a source would give, but for its hashes and signatures.
pub fn describe_source(tree: &Tree, request: &Request) -> Result<Description> {
    of_tree(tree, &Layout::place(tree)?, request)
}

fn of_tree(tree: &Tree, placement: &Placement, request: &Request) -> Result<Description> {
    let fit = Fit::new(tree).only(request.configuration.as_deref())?;
    let examiner = Examiner::new(&tree.file(), request.unpack);
    let file = plan::lower(&fit, Some(placement), &request.target, &examiner)?;
    let parts: HashMap<NodeId, &Part> =
        fit.images.iter().map(|image| image.id).zip(file.parts()).collect();
    let of_dtb =
        |image: Image| parts[&image.id].content.board().map_or(&[][..], |board| &board.compatible);
    let offers: Vec<_> = fit
        .configurations
        .iter()
        .map(|&configuration| (configuration, select::offered(&fit, configuration, of_dtb)))
        .collect();
    let (walk, memory_map) = match request.configuration {
        Some(_) => describe_walk(&file, &request.target),
        None => (None, Vec::new()),
    };
    let mut images: Vec<_> = fit.images.iter().map(|&it| of_image(it, parts[&it.id])).collect();
    if request.finds_versions {
        add_versions(&fit, &mut images)?;
    }
    Ok(Description {
        description: text(fit.tree.root(), "description"),
        timestamp: fit.tree.root().cell(TIMESTAMP),
        size: placement.size,
        external: false,
        default: fit.default_name().map(String::from),
        images,
        configurations: offers
            .iter()
            .map(|(configuration, offered)| of_configuration(&fit, *configuration, offered, &parts))
            .collect(),
        unknown_properties: unknown::properties(&fit),
        walk,
        memory_map: request.configuration.is_some().then_some(memory_map),
        choice: (!request.compatible.is_empty())
            .then(|| choose(&fit, &offers, &request.compatible)),
    })
}

fn add_versions(fit: &Fit, infos: &mut [ImageInfo]) -> Result<()> {
    let images = fit.images.iter().zip(infos);
    let kernels = images.filter(|(image, _)| image.is_kernel() && !image.is_encrypted());
    for (image, info) in kernels.take(MOST_KERNELS) {
        info.kernel_version = kernel::version(&image.data().unwrap_or_default())?;
    }
    Ok(())
}

fn of_signature(signature: SignatureNode) -> SignatureInfo {
    SignatureInfo {
        algo: text(signature.node, ALGO),
        key: text(signature.node, KEY_NAME_HINT),
        signed: signature.is_signed(),
    }
}

fn of_image(image: Image, part: &Part) -> ImageInfo {
    let (node, content) = (image.node, &part.content);
    let of_hash = |hash: HashNode| HashInfo {
        algo: text(hash.node, ALGO),
        value: hash.value().map(hex::encode),
    };
    ImageInfo {
        name: image.name.into(),
        description: text(node, "description"),
        kind: text(node, "type"),
        arch: text(node, "arch"),
        os: text(node, "os"),
        compression: text(node, "compression"),
        size: image.size(),
        unpacked_size: content.size,
        offset: part.offset,
        load: image.load(),
        entry: image.entry(),
        cipher: match image.cipher() {
            Some(cipher) if image.is_encrypted() => text(cipher.node, ALGO),
            _ => None,
        },
        kernel_version: None,
        model: content.board().and_then(|board| board.model.clone()),
        compatible: content.board().map(|board| board.compatible.clone()).unwrap_or_default(),
        hashes: image.hashes().map(of_hash).collect(),
        signatures: image.signatures().map(of_signature).collect(),
    }
}

fn of_configuration(
    fit: &Fit,
    configuration: Configuration,
    offered: &[&str],
    parts: &HashMap<NodeId, &Part>,
) -> ConfigurationInfo {
    let used = Role::ALL.into_iter().filter(|&role| configuration.names(role).next().is_some());
    ConfigurationInfo {
        name: configuration.name.into(),
        description: text(configuration.node, "description"),
        images: used
            .map(|role| (role.property().into(), configuration.names(role).collect()))
            .collect(),
        model: fit
            .first(configuration, Role::Fdt)
            .and_then(|dtb| parts.get(&dtb.id)?.content.board()?.model.clone()),
        compatible: offered.iter().map(|string| string.to_string()).collect(),
        signatures: configuration.signatures().map(of_signature).collect(),
    }
}

fn choose(fit: &Fit, offers: &[(Configuration, Vec<&str>)], board: &[String]) -> Choice {
    let Some((matched, candidates)) = select::best_matches(offers, board) else {
        let silent = offers.iter().filter(|offer| offer.1.is_empty()).count();
        let mut reason = "no configuration offers any of these strings, so U-Boot stops with \"Could not find configuration node\"".to_string();
        if let Some(default) = fit.default() {
            reason +=
                &format!("; only the newest releases fall back to the default, `{}`", default.name);
        }
        if silent > 0 {
            reason += &format!("; {silent} of them offer nothing, having no `compatible` and no DTB marked uncompressed");
        }
        return Choice { configuration: None, matched: None, reason };
    };
    let winner = candidates[0];
    let holder = match fit.first(winner, Role::Fdt) {
        Some(dtb) if !winner.node.has("compatible") => format!("its DTB `{}`", dtb.name),
        _ => "its own `compatible`".into(),
    };
    let mut reason = format!("{holder} offers \"{matched}\", the earliest of the board's strings that any configuration offers");
    if candidates.len() > 1 {
        reason += &format!(
            "; so do {}, but the first in the file wins",
            crate::diagnostic::listed(
                candidates[1..].iter().map(|other| format!("`{}`", other.name)),
                3
            )
        );
        let default = fit
            .default()
            .filter(|default| candidates[1..].iter().any(|other| other.id == default.id));
        if let Some(default) = default {
            reason += &format!(" (the newest releases prefer the default, `{}`)", default.name);
        }
    }
    Choice { configuration: Some(winner.name.into()), matched: Some(matched.into()), reason }
}
