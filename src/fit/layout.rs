//! Gives every payload its place in the file, before any is read.

use std::collections::HashMap;

use super::format::{DATA, DATA_OFFSET, DATA_POSITION, DATA_SIZE};
use super::hashes::needed;
use super::{Built, Fit};
use crate::diagnostic::{rule, size, Error, Finding, Result};
use crate::dtb::{Encoder, WriteOptions, MAX_SIZE};
use crate::payload::digest::Algorithm;
use crate::payload::transfer::Job;
use crate::payload::Payload;
use crate::tree::{NodeId, Property, Tree, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Payloads follow the tree. Either of the next two implies it.
    pub external: bool,
    /// The unit that the tree and each payload are padded to: a power of two.
    pub alignment: Option<u64>,
    /// Where the first payload lies in the file.
    pub position: Option<u64>,
    /// Free bytes at the end of the tree.
    pub padding: u32,
}

/// A laid-out image. From here on its tree's values may change, but not their lengths.
pub struct Arrangement {
    pub encoder: Encoder,
    pub length: u64,
    pub(super) options: WriteOptions,
    pub(super) jobs: Vec<(NodeId, Job)>,
}

impl Layout {
    pub fn is_external(&self) -> bool {
        self.external || self.alignment.is_some() || self.position.is_some()
    }

    pub fn arrange(&self, tree: &mut Tree) -> Result<Arrangement> {
        let unit = self.alignment.unwrap_or(4);
        if !unit.is_power_of_two()
            || unit > MAX_SIZE
            || self.position.is_some_and(|position| position > MAX_SIZE)
        {
            return Err(Error::usage("the alignment must be a power of two, and both it and the position must be below 2 GiB"));
        }
        let unit = unit.max(4);
        let mut algorithms = algorithms(tree);
        let mut outside = Vec::new();
        let mut end = 0;
        if self.is_external() {
            let images: Vec<_> = Fit::new(tree)
                .images
                .iter()
                .filter_map(|image| Some((image.id, image.data()?)))
                .collect();
            for (image, data) in images {
                attach_location(
                    tree,
                    image,
                    self.position.is_some(),
                    self.position.unwrap_or(0) + end,
                );
                outside.push((image, end, data.clone()));
                end += data.len().next_multiple_of(unit);
            }
        }
        let alignment = if self.is_external() { unit as u32 } else { 0 };
        let mut arrangement = Arrangement::of_tree(
            tree,
            WriteOptions { padding: self.padding, alignment, ..WriteOptions::default() },
            &mut algorithms,
        )?;
        let base = arrangement.extend(tree, self.position, end)?;
        for (image, offset, payload) in outside {
            let algorithms = algorithms.remove(&image).unwrap_or_default();
            arrangement
                .jobs
                .push((image, Job { payload, offset: Some(base + offset), algorithms }));
        }
        Ok(arrangement)
    }
}

impl Built {
    /// Lays out a changed copy of this image's tree, keeping all that follows the tree as it is.
    pub fn rearrange(&self, tree: &mut Tree) -> Result<Arrangement> {
        let layout = self.layout();
        let resized = self
            .external
            .iter()
            .any(|old| tree[old.image].value(DATA).map(Value::len) != Some(old.size));
        if resized || self.external.iter().any(|old| old.fixed != layout.position.is_some()) {
            return layout.arrange(tree);
        }
        let mut algorithms = algorithms(tree);
        for old in &self.external {
            attach_location(
                tree,
                old.image,
                old.fixed,
                if old.fixed { old.start } else { old.start - self.tree_end() },
            );
        }
        let tree_end =
            if layout.external { self.tree_end() } else { self.header.total_size.into() };
        let tail = self.file.slice(layout.position.unwrap_or(tree_end), u64::MAX);
        let alignment = layout.alignment.unwrap_or(if layout.external { 4 } else { 0 }) as u32;
        // Free space in the old tree is used first, so that the payloads stay where they were.
        let options = WriteOptions {
            minimum_size: self.header.total_size,
            alignment,
            ..WriteOptions::default()
        };
        let mut arrangement = Arrangement::of_tree(tree, options, &mut algorithms)?;
        let base = arrangement.extend(tree, layout.position, tail.len())?;
        arrangement.jobs.push((
            NodeId::ROOT,
            Job { payload: tail, offset: Some(base), algorithms: Vec::new() },
        ));
        for old in &self.external {
            let algorithms = algorithms.remove(&old.image).unwrap_or_default();
            arrangement.jobs.push((
                old.image,
                Job { payload: self.file.slice(old.start, old.size), offset: None, algorithms },
            ));
        }
        Ok(arrangement)
    }
}

