//! Every payload's place in the file, which is known before any is read.
//!
//! Three kinds of payload are used where they lie, so those are aligned in the file: a DTB, a RISC-V
//! kernel that has no address, and a verified root. After the tree that takes padding. Inside the
//! tree, `data` changes places with the image's other properties, and a gap after the header does the
//! rest. No signature covers either, so a payload can be aligned again without breaking one. NOP
//! tokens are the last resort, since `fdtget -l` and some small parsers stop at one.

use std::collections::HashMap;

use super::format::DATA;
use super::hashes::needed;
use super::{verity, Fit, Image, Placement};
use crate::content::kernel::{self, HUGE_PAGE};
use crate::content::{Arch, ImageType, Os};
use crate::diagnostic::{size, Error, Finding, Result, Rule};
use crate::dtb::{self, Encoder, Hole, WriteOptions, MAX_SIZE};
use crate::payload::digest::Algorithm;
use crate::payload::transfer::Transfer;
use crate::tree::{Node, NodeId, Property, Tree, Value};

/// A tree's tokens, and so the payloads in it, lie on multiples of this.
pub(super) const TOKEN: u64 = 4;
/// The gap after a tree's header grows by empty memory reservations.
const RESERVATION: u64 = 16;
/// A token, a length and a name's offset.
const PROPERTY_HEAD: u64 = 12;

/// A laid-out image. From here on its tree's values may change, but not their lengths.
pub struct Arrangement {
    pub encoder: Encoder,
    pub length: u64,
    pub(super) tree_size: u64,
    /// Where each image's data will lie.
    pub(super) offsets: HashMap<NodeId, u64>,
    pub(super) options: WriteOptions,
    pub(super) transfers: Vec<(NodeId, Transfer)>,
}

impl Arrangement {
    pub fn placement(&self) -> Placement {
        Placement { size: self.length, tree_size: self.tree_size, offsets: self.offsets.clone() }
    }

    /// The tree, with the payloads that are inside it. One that is still at its offset in
    /// `former` stays there.
    pub(super) fn of_tree(
        tree: &mut Tree,
        mut options: WriteOptions,
        algorithms: &mut HashMap<NodeId, Vec<Algorithm>>,
        former: &HashMap<NodeId, u64>,
    ) -> Result<Self> {
        for &image in algorithms.keys() {
            if let Some(data) =
                tree[image].value(DATA).filter(|data| !data.is_on_disk()).map(Value::to_payload)
            {
                tree[image].set(DATA, data);
            }
        }
        let mut encoder = Encoder::new(tree);
        let mut blob = encoder.encode(tree, &options)?;
        if align_inside(tree, &blob.holes, former, &mut options) {
            encoder = Encoder::new(tree);
            blob = encoder.encode(tree, &options)?;
        }
        let offsets = blob.holes.iter().map(|hole| (hole.node, hole.offset)).collect();
        let transfers = blob.holes.into_iter().map(|hole| {
            let is_data = tree[hole.node].properties[hole.property].name == DATA;
            let algorithms =
                is_data.then(|| algorithms.remove(&hole.node)).flatten().unwrap_or_default();
            (hole.node, Transfer { payload: hole.payload, offset: Some(hole.offset), algorithms })
        });
        Ok(Self {
            offsets,
            tree_size: blob.length,
            encoder,
            length: blob.length,
            options,
            transfers: transfers.collect(),
        })
    }

    /// Adds room after the tree, and returns where it starts.
    pub(super) fn extend(
        &mut self,
        tree: &Tree,
        position: Option<u64>,
        length: u64,
    ) -> Result<u64> {
        let base = position.unwrap_or(self.length);
        if base < self.length {
            let message = format!(
                "the data's position, {base:#x}, lies inside the tree, which takes {:#x} bytes",
                self.length
            );
            let help =
                format!("use a position of {:#x} or more", self.length.next_multiple_of(0x1000));
            return Err(Finding::new(Rule::Limit, message).in_file(tree.file()).help(help).into());
        }
        self.length = base + length;
        if self.length > MAX_SIZE {
            let message = format!(
                "the image would be {}, and U-Boot cannot address 2 GiB or more",
                size(self.length)
            );
            return Err(Error::new(Rule::Limit, &tree.file(), message));
        }
        Ok(base)
    }
}

