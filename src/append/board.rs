//! The DTB that travels with a kernel, and the changes that a loader would have made to it.

use std::ops::Range;
use std::path::Path;

use crate::boot::Arch;
use crate::diagnostic::{Error, Result};
use crate::dtb::{self, Header, WriteOptions};
use crate::tree::{NodeId, Tree, Value};

const INITRD_START: &str = "linux,initrd-start";
const INITRD_END: &str = "linux,initrd-end";

/// A range of RAM as the user gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bank {
    pub address: Option<u64>,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct Board {
    tree: Tree,
    /// The blob that it was read from, for as long as nothing has changed.
    original: Option<Vec<u8>>,
}

impl Board {
    pub fn read(mut bytes: Vec<u8>, path: &Path) -> Result<Self> {
        let tree = dtb::read(&bytes, path)?;
        bytes.truncate(Header::parse(&bytes).map_or(0, |header| header.total_size as usize));
        Ok(Self { tree, original: Some(bytes) })
    }

    pub fn new(tree: Tree) -> Self {
        Self { tree, original: None }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn tree_mut(&mut self) -> &mut Tree {
        self.original = None;
        &mut self.tree
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.original.clone().map_or_else(|| dtb::write(&self.tree, &WriteOptions::default()), Ok)
    }

    fn set_chosen(&mut self, name: &str, value: Value) {
        let tree = self.tree_mut();
        let node = chosen(tree).unwrap_or_else(|| tree.child_or_add(NodeId::ROOT, "chosen"));
        tree[node].set(name, value);
    }

    pub fn set_command_line(&mut self, text: &str) {
        self.set_chosen("bootargs", Value::string(text));
    }

    /// Points `/chosen` at the initramfs, which goes at the offset that `place` gives for the
    /// DTB's length. Gives the DTB and that offset.
    pub(super) fn with_initramfs(
        &mut self,
        inside: super::Inside,
        place: impl Fn(u64) -> u64,
    ) -> Result<(Vec<u8>, u64)> {
        let mut set = |start: u64| {
            let cells = if inside.load < 1 << 32 { 1 } else { 2 };
            let end = start.checked_add(inside.initramfs.len());
            let end = end.filter(|&end| cells == 2 || end < 1 << 32).ok_or_else(|| {
                Error::usage(format!(
                    "loaded at {:#x}, the initramfs would end past the last address",
                    inside.load
                ))
            })?;
            self.set_chosen(INITRD_START, Value::number(start, cells));
            self.set_chosen(INITRD_END, Value::number(end, cells));
            self.to_bytes()
        };
        // The DTB's length does not depend on the values.
        let offset = place(set(inside.load)?.len() as u64);
        Ok((set(inside.load.saturating_add(offset))?, offset))
    }

    /// Makes `banks` all the memory there is. A bank with no address begins where the DTB's did.
    pub fn set_memory(&mut self, banks: &[Bank], arch: Arch) -> Result<()> {
        let tree = self.tree_mut();
        let (address_cells, size_cells) = cells(tree);
        let nodes: Vec<NodeId> = memory_nodes(tree).collect();
        let stated = entries(tree)
            .next()
            .map(|(address, _)| address)
            .or_else(|| u64::from_str_radix(tree[*nodes.first()?].unit_address()?, 16).ok());
        // ePAPR puts the boot memory at 0.
        let mut next = stated.or((arch == Arch::Powerpc).then_some(0));
        let (mut reg, mut first) = (Vec::new(), None);
        for bank in banks {
            let address = bank.address.or(next).ok_or_else(|| {
                Error::usage("the DTB does not say where memory begins; give --memory SIZE@ADDRESS")
            })?;
            for (number, count) in [(address, address_cells), (bank.size, size_cells)] {
                if count == 0 || count == 1 && number > u32::MAX.into() {
                    return Err(Error::usage(format!(
                        "--memory: {number:#x} does not fit the cells that the DTB's root gives it"
                    )));
                }
                reg.extend_from_slice(Value::number(number, count).bytes());
            }
            (first, next) = (first.or(Some(address)), address.checked_add(bank.size));
        }
        let name = format!("memory@{:x}", first.unwrap_or(0));
        let named = nodes.iter().copied().find(|&node| tree[node].name == name);
        let kept = named
            .or(nodes.first().copied())
            .unwrap_or_else(|| tree.child_or_add(NodeId::ROOT, &name));
        if tree[kept].unit_address().is_some() {
            tree[kept].name = name.into();
        }
        tree[kept].set("device_type", Value::string("memory"));
        tree[kept].set("reg", reg);
        tree[kept].remove("linux,usable-memory");
        tree[kept].remove("status");
        for node in nodes.into_iter().filter(|&node| node != kept) {
            tree[node].remove("device_type");
            tree[node].set("status", Value::string("disabled"));
        }
        Ok(())
    }
}

pub fn chosen(tree: &Tree) -> Option<NodeId> {
    tree.child(NodeId::ROOT, "chosen").or_else(|| tree.child(NodeId::ROOT, "chosen@0"))
}

pub fn command_line(tree: &Tree) -> Option<&str> {
    tree[chosen(tree)?].string("bootargs")
}

/// Where `/chosen` says that the initramfs is.
pub fn initramfs(tree: &Tree) -> Option<Range<u64>> {
    let address = |name| tree[chosen(tree)?].value(name)?.as_number();
    Some(address(INITRD_START)?..address(INITRD_END)?).filter(|range| !range.is_empty())
}

/// The RAM that Linux will find.
pub fn memory(tree: &Tree) -> Vec<Range<u64>> {
    let banks = entries(tree).map(|(address, size)| address..address.saturating_add(size));
    banks.filter(|bank| !bank.is_empty()).collect()
}

/// The architecture of the DTB's processor, for the two whose flat kernels have no header.
pub fn processor(tree: &Tree) -> Option<Arch> {
    const MIPS: [&str; 6] =
        ["mips,", "mti,", "img,mips", "brcm,bmips", "ingenic,xburst", "cavium,octeon"];
    tree[tree.find("/cpus")?].children().iter().find_map(|&cpu| {
        let mut names = tree[cpu].strings("compatible").chain([tree[cpu].name.as_str()]);
        names.find_map(|name| match name {
            _ if MIPS.iter().any(|start| name.starts_with(start)) => Some(Arch::Mips),
            _ => name.starts_with("PowerPC,").then_some(Arch::Powerpc),
        })
    })
}

fn cells(tree: &Tree) -> (u32, u32) {
    let count = |name| tree.root().cell(name).unwrap_or(1).min(4);
    (count("#address-cells"), count("#size-cells"))
}

fn memory_nodes(tree: &Tree) -> impl Iterator<Item = NodeId> + '_ {
    tree.root().children().iter().copied().filter(|&node| {
        tree[node].string("device_type") == Some("memory") || tree[node].base_name() == "memory"
    })
}

/// The address and size of each entry of each memory node that is on.
fn entries(tree: &Tree) -> impl Iterator<Item = (u64, u64)> + '_ {
    let (address_cells, size_cells) = cells(tree);
    let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    memory_nodes(tree)
        .filter(|&node| matches!(tree[node].string("status"), None | Some("okay" | "ok")))
        .filter_map(|node| tree[node].value("linux,usable-memory").or(tree[node].value("reg")))
        .flat_map(move |reg| {
            reg.bytes().chunks_exact(4 * (address_cells + size_cells).max(1) as usize)
        })
        .map(move |entry| entry.split_at(4 * address_cells as usize))
        .map(move |(address, size)| (number(address), number(size)))
}
