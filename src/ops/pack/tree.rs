//! The tree of the FIT that `pack` builds, as an `.its` would have it.

use std::sync::Arc;

use super::boards::Boards;
use super::configurations;
use super::image::{ImageData, NewImage, Programs};
use super::loader;
use super::request::{Load, Request};
use crate::boot::Target;
use crate::content::{Arch, ImageType};
use crate::diagnostic::{Advice, Error, Result};
use crate::fit::format::{
    ALGO, CONFIGURATIONS, DATA, DATA_BLOCK_SIZE, DM_VERITY, HASH_BLOCK_SIZE, IMAGES, LOAD_AUTO,
    SPLIT_ELF,
};
use crate::fit::set_address;
use crate::payload::digest::Algorithm;
use crate::tree::{NodeId, Origin, Tree, Value};

/// Left free behind a base DTB, beyond what its overlays add.
const GROWTH: u64 = 1 << 20;

pub(super) struct PackedTree {
    pub tree: Tree,
    /// Each image's node, and where its data came from.
    pub images: Vec<(NodeId, ImageData)>,
}

pub(super) fn make(
    request: &Request,
    target: &Target,
    programs: Programs,
    boards: &Boards,
) -> Result<PackedTree> {
    let overlay_load = overlay_address(request, target, boards)?;
    let mut tree = Tree::new(&request.output);
    let description = request.description.as_deref().unwrap_or(programs.title);
    tree[NodeId::ROOT].set("description", Value::string(description));
    tree[NodeId::ROOT].set("#address-cells", Value::cell(1));
    // Such a kernel is moved up, or clears its BSS, over whatever follows it in the file.
    let kernel_goes_last = programs.images[0].2.kind == ImageType::KernelNoload
        && matches!(programs.arch, Arch::Arm64 | Arch::Riscv);
    if kernel_goes_last {
        tree.child_or_add(NodeId::ROOT, CONFIGURATIONS);
    }
    let list = tree.child_or_add(NodeId::ROOT, IMAGES);
    configurations::add(&mut tree, request, target, &programs, boards)?;

    let mut packed = PackedTree { tree, images: Vec::new() };
    for (_, name, image) in programs.images {
        packed.add(name, image, programs.arch, request.hash);
    }
    for blob in &boards.blobs {
        let mut image = NewImage::new(&blob.title, ImageType::FlatDt, None, blob.data.clone());
        image.load = if blob.is_overlay { overlay_load } else { request.dtb_load };
        packed.add(&blob.node_name(), image, programs.arch, request.hash);
    }
    if kernel_goes_last {
        packed.tree.children_mut(list).rotate_left(1);
    }
    Ok(packed)
}

/// Overlays are applied one at a time, so they share a place, past where the base may grow to.
fn overlay_address(request: &Request, target: &Target, boards: &Boards) -> Result<Option<Load>> {
    let sizes = |of_overlays: bool| {
        let blobs = boards.blobs.iter().filter(move |blob| blob.is_overlay == of_overlays);
        blobs.map(|blob| blob.data.plain().len())
    };
    let needs_address = boards.choices.iter().any(|choice| choice.stack.len() > 1)
        && loader::needs_dtb_address_for_overlays(target);
    match request.dtb_load {
        None if needs_address => {
            let problem =
                "before 2025.04, U-Boot applies overlays only to a DTB that has a load address";
            let mut ways_out = vec![Advice::GiveDtbLoad, Advice::MergeOverlays];
            if target.known_release().is_none() {
                ways_out.push(Advice::StateLoader);
            }
            Err(Error::unmet(problem, &ways_out))
        }
        Some(Load::At(base)) => {
            let grown = sizes(false).max().unwrap_or(0) + sizes(true).sum::<u64>();
            Ok(Some(Load::At(base.saturating_add(grown.next_multiple_of(GROWTH) + GROWTH))))
        }
        other => Ok(other),
    }
}

impl PackedTree {
    fn add(&mut self, name: &str, image: NewImage, arch: Arch, hash: Algorithm) {
        let (tree, data) = (&mut self.tree, image.data);
        // Findings about an image name the file that it came from.
        let source = tree.adopt_sources(&Tree::with_source(Arc::new(data.path.clone()), 1));
        let list = tree.child_or_add(NodeId::ROOT, IMAGES);
        let id = tree.add_child(list, name, Origin { source, offset: 0 });
        tree[id].set("description", Value::string(&image.description));
        tree[id].set(DATA, data.stored.clone());
        tree[id].set("type", Value::string(image.kind.name()));
        tree[id].set("arch", Value::string(arch.name()));
        if let Some(os) = image.os {
            tree[id].set("os", Value::string(os.name()));
        }
        tree[id].set("compression", Value::string(data.label));
        match image.load {
            Some(Load::At(address)) => set_address(tree, id, "load", address),
            Some(Load::Auto) => tree[id].set(LOAD_AUTO, Value::default()),
            None => {}
        }
        if let Some(address) = image.entry {
            set_address(tree, id, "entry", address);
        }
        if image.is_split {
            tree[id].set(SPLIT_ELF, Value::default());
        }
        let node = tree.child_or_add(id, "hash-1");
        tree[node].set(ALGO, Value::string(hash.name()));
        if let Some(block_size) = image.verity {
            let node = tree.child_or_add(id, DM_VERITY);
            tree[node].set(ALGO, Value::string(Algorithm::Sha256.name()));
            tree[node].set(DATA_BLOCK_SIZE, Value::cell(block_size));
            tree[node].set(HASH_BLOCK_SIZE, Value::cell(block_size));
        }
        self.images.push((id, data));
    }
}
