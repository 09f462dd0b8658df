//! Puts changed payloads in the place of the old ones, behind a built image's tree.
//!
//! Gaps, order and any trailer stay. What follows a change moves only in steps that keep it aligned.
//! A new image's data goes behind that of the image before it.

use std::collections::{BTreeMap, HashMap};

use super::arrangement::{boundary, largest_boundary, TOKEN};
use super::{Built, Fit, Image};
use crate::payload::Payload;
use crate::tree::{NodeId, Tree};

/// A stretch of the old file, by its start and size.
type Slot = (u64, u64);

#[derive(Default)]
pub(super) struct Spliced {
    /// All that follows the tree.
    pub tail: Payload,
    /// Each image that lies there, with its offset in `tail` and its data.
    pub placed: Vec<(NodeId, u64, Payload)>,
}

/// `base` is where the old file's data begins, and `unit` what each payload was padded to.
pub(super) fn splice(built: &Built, tree: &Tree, base: u64, unit: Option<u64>) -> Spliced {
    let unit = unit.unwrap_or(TOKEN);
    let step = unit.max(largest_boundary(tree));
    let slots = tenants(built, &Fit::new(tree));
    let next_starts = slots.keys().skip(1).map(|slot| slot.0).chain([built.file.len()]);
    let (mut spliced, mut copied) = (Spliced::default(), base);
    for ((&(start, size), images), next) in slots.iter().zip(next_starts) {
        spliced.tail.append(built.file.slice(copied, start.saturating_sub(copied)));
        copied = copied.max(start);
        let (old, begin) = (built.file.slice(start, size), spliced.tail.len());
        let is_old = |image: &Image| image.data().is_some_and(|data| data.is_clone_of(&old));
        if !images.is_empty() && images.iter().all(is_old) {
            spliced.placed.extend(images.iter().map(|image| (image.id, begin, old.clone())));
            continue;
        }
        spliced.add(images, base, unit);
        let end = (base + (start + size - base).next_multiple_of(unit)).min(next).max(copied);
        let written = spliced.tail.len() - begin;
        spliced.tail.append(Payload::zeros((end - copied).wrapping_sub(written) % step));
        copied = end;
    }
    spliced.tail.append(built.file.slice(copied, u64::MAX));
    spliced
}

/// The images that go in each slot now.
fn tenants<'a>(built: &Built, fit: &Fit<'a>) -> BTreeMap<Slot, Vec<Image<'a>>> {
    let old: HashMap<NodeId, Slot> =
        built.external.iter().map(|it| (it.image, (it.start, it.size))).collect();
    let mut slots: BTreeMap<Slot, Vec<Image>> =
        old.values().map(|&slot| (slot, Vec::new())).collect();
    let mut last = slots.keys().next().copied();
    for &image in fit.images.iter().filter(|image| image.data().is_some()) {
        let is_new = image.id.index() >= built.tree.node_count();
        let own = old.get(&image.id).copied();
        last = own.or(last);
        if let (Some(slot), true) = (last, own.is_some() || is_new) {
            slots.entry(slot).or_default().push(image);
        }
    }
    slots
}

impl Spliced {
    /// Images that share their data go on sharing it.
    fn add(&mut self, images: &[Image], base: u64, unit: u64) {
        let first = self.placed.len();
        for image in images {
            let data = image.data().unwrap_or_default();
            let twin = self.placed[first..].iter().find(|(.., other)| other.is_clone_of(&data));
            let offset = twin.map(|&(_, offset, _)| offset).unwrap_or_else(|| {
                if self.placed.len() > first {
                    self.tail.pad_to_multiple(unit);
                }
                let end = base + self.tail.len();
                self.tail.append(Payload::zeros(end.next_multiple_of(boundary(image)) - end));
                self.tail.append(data.clone());
                self.tail.len() - data.len()
            });
            self.placed.push((image.id, offset, data));
        }
    }
}
