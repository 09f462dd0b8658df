//! The few facts about a DTB that the rules need, so that a thousand boards take little memory.

use std::ops::Range;
use std::path::Path;

use super::{cpus, Processor};
use crate::dtb::{self, ReadError};
use crate::tree::{big_endian, overlay, Node, NodeId, Tree};

pub(super) const INITRD_START: &str = "linux,initrd-start";
pub(super) const INITRD_END: &str = "linux,initrd-end";

#[derive(Debug, Default)]
pub struct Board {
    pub model: Option<String>,
    pub compatible: Vec<String>,
    pub is_overlay: bool,
    /// Each kind of core that it has; empty if that is not known.
    pub processors: Vec<Processor>,
    /// Sorted, with neighbouring banks joined.
    pub memory: Vec<Range<u64>>,
    pub reserved: Vec<(String, Range<u64>)>,
    pub has_chosen: bool,
    pub command_line: String,
    pub has_stdout_path: bool,
    /// Where `/chosen` says that the initramfs is.
    pub initramfs: Option<Range<u64>>,
}

impl Board {
    pub fn read(bytes: &[u8]) -> Result<Self, ReadError> {
        // Few boards hold this word at all, so few are read in full.
        if memchr::memmem::find(bytes, b"__overlay__").is_some() {
            return dtb::parse(bytes, Path::new("")).map(|tree| Self::of(&tree));
        }
        let keep = |name: &[u8]| {
            [&b"memory"[..], b"reserved-memory", b"chosen", b"cpus"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        dtb::parse_root(bytes, keep).map(|tree| Self::of(&tree))
    }

    pub fn of(tree: &Tree) -> Self {
        let (root, chosen) = (tree.root(), chosen(tree).map(|node| &tree[node]));
        let address = |name| chosen?.value(name)?.as_number();
        let initramfs =
            address(INITRD_START).zip(address(INITRD_END)).map(|(start, end)| start..end);
        Self {
            model: root.value("model").map(|model| model.to_text().into()),
            compatible: root.strings("compatible").map(String::from).collect(),
            is_overlay: overlay::is_overlay(tree),
            processors: cpus::processors(tree),
            memory: memory(tree),
            reserved: reserved(tree),
            has_chosen: chosen.is_some(),
            command_line: chosen
                .and_then(|node| node.string("bootargs"))
                .unwrap_or_default()
                .into(),
            has_stdout_path: chosen
                .is_some_and(|node| node.has("stdout-path") || node.has("linux,stdout-path")),
            initramfs: initramfs.filter(|range| !range.is_empty()),
        }
    }
}

pub fn chosen(tree: &Tree) -> Option<NodeId> {
    tree.child(NodeId::ROOT, "chosen").or_else(|| tree.child(NodeId::ROOT, "chosen@0"))
}

/// The RAM that Linux will find.
fn memory(tree: &Tree) -> Vec<Range<u64>> {
    let banks = entries(tree).map(|(address, size)| address..address.saturating_add(size));
    joined_banks(banks.filter(|bank| !bank.is_empty()).collect())
}

/// In order, with those that touch or overlap made one.
pub fn joined_banks(mut banks: Vec<Range<u64>>) -> Vec<Range<u64>> {
    banks.sort_by_key(|bank| bank.start);
    banks.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    banks
}

fn reserved(tree: &Tree) -> Vec<(String, Range<u64>)> {
    let mut reserved = Vec::new();
    for entry in &tree.reservations {
        reserved
            .push(("/memreserve/".into(), entry.address..entry.address.saturating_add(entry.size)));
    }
    let children =
        |parent: &Node| parent.children().iter().map(|&child| &tree[child]).collect::<Vec<_>>();
    for parent in
        children(tree.root()).into_iter().filter(|node| node.base_name() == "reserved-memory")
    {
        // Linux may use a `reusable` region for anything until a driver claims it.
        for node in
            children(parent).into_iter().filter(|node| node.is_enabled() && !node.has("reusable"))
        {
            reserved.extend(
                ranges(node, parent).into_iter().map(|range| (node.name.to_string(), range)),
            );
        }
    }
    reserved
}

/// The ranges in `reg` that are not empty.
fn ranges(node: &Node, parent: &Node) -> Vec<Range<u64>> {
    let counts =
        (parent.cell("#address-cells").unwrap_or(2), parent.cell("#size-cells").unwrap_or(1));
    node.value("reg").map(|reg| reg.as_ranges(counts)).unwrap_or_default()
}

pub(super) fn cells(tree: &Tree) -> (u32, u32) {
    let count = |name| tree.root().cell(name).unwrap_or(1).min(4);
    (count("#address-cells"), count("#size-cells"))
}

pub fn memory_nodes(tree: &Tree) -> impl Iterator<Item = NodeId> + '_ {
    tree.root().children().iter().copied().filter(|&node| {
        tree[node].string("device_type") == Some("memory") || tree[node].base_name() == "memory"
    })
}

/// The address and size of each entry of each memory node that is on.
pub(super) fn entries(tree: &Tree) -> impl Iterator<Item = (u64, u64)> + '_ {
    let (address_cells, size_cells) = cells(tree);
    memory_nodes(tree)
        .filter(|&node| tree[node].is_enabled())
        .filter_map(|node| tree[node].value("linux,usable-memory").or(tree[node].value("reg")))
        .flat_map(move |reg| {
            reg.bytes().chunks_exact(4 * (address_cells + size_cells).max(1) as usize)
        })
        .map(move |entry| entry.split_at(4 * address_cells as usize))
        .map(move |(address, size)| (big_endian(address), big_endian(size)))
}
