//! Describes a FIT. The fields are those of `inspect --format json`.

use std::collections::HashMap;

use serde::Serialize;

use crate::check::fit::content::{self, Contents};
use crate::check::fit::memory_map::MemoryMap;
use crate::diagnostic::Result;
use crate::fit::format::TIMESTAMP;
use crate::fit::{select, Built, Configuration, Fit, Image, Role};
use crate::tree::{Node, NodeId};

#[derive(Serialize)]
pub struct Description {
    pub description: Option<String>,
    pub timestamp: Option<u32>,
    pub size: u64,
    pub external: bool,
    pub default: Option<String>,
    pub images: Vec<ImageInfo>,
    pub configurations: Vec<ConfigurationInfo>,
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

/// One stretch of a memory map. An image that U-Boot places by itself has no start.
#[derive(Serialize)]
pub struct Span {
    /// `ram`, `reserved`, `fit`, `bss`, or the property that names the image.
    pub kind: &'static str,
    pub name: String,
    pub start: Option<u64>,
    pub size: u64,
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
    pub fit_address: Option<u64>,
}

fn text(node: &Node, property: &str) -> Option<String> {
    node.value(property).map(|value| value.to_text().into())
}

pub fn describe(built: &Built, request: &Request) -> Result<Description> {
    let fit = Fit::new(&built.tree).only(request.configuration.as_deref())?;
    let (contents, offsets) = (content::examine_all(&fit)?, built.offsets());
    let of_dtb =
        |image: Image| contents[&image.id].board().map_or(&[][..], |board| &board.compatible);
    let offers: Vec<_> = fit
        .configurations
        .iter()
        .map(|&configuration| (configuration, select::offered(&fit, configuration, of_dtb)))
        .collect();
    let placed = request.fit_address.map(|start| Span {
        kind: "fit",
        name: "the FIT itself".into(),
        start: Some(start),
        size: built.file.len(),
    });
    Ok(Description {
        description: text(fit.tree.root(), "description"),
        timestamp: fit.tree.root().cell(TIMESTAMP),
        size: built.file.len(),
        external: !built.external.is_empty(),
        default: fit.default_name().map(String::from),
        images: fit
            .images
            .iter()
            .map(|&image| of_image(&fit, image, &contents, &offsets))
            .collect(),
        configurations: offers
            .iter()
            .map(|(configuration, offered)| {
                of_configuration(&fit, *configuration, offered, &contents)
            })
            .collect(),
        memory_map: request.configuration.as_ref().map(|_| {
            spans(&MemoryMap::of(&fit, fit.configurations[0], &contents), &contents, placed)
        }),
        choice: (!request.compatible.is_empty())
            .then(|| choose(&fit, &offers, &request.compatible)),
    })
}

fn signatures(fit: &Fit, nodes: impl Iterator<Item = NodeId>) -> Vec<SignatureInfo> {
    let of = |node: &Node| SignatureInfo {
        algo: text(node, "algo"),
        key: text(node, "key-name-hint"),
        signed: node.has("value"),
    };
    nodes.map(|node| of(&fit.tree[node])).collect()
}

fn of_image(
    fit: &Fit,
    image: Image,
    contents: &Contents,
    offsets: &HashMap<NodeId, u64>,
) -> ImageInfo {
    let (node, content) = (image.node, &contents[&image.id]);
    let of_hash = |hash: &Node| HashInfo {
        algo: text(hash, "algo"),
        value: hash.value("value").map(|value| hex::encode(value.bytes())),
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
        offset: offsets.get(&image.id).copied(),
        load: image.load(),
        entry: image.entry(),
        cipher: image
            .cipher()
            .filter(|_| image.is_encrypted())
            .and_then(|cipher| text(&fit.tree[cipher], "algo")),
        model: content.board().and_then(|board| board.model.clone()),
        compatible: content.board().map(|board| board.compatible.clone()).unwrap_or_default(),
        hashes: image.hashes().map(|hash| of_hash(&fit.tree[hash])).collect(),
        signatures: signatures(fit, image.signatures()),
    }
}

fn of_configuration(
    fit: &Fit,
    configuration: Configuration,
    offered: &[&str],
    contents: &Contents,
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
            .and_then(|dtb| contents.get(&dtb.id)?.board()?.model.clone()),
        compatible: offered.iter().map(|string| string.to_string()).collect(),
        signatures: signatures(fit, configuration.signatures()),
    }
}

fn spans(map: &MemoryMap, contents: &Contents, fit: Option<Span>) -> Vec<Span> {
    let span = |kind, name: &str, range: &std::ops::Range<u64>| Span {
        kind,
        name: name.into(),
        start: Some(range.start),
        size: range.end - range.start,
    };
    let mut spans = Vec::from_iter(fit);
    if let Some((base, board)) = map.base.and_then(|base| Some((base, contents[&base.id].board()?)))
    {
        spans.extend(board.memory.iter().map(|bank| span("ram", base.name, bank)));
        spans.extend(board.reserved.iter().map(|(name, range)| span("reserved", name, range)));
    }
    for region in &map.regions {
        spans.push(span(region.role.property(), region.image.name, &region.bytes));
        spans.extend(
            (region.role != Role::Fdt && region.end > region.bytes.end)
                .then(|| span("bss", region.image.name, &(region.bytes.end..region.end))),
        );
    }
    spans.sort_by_key(|span| (span.start, span.kind != "ram"));
    let floating = map.floating.iter().map(|(role, image)| Span {
        kind: role.property(),
        name: image.name.into(),
        start: None,
        size: contents[&image.id].size.unwrap_or(image.size()),
    });
    spans.into_iter().chain(floating).collect()
}

fn choose(fit: &Fit, offers: &[(Configuration, Vec<&str>)], board: &[String]) -> Choice {
    let Some((matched, candidates)) = select::best_matches(offers, board) else {
        let silent = offers.iter().filter(|offer| offer.1.is_empty()).count();
        let mut reason = "no configuration offers any of these strings, so U-Boot stops with \"Could not find configuration node\"".to_string();
        reason.extend(fit.default().map(|default| {
            format!("; only the newest releases fall back to the default, `{}`", default.name)
        }));
        reason.extend((silent > 0).then(|| format!("; {silent} of them offer nothing, having no `compatible` and no DTB marked uncompressed")));
        return Choice { configuration: None, matched: None, reason };
    };
    let winner = candidates[0];
    let holder = match fit.first(winner, Role::Fdt).filter(|_| !winner.node.has("compatible")) {
        Some(dtb) => format!("its DTB `{}`", dtb.name),
        None => "its own `compatible`".into(),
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
        reason.extend(default.map(|default| {
            format!(" (the newest releases prefer the default, `{}`)", default.name)
        }));
    }
    Choice { configuration: Some(winner.name.into()), matched: Some(matched.into()), reason }
}
