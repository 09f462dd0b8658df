//! Lays an image out anew, with its payloads inside the tree or after it.

use std::collections::HashMap;

use super::arrangement::{algorithms, boundary, largest_boundary, Arrangement, TOKEN};
use super::location::attach_location;
use super::{hashes, sharing, verity, Fit, Placement};
use crate::content::ImageType;
use crate::diagnostic::{Error, Result};
use crate::dtb::{self, Encoder, WriteOptions, MAX_SIZE};
use crate::payload::transfer::Transfer;
use crate::payload::Payload;
use crate::tree::{NodeId, Tree};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Payloads follow the tree. Either of the next two implies it.
    pub external: bool,
    /// The unit that the tree and each payload are padded to: a power of two.
    pub alignment: Option<u64>,
    /// Where the first payload lies in the file.
    pub position: Option<u64>,
}

impl Layout {
    pub fn is_external(&self) -> bool {
        self.external || self.alignment.is_some() || self.position.is_some()
    }

    /// Where a source's payloads would lie in a build with no options.
    pub fn place(source: &Tree) -> Result<Placement> {
        let mut tree = source.clone();
        hashes::reserve(&mut tree);
        // A hash tree leaves the build no choice.
        let external = !verity::nodes(&Fit::new(source)).is_empty();
        Ok(Self { external, ..Self::default() }.arrange(&mut tree)?.placement())
    }

    pub fn arrange(&self, tree: &mut Tree) -> Result<Arrangement> {
        let unit = self.alignment.unwrap_or(4);
        if !unit.is_power_of_two()
            || unit > MAX_SIZE
            || self.position.is_some_and(|position| position > MAX_SIZE)
        {
            return Err(Error::unmet("the alignment must be a power of two, and both it and the position must be below 2 GiB", &[]));
        }
        let unit = unit.max(TOKEN);
        let mut algorithms = algorithms(tree);
        let mut options = WriteOptions::default();
        let (mut outside, mut length) = (Vec::new(), 0);
        if self.is_external() {
            options.alignment = unit.max(largest_boundary(tree).min(dtb::ALIGNMENT)) as u32;
            (outside, length) = self.move_outside(tree, &options, unit)?;
        }
        let mut arrangement =
            Arrangement::of_tree(tree, options, &mut algorithms, &HashMap::new())?;
        let base = arrangement.extend(tree, self.position, length)?;
        for ExternalData { image, offset, payload, is_shared } in outside {
            arrangement.offsets.insert(image, base + offset);
            let algorithms = algorithms.remove(&image).unwrap_or_default();
            let offset = if is_shared { None } else { Some(base + offset) };
            arrangement.transfers.push((image, Transfer { payload, offset, algorithms }));
        }
        Ok(arrangement)
    }

    /// Takes the payloads out of the tree and places them after it. Also gives the length of them all.
    fn move_outside(
        &self,
        tree: &mut Tree,
        options: &WriteOptions,
        unit: u64,
    ) -> Result<(Vec<ExternalData>, u64)> {
        let original = tree.clone();
        let fit = Fit::new(&original);
        let (is_fixed, owners) = (self.position.is_some(), sharing::owners(&fit)?);
        let attach_all = |tree: &mut Tree, outside: &[ExternalData]| {
            for ExternalData { image, offset, .. } in outside {
                attach_location(tree, *image, is_fixed, self.position.unwrap_or(0) + offset);
            }
        };
        // The tree's length does not depend on the offsets in it, and counts only for a large boundary.
        let mut start = self.position.unwrap_or(0);
        if !is_fixed && largest_boundary(tree) > dtb::ALIGNMENT {
            let mut trial = original.clone();
            attach_all(&mut trial, &place_outside(&fit, &owners, 0, unit).0);
            start = Encoder::new(&trial).encode(&trial, options)?.length;
        }
        let (outside, length) = place_outside(&fit, &owners, start, unit);
        attach_all(tree, &outside);
        Ok((outside, length))
    }
}

/// A payload that follows the tree.
struct ExternalData {
    image: NodeId,
    /// From where the data begins.
    offset: u64,
    payload: Payload,
    /// Another image has written it there.
    is_shared: bool,
}

/// Places the payloads one after another from `start`, and gives the length of them all. An image
/// that has an entry in `owners` lies where that one does.
fn place_outside(
    fit: &Fit,
    owners: &HashMap<NodeId, NodeId>,
    start: u64,
    unit: u64,
) -> (Vec<ExternalData>, u64) {
    let (mut placed, mut end, mut noload_end) = (Vec::new(), 0, None);
    let mut offsets = HashMap::new();
    for image in &fit.images {
        let Some(payload) = image.data() else { continue };
        let owner = owners.get(&image.id).copied().unwrap_or(image.id);
        let is_aligned = |offset: &&u64| (start + **offset) % boundary(image) == 0;
        if let Some(&offset) = offsets.get(&owner).filter(is_aligned) {
            placed.push(ExternalData { image: image.id, offset, payload, is_shared: true });
            continue;
        }
        let mut offset = end;
        // A zImage that runs in place would take a DTB at its very end for an appended one.
        if image.kind() == Some(ImageType::FlatDt) && noload_end == Some(offset) {
            offset += unit;
        }
        if boundary(image) > TOKEN {
            offset = (start + offset).next_multiple_of(boundary(image)) - start;
        }
        if image.kind() == Some(ImageType::KernelNoload) {
            noload_end = Some(offset + payload.len());
        }
        end = (offset + payload.len()).next_multiple_of(unit);
        offsets.insert(owner, offset);
        placed.push(ExternalData { image: image.id, offset, payload, is_shared: false });
    }
    (placed, end)
}
