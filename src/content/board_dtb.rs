//! A board's DTB as an input, and the changes that a loader would have made to it.

use std::path::Path;

use super::board::{cells, chosen, entries, memory_nodes, INITRD_END, INITRD_START};
use super::Arch;
use crate::diagnostic::{size, Advice, Error, Finding, Report, Result, Rule};
use crate::dtb::{self, Header, WriteOptions};
use crate::payload::compress::{unpack_whole, Container};
use crate::payload::Payload;
use crate::tree::{overlay, NodeId, Tree, Value};

/// A DTB's bytes, unpacked if they are compressed.
pub fn unpack_dtb(stored: &Payload, path: &Path) -> Result<Vec<u8>> {
    if stored.len() > dtb::MAX_IN_MEMORY {
        let message =
            format!("the DTB in {} is larger than {}", path.display(), size(dtb::MAX_IN_MEMORY));
        return Err(Error::new(Rule::Limit, path, message));
    }
    match Container::of(stored)? {
        Some(container) => unpack_whole(stored, container, dtb::MAX_IN_MEMORY, path)?.to_vec(),
        None => stored.to_vec(),
    }
}

/// A range of RAM as the user gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bank {
    pub address: Option<u64>,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct BoardDtb {
    tree: Tree,
    /// The blob that it was read from, for as long as nothing has changed.
    original: Option<Vec<u8>>,
}

impl BoardDtb {
    pub fn read(mut bytes: Vec<u8>, path: &Path) -> Result<Self> {
        let tree = dtb::parse(&bytes, path).map_err(|error| error.about(path, Rule::BadDtb))?;
        bytes.truncate(Header::parse(&bytes).map_or(0, |header| header.total_size as usize));
        Ok(Self { tree, original: Some(bytes) })
    }

    pub fn new(tree: Tree) -> Self {
        Self { tree, original: None }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    fn tree_mut(&mut self) -> &mut Tree {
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

    /// A whole tree given as an overlay would change nothing, so that is reported.
    pub fn apply(&mut self, additions: &[Self], report: &mut Report) -> Result<()> {
        if additions.is_empty() {
            return Ok(());
        }
        let mut overlaid = overlay::Overlaid::new(self.tree_mut());
        for addition in additions.iter().map(Self::tree) {
            if overlay::is_overlay(addition) {
                overlaid.apply(addition)?;
                continue;
            }
            let file = addition.file();
            let message = format!("{} is a whole device tree, not an overlay", file.display());
            report.add(Finding::new(Rule::NotAnOverlay, message).in_file(file).certain(true));
        }
        Ok(())
    }

    /// Points `/chosen` at an initramfs of this length, in a file that is loaded at `load`. It goes
    /// at the offset that `place` gives for the DTB's length. Gives the DTB and that offset.
    pub fn with_initramfs(
        &mut self,
        load: u64,
        length: u64,
        place: impl Fn(u64) -> u64,
    ) -> Result<(Vec<u8>, u64)> {
        let cells = if load < 1 << 32 { 1 } else { 2 };
        let mut set = |start: u64| {
            let Some(end) = start.checked_add(length).filter(|&end| cells == 2 || end < 1 << 32)
            else {
                let problem =
                    format!("loaded at {load:#x}, the initramfs would end past the last address");
                return Err(Error::unmet(problem, &[]));
            };
            self.set_chosen(INITRD_START, Value::number(start, cells));
            self.set_chosen(INITRD_END, Value::number(end, cells));
            self.to_bytes()
        };
        // The DTB's length does not depend on the values.
        let offset = place(set(load)?.len() as u64);
        Ok((set(load.saturating_add(offset))?, offset))
    }

    /// Makes `banks` all the memory there is. A bank with no address begins where the DTB's did.
    pub fn set_memory(&mut self, banks: &[Bank], arch: Arch) -> Result<()> {
        let tree = self.tree_mut();
        let nodes: Vec<NodeId> = memory_nodes(tree).collect();
        let stated = entries(tree)
            .next()
            .map(|(address, _)| address)
            .or_else(|| u64::from_str_radix(tree[*nodes.first()?].unit_address()?, 16).ok());
        // ePAPR puts the boot memory at 0.
        let start = stated.or((arch == Arch::Powerpc).then_some(0));
        let reg = encode_banks(banks, start, cells(tree))?;
        let first = banks.first().and_then(|bank| bank.address).or(start);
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

/// The value of `reg`. A bank with no address follows the one before, or begins at `next`.
fn encode_banks(banks: &[Bank], mut next: Option<u64>, cells: (u32, u32)) -> Result<Vec<u8>> {
    let mut reg = Vec::new();
    for bank in banks {
        let address = bank.address.or(next).ok_or_else(|| {
            Error::unmet("the DTB does not say where memory begins", &[Advice::GiveMemory])
        })?;
        for (number, count) in [(address, cells.0), (bank.size, cells.1)] {
            if count == 0 || count == 1 && number > u32::MAX.into() {
                let problem = format!(
                    "the memory's {number:#x} does not fit the cells that the DTB's root gives it"
                );
                return Err(Error::unmet(problem, &[]));
            }
            reg.extend_from_slice(Value::number(number, count).bytes());
        }
        next = address.checked_add(bank.size);
    }
    Ok(reg)
}
