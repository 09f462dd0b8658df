//! The tree of the FIT that `pack` builds.

use std::sync::Arc;

use super::boards::{Boards, Entry};
use super::kernel::{Kernel, SETUP_ADDRESS};
use super::{Data, Request};
use crate::boot::{Arch, ImageType};
use crate::diagnostic::{did_you_mean, listed, Error, Result};
use crate::fit::format::{CONFIGURATIONS, DATA, IMAGES};
use crate::fit::Role;
use crate::tree::{NodeId, Origin, Tree, Value};

/// Left free behind a base DTB, beyond what its overlays add.
const GROWTH: u64 = 1 << 20;

pub(super) struct Plan {
    pub tree: Tree,
    /// Each image's node, and where its data came from.
    pub images: Vec<(NodeId, Data)>,
}

struct Builder<'a> {
    request: &'a Request,
    arch: Arch,
    cells: u32,
    tree: Tree,
    images_node: NodeId,
    images: Vec<(NodeId, Data)>,
}

pub(super) fn plan(
    request: &Request,
    kernel: &Kernel,
    boards: &Boards,
    ramdisk: Option<Data>,
    script: Option<Data>,
) -> Result<Plan> {
    let overlay_load = overlay_address(request, boards)?;
    let (load, entry) = kernel.addresses.unwrap_or((0, 0));
    let highest = [Some(load), Some(entry), request.dtb_load, overlay_load, request.initramfs_load]
        .into_iter()
        .max();
    let cells = if highest.flatten() > Some(u32::MAX.into()) { 2 } else { 1 };
    let mut tree = Tree::new(&request.output);
    let description = request.description.as_deref().unwrap_or("Linux");
    tree[NodeId::ROOT].set("description", Value::string(description));
    tree[NodeId::ROOT].set("#address-cells", Value::cell(cells));
    let images_node = tree.child_or_add(NodeId::ROOT, IMAGES);
    let mut builder =
        Builder { request, arch: kernel.arch, cells, tree, images_node, images: Vec::new() };

    let kind = if kernel.addresses.is_some() { ImageType::Kernel } else { ImageType::KernelNoload };
    builder.image("kernel", kind, "Linux kernel", kernel.data.clone(), [Some(load), Some(entry)]);
    let mut shared = vec![(Role::Kernel, "kernel")];
    let setup = kernel.setup.clone().map(|bytes| Data::new(bytes, &request.kernel));
    for (role, data, kind, description, addresses) in [
        (Role::Setup, setup, ImageType::X86Setup, "x86 setup code", [Some(SETUP_ADDRESS); 2]),
        (Role::Ramdisk, ramdisk, ImageType::Ramdisk, "initramfs", [request.initramfs_load, None]),
        (Role::Script, script, ImageType::Script, "boot script", [None; 2]),
    ] {
        if let Some(data) = data {
            builder.image(role.property(), kind, description, data, addresses);
            shared.push((role, role.property()));
        }
    }
    let mut names = Vec::new();
    for blob in &boards.blobs {
        let entry = &boards.entries[blob.entry];
        let load = if entry.is_overlay { overlay_load } else { request.dtb_load };
        let name = format!("fdt-{}", entry.name);
        builder.image(&name, ImageType::FlatDt, title(entry), blob.data.clone(), [load, None]);
        names.push(name);
    }
    builder.configurations(boards, &shared, &names)?;
    Ok(Plan { tree: builder.tree, images: builder.images })
}

fn title(entry: &Entry) -> &str {
    entry.model.as_deref().unwrap_or(&entry.name)
}

/// Overlays are applied one at a time, so they share a place, past where the base may grow to.
fn overlay_address(request: &Request, boards: &Boards) -> Result<Option<u64>> {
    let sizes = |of_overlays: bool| {
        let blobs = boards
            .blobs
            .iter()
            .filter(move |blob| boards.entries[blob.entry].is_overlay == of_overlays);
        blobs.map(|blob| blob.data.plain.as_ref().unwrap_or(&blob.data.stored).len())
    };
    if sizes(true).next().is_none() && boards.shared_overlays == 0 {
        return Ok(None);
    }
    let Some(largest_base) = sizes(false).max() else {
        return Err(Error::usage("an overlay needs a board to apply to; give its DTB with --dtb"));
    };
    if request.dtb_load.is_none() && boards.shared_overlays > 0 {
        return Err(Error::usage("U-Boot applies overlays only to a DTB that has a load address; give --dtb-load, or apply them now with --merge-overlays"));
    }
    let room = (largest_base + sizes(true).sum::<u64>()).next_multiple_of(GROWTH) + GROWTH;
    Ok(request.dtb_load.map(|load| load.saturating_add(room)))
}