/// Moves each payload in the tree onto its boundary. Says whether that changed anything.
fn align_inside(
    tree: &mut Tree,
    holes: &[Hole],
    former: &HashMap<NodeId, u64>,
    options: &mut WriteOptions,
) -> bool {
    let boundaries: HashMap<NodeId, u64> =
        Fit::new(tree).images.iter().map(|image| (image.id, boundary(image))).collect();
    let (mut shift, mut changed) = (0, false);
    for hole in holes {
        let boundary = boundaries.get(&hole.node).copied().unwrap_or(TOKEN);
        let mut offset = hole.offset.wrapping_add_signed(shift);
        if offset % boundary == 0 || former.get(&hole.node) == Some(&offset) {
            continue;
        }
        changed = true;
        let (image, step) = (&mut tree[hole.node], boundary.min(RESERVATION));
        if let Some(moved) = move_data(image, hole.property, offset, step) {
            offset = moved;
        } else {
            let growth = add_nops(image, offset, step);
            (shift, offset) = (shift + growth, offset.wrapping_add_signed(growth));
        }
        // There is one gap, so only one kernel can have it.
        if options.spare_reservations == 0 {
            let gap = offset.next_multiple_of(boundary) - offset;
            options.spare_reservations = (gap / RESERVATION) as u32;
        }
    }
    changed
}

/// Moves the property at `index` to the nearest place where its value lies on a multiple of `step`,
/// and gives that offset.
fn move_data(image: &mut Node, index: usize, offset: u64, step: u64) -> Option<u64> {
    let properties = &mut image.properties;
    // A signature covers where NOPs stand.
    if properties.iter().filter_map(|it| it.stored.as_ref()).any(|it| it.nops_before > 0) {
        return None;
    }
    let length = |it: &Property| PROPERTY_HEAD + it.value.len().next_multiple_of(TOKEN);
    let (mut later, mut earlier) = (offset, offset);
    let down = (index + 1..properties.len()).map(|place| {
        later += length(&properties[place]);
        (place, later)
    });
    let up = (0..index).rev().map(|place| {
        earlier -= length(&properties[place]);
        (place, earlier)
    });
    let (place, offset) =
        [(index, offset)].into_iter().chain(down).chain(up).find(|it| it.1 % step == 0)?;
    let data = properties.remove(index);
    properties.insert(place, data);
    Some(offset)
}

/// Gives how many bytes that adds, or takes away.
fn add_nops(image: &mut Node, offset: u64, step: u64) -> i64 {
    let nops = &mut image.stored.get_or_insert_with(Box::default).nops_before;
    let before = u64::from(*nops) * TOKEN;
    let after = (before + offset.next_multiple_of(step) - offset) % step;
    *nops = (after / TOKEN) as u32;
    after as i64 - before as i64
}

pub(super) fn algorithms(tree: &Tree) -> HashMap<NodeId, Vec<Algorithm>> {
    Fit::new(tree).images.iter().map(|&image| (image.id, needed(image))).collect()
}

/// What an image's offset in the file must be a multiple of.
pub(super) fn boundary(image: &Image) -> u64 {
    let is_plain_linux = image.os() == Some(Os::Linux) && image.packing().is_none();
    match (image.kind(), image.arch()) {
        _ if image.verity_node().is_some() => verity::PAGE,
        (Some(ImageType::FlatDt), _) => dtb::ALIGNMENT,
        // No release moves it, and off this boundary Linux stops before it prints.
        (Some(ImageType::KernelNoload), Some(Arch::Riscv)) if is_plain_linux => huge_page(image),
        _ => TOKEN,
    }
}

/// A file that cannot be read is reported when it is copied.
fn huge_page(image: &Image) -> u64 {
    let head = image.data().and_then(|data| data.read(0, kernel::HEAD).ok());
    head.and_then(|head| kernel::identify(&head)).map_or(HUGE_PAGE, |header| header.huge_page())
}

pub(super) fn largest_boundary(tree: &Tree) -> u64 {
    Fit::new(tree).images.iter().map(boundary).fold(TOKEN, u64::max)
}