impl Arrangement {
    /// The tree, with the payloads that are inside it.
    fn of_tree(
        tree: &mut Tree,
        options: WriteOptions,
        algorithms: &mut HashMap<NodeId, Vec<Algorithm>>,
    ) -> Result<Self> {
        for &image in algorithms.keys() {
            if let Some(data) =
                tree[image].value(DATA).filter(|data| !data.is_on_disk()).map(Value::to_payload)
            {
                tree[image].set(DATA, data);
            }
        }
        let encoder = Encoder::new(tree);
        let blob = encoder.encode(tree, &options)?;
        let jobs = blob.holes.into_iter().map(|hole| {
            let is_data = tree[hole.node].properties[hole.property].name == DATA;
            let algorithms =
                is_data.then(|| algorithms.remove(&hole.node)).flatten().unwrap_or_default();
            (hole.node, Job { payload: hole.payload, offset: Some(hole.offset), algorithms })
        });
        Ok(Self { encoder, length: blob.length, options, jobs: jobs.collect() })
    }

    /// Adds room after the tree, and returns where it starts.
    fn extend(&mut self, tree: &Tree, position: Option<u64>, length: u64) -> Result<u64> {
        let base = position.unwrap_or(self.length);
        if base < self.length {
            let message = format!(
                "the data's position, {base:#x}, lies inside the tree, which takes {:#x} bytes",
                self.length
            );
            let help =
                format!("use a position of {:#x} or more", self.length.next_multiple_of(0x1000));
            return Err(Finding::new(&rule::LIMIT, message).in_file(tree.file()).help(help).into());
        }
        self.length = base + length;
        if self.length > MAX_SIZE {
            let message = format!(
                "the image would be {}, and U-Boot cannot address 2 GiB or more",
                size(self.length)
            );
            return Err(Error::new(&rule::LIMIT, &tree.file(), message));
        }
        Ok(base)
    }
}

fn algorithms(tree: &Tree) -> HashMap<NodeId, Vec<Algorithm>> {
    Fit::new(tree).images.iter().map(|&image| (image.id, needed(image, tree))).collect()
}

/// Replaces `data` with the properties that say where it is.
fn attach_location(tree: &mut Tree, image: NodeId, fixed: bool, offset: u64) {
    let size = tree[image].value(DATA).map_or(0, Value::len);
    let place = if fixed { DATA_POSITION } else { DATA_OFFSET };
    replace_location(
        tree,
        image,
        vec![(DATA_SIZE, Value::cell(size as u32)), (place, Value::cell(offset as u32))],
    );
}

/// The reverse of `attach_location`.
pub(super) fn detach_location(tree: &mut Tree, image: NodeId, data: Payload) {
    replace_location(tree, image, vec![(DATA, data.into())]);
}

/// Signatures cover NOPs but not these properties, so NOPs in front of one move to the next token.
fn replace_location(tree: &mut Tree, image: NodeId, values: Vec<(&str, Value)>) {
    let (mut nops, mut values) = (0, Some(values));
    for mut property in std::mem::take(&mut tree[image].properties) {
        if [DATA, DATA_SIZE, DATA_OFFSET, DATA_POSITION].contains(&property.name.as_str()) {
            nops += property.stored.map_or(0, |stored| stored.nops_before);
            let new = values
                .take()
                .into_iter()
                .flatten()
                .map(|(name, value)| Property::new(name, value, property.origin));
            tree[image].properties.extend(new);
        } else {
            if let Some(stored) = &mut property.stored {
                stored.nops_before += std::mem::take(&mut nops);
            }
            tree[image].properties.push(property);
        }
    }
    if nops > 0 {
        match tree[image].children().first() {
            Some(&child) => tree[child].stored.get_or_insert_with(Box::default).nops_before += nops,
            None => tree[image].stored.get_or_insert_with(Box::default).nops_at_end += nops,
        }
    }
}
