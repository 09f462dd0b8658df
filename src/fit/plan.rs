//! Lowers a FIT to boot plans, one for each configuration.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::format::{COMPRESS, PLAIN_SIZE};
use super::{Configuration, Fit, Image, Placement};
use crate::boot::{BootFile, BootPlan, FileFormat, Labels, Origin, Part, Role, Target, Use};
use crate::content::{Content, Examiner, ImageType};
use crate::diagnostic::Result;
use crate::dtb::MAX_SIZE;
use crate::payload::compress::{unpack_whole, Compression, Container};
use crate::payload::threads;
use crate::tree::NodeId;

/// The parts are in the order of the images, and the plans in that of the configurations.
pub fn lower<'a>(
    fit: &Fit<'a>,
    placement: Option<&Placement>,
    target: &Target,
    examiner: &Examiner,
) -> Result<BootFile<'a>> {
    let uses = uses(fit);
    let part = |&image: &Image<'a>| -> Result<_> {
        let mut labels = labels(image);
        let content = if target.is_barebox() {
            content_for_barebox(image, &mut labels, examiner)?
        } else {
            content(image, labels, examiner)?
        };
        Ok(Arc::new(Part {
            name: image.name.into(),
            title: format!("image `{}`", image.name),
            origin: Origin::Node(fit.tree, image.id),
            labels,
            stored: image.data().unwrap_or_default(),
            offset: placement.and_then(|placement| placement.offsets.get(&image.id).copied()),
            is_carried: false,
            content,
            is_encrypted: image.is_encrypted(),
            has_cipher: image.cipher().is_some(),
            uses: uses.get(&image.id).cloned().unwrap_or_default(),
        }))
    };
    let size = |image: &Image| image.data().map_or(0, |data| data.len());
    let parts = threads::largest_first(&fit.images, size, part);
    let parts: Vec<_> = parts.into_iter().collect::<Result<_>>()?;
    let by_node = fit.images.iter().map(|image| image.id).zip(&parts).collect();
    Ok(BootFile {
        format: FileFormat::Fit,
        path: fit.tree.file(),
        size: placement.map(|placement| placement.size),
        header_size: placement.map_or(0, |placement| placement.tree_size),
        is_signed: fit.has_signature_nodes(),
        may_be_archive: false,
        plans: plans(fit, &by_node),
        parts,
    })
}

fn uses(fit: &Fit) -> HashMap<NodeId, Vec<Use>> {
    let mut uses: HashMap<NodeId, Vec<Use>> = HashMap::new();
    for &configuration in &fit.configurations {
        for (role, image) in fit.roles(configuration) {
            let known = uses.entry(image.id).or_default();
            let this = Use { role, with_kernel: configuration.has_kernel() };
            if !known.contains(&this) {
                known.push(this);
            }
        }
    }
    uses
}

fn labels(image: Image) -> Labels {
    Labels {
        kind: image.kind(),
        arch: image.arch(),
        os: image.os(),
        compression: image.compression(),
        load: image.load(),
        entry: image.entry(),
    }
}

fn content(image: Image, labels: Labels, examiner: &Examiner) -> Result<Content> {
    if let Some(plain_size) = image.node.value(PLAIN_SIZE) {
        let size = if labels.packing().is_none() { plain_size.as_number() } else { None };
        return Ok(Content::hidden(size));
    }
    // The rules of the form explain each of these.
    let is_unknown = image.node.has("compression") && labels.compression.is_none();
    match image.data() {
        Some(data) if !is_unknown && !image.node.has(COMPRESS) => {
            examiner.examine(&data, labels.kind, labels.packing())
        }
        _ => Ok(Content::hidden(None)),
    }
}

/// barebox asks the label only whether to unpack, and tells the compression by the data.
fn content_for_barebox(image: Image, labels: &mut Labels, examiner: &Examiner) -> Result<Content> {
    let (Some(data), Some(label), false) =
        (image.data(), image.word("compression"), image.is_encrypted())
    else {
        return content(image, *labels, examiner);
    };
    let container = match Container::of(&data)? {
        Some(container) if label != "none" && labels.kind != Some(ImageType::Ramdisk) => container,
        _ => return content(image, *labels, examiner),
    };
    labels.compression = container.compression().or(Some(Compression::None));
    if container.compression().is_some() {
        return examiner.examine(&data, labels.kind, labels.packing());
    }
    let plain = unpack_whole(&data, container, MAX_SIZE, Path::new(image.name))?;
    examiner.examine(&plain, labels.kind, None)
}

/// `bootm ADDRESS#board#overlay` adds the DTBs of further configurations to the first one's.
fn plans<'a>(fit: &Fit<'a>, by_node: &HashMap<NodeId, &Arc<Part<'a>>>) -> Vec<BootPlan<'a>> {
    let mut plans: Vec<_> = fit.configurations.iter().map(|&it| plan(fit, it, by_node)).collect();
    if let Some(name) = fit.joined_name {
        let further = plans.split_off(1).into_iter().flat_map(|plan| plan.parts);
        for (role, part) in further.filter(|(role, _)| *role == Role::Fdt) {
            plans[0].add(role, part);
        }
        plans[0].name = Some(name);
    }
    plans
}

fn plan<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    by_node: &HashMap<NodeId, &Arc<Part<'a>>>,
) -> BootPlan<'a> {
    let mut parts = Vec::new();
    for role in Role::ALL {
        let part = |name| Some((role, Arc::clone(by_node.get(&fit.image(name)?.id)?)));
        let all: Option<Vec<_>> = configuration.names(role).map(part).collect();
        parts.extend(all.unwrap_or_default());
    }
    BootPlan {
        name: Some(configuration.name),
        origin: Origin::Node(fit.tree, configuration.id),
        parts,
        has_kernel: configuration.has_kernel(),
        names_dtb: configuration.node.has(Role::Fdt.property()),
        command_line: configuration.node.string("cmdline"),
        appended: None,
    }
}
