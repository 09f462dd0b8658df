//! The few facts about a DTB that the rules need, so that a thousand boards take little memory.

use std::ops::Range;
use std::path::Path;

use crate::diagnostic::Result;
use crate::dtb;
use crate::tree::{overlay, Node, NodeId, Tree};

#[derive(Debug, Default)]
pub struct Board {
    pub model: Option<String>,
    pub compatible: Vec<String>,
    pub is_overlay: bool,
    /// Sorted, with neighbouring banks joined.
    pub memory: Vec<Range<u64>>,
    pub reserved: Vec<(String, Range<u64>)>,
}

impl Board {
    pub fn read(bytes: &[u8], name: &Path) -> Result<Self> {
        let tree = dtb::read_root(bytes, name, |child| {
            child.starts_with(b"memory") || child.starts_with(b"reserved-memory")
        })?;
        // Few boards hold this word at all, so few are read in full.
        let is_overlay = memchr::memmem::find(bytes, b"__overlay__").is_some()
            && overlay::is_overlay(&dtb::read(bytes, name)?);
        Ok(Self { is_overlay, ..Self::of(&tree) })
    }

    pub fn of(tree: &Tree) -> Self {
        let root = tree.root();
        let children = |parent: NodeId| tree[parent].children().iter().copied();
        let enabled =
            |&node: &NodeId| matches!(tree[node].string("status"), None | Some("okay" | "ok"));
        let mut banks = crate::append::board::memory(tree);
        banks.sort_by_key(|bank| bank.start);
        let mut memory: Vec<Range<u64>> = Vec::new();
        for bank in banks {
            match memory.last_mut() {
                Some(last) if bank.start <= last.end => last.end = last.end.max(bank.end),
                _ => memory.push(bank),
            }
        }
        let header = tree.reservations.iter().map(|entry| {
            ("/memreserve/".to_string(), entry.address..entry.address.saturating_add(entry.size))
        });
        let mut reserved: Vec<_> = header.collect();
        for parent in
            children(NodeId::ROOT).filter(|&node| tree[node].base_name() == "reserved-memory")
        {
            // Linux may use a `reusable` region for anything until a driver claims it.
            for node in children(parent).filter(enabled).filter(|&node| !tree[node].has("reusable"))
            {
                reserved.extend(
                    ranges(&tree[node], &tree[parent])
                        .into_iter()
                        .map(|range| (tree[node].name.to_string(), range)),
                );
            }
        }
        Self {
            model: root.value("model").map(|model| model.to_text().into()),
            compatible: root.strings("compatible").map(String::from).collect(),
            is_overlay: false,
            memory,
            reserved,
        }
    }
}

/// The ranges in `reg` that are not empty.
fn ranges(node: &Node, parent: &Node) -> Vec<Range<u64>> {
    let (address_cells, size_cells) =
        (parent.cell("#address-cells").unwrap_or(2), parent.cell("#size-cells").unwrap_or(1));
    let (Some(reg), 1..=2, 1..=2) = (node.value("reg"), address_cells, size_cells) else {
        return Vec::new();
    };
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let entries = reg
        .bytes()
        .chunks_exact(4 * (address_cells + size_cells) as usize)
        .map(|entry| entry.split_at(4 * address_cells as usize));
    entries
        .map(|(address, size)| number(address)..number(address).saturating_add(number(size)))
        .filter(|range| !range.is_empty())
        .collect()
}