impl Builder<'_> {
    fn image(
        &mut self,
        name: &str,
        kind: ImageType,
        description: &str,
        data: Data,
        [load, entry]: [Option<u64>; 2],
    ) {
        // Findings about an image name the file that it came from.
        let source = self.tree.adopt_sources(&Tree::with_source(Arc::new(data.path.clone()), 1));
        let id = self.tree.add_child(self.images_node, name, Origin { source, offset: 0 });
        let node = &mut self.tree[id];
        node.set("description", Value::string(description));
        node.set(DATA, data.stored.clone());
        node.set("type", Value::string(kind.name()));
        node.set("arch", Value::string(self.arch.name()));
        if !matches!(kind, ImageType::FlatDt | ImageType::Script) {
            node.set("os", Value::string("linux"));
        }
        node.set("compression", Value::string(data.compression.name()));
        for (property, address) in [("load", load), ("entry", entry)] {
            address
                .into_iter()
                .for_each(|address| node.set(property, Value::number(address, self.cells)));
        }
        let hash = self.tree.child_or_add(id, "hash-1");
        self.tree[hash].set("algo", Value::string(self.request.hash.name()));
        self.images.push((id, data));
    }

    /// One for each board, then one for each overlay that `bootm` may add by name.
    fn configurations(
        &mut self,
        boards: &Boards,
        shared: &[(Role, &str)],
        dtbs: &[String],
    ) -> Result<()> {
        let parent = self.tree.child_or_add(NodeId::ROOT, CONFIGURATIONS);
        let (own, overlays) =
            boards.entries.split_at(boards.entries.len() - boards.shared_overlays);
        let mut entries: Vec<Option<&Entry>> = own.iter().map(Some).collect();
        entries.sort_by_key(|entry| entry.is_some_and(|entry| entry.is_overlay));
        entries.extend(own.is_empty().then_some(None));
        let mut names = Vec::new();
        for entry in entries {
            let name = format!("conf-{}", entry.map_or("1", |entry| &entry.name));
            let id = self.tree.add_child(parent, name.as_str(), Origin::default());
            let node = &mut self.tree[id];
            node.set("description", Value::string(entry.map_or("Linux", title)));
            let boots = entry.is_none_or(|entry| !entry.is_overlay);
            for (role, image) in shared.iter().filter(|_| boots) {
                node.set(role.property(), Value::string(image));
            }
            if let Some(entry) = entry {
                let stack = [entry].into_iter().chain(overlays.iter().filter(|_| boots));
                node.set(
                    Role::Fdt.property(),
                    Value::strings(stack.map(|entry| dtbs[entry.blob].as_str())),
                );
                entry
                    .compatible
                    .iter()
                    .filter(|_| boots)
                    .for_each(|list| node.set("compatible", list.clone()));
            }
            if let Some(text) = self.request.command_line.as_deref().filter(|_| boots) {
                node.set("cmdline", Value::string(text));
            }
            names.push(name);
        }
        let default = default(self.request.default.as_deref(), &names)?;
        self.tree[parent].set("default", Value::string(default));
        Ok(())
    }
}

/// The board's name will do for its configuration's.
fn default<'a>(asked: Option<&str>, names: &'a [String]) -> Result<&'a str> {
    let Some(asked) = asked else { return Ok(&names[0]) };
    let full = format!("conf-{asked}");
    let names = || names.iter().map(String::as_str);
    names().find(|&name| name == asked || name == full).ok_or_else(|| {
        let hint = did_you_mean(asked, names()).or_else(|| did_you_mean(&full, names()));
        let hint = hint.unwrap_or_else(|| format!("there are {}", listed(names(), 8)));
        Error::usage(format!("--default: there is no configuration `{asked}`; {hint}"))
    })
}
