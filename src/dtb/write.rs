//! Flattens a tree, in dtc's layout.

use std::ops::Range;

use super::format::{
    padding, Header, BEGIN_NODE, END, END_NODE, HEADER_SIZE, MAX_IN_MEMORY, MAX_NAME, MAX_SIZE,
    NOP, OLDEST_COMPATIBLE, PROP, RESERVATION_SIZE, VERSION,
};
use super::strings::Strings;
use crate::diagnostic::{size, Error, Finding, Result, Rule};
use crate::payload::Payload;
use crate::tree::{Node, NodeId, Property, Stored, Tree};

#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Empty reservations to add (dtc's `-R`).
    pub spare_reservations: u32,
    /// Free bytes to add at the end (`-p`).
    pub padding: u32,
    /// The least total size (`-S`).
    pub minimum_size: u32,
    /// What the total size is a multiple of (`-a`); 0 for nothing.
    pub alignment: u32,
}

/// A whole DTB in memory.
pub fn write(tree: &Tree, options: &WriteOptions) -> Result<Vec<u8>> {
    let Blob { mut bytes, holes, length } = Encoder::new(tree).encode(tree, options)?;
    if length > MAX_IN_MEMORY {
        let message = format!(
            "the DTB would take {}, and mkfit reads none over {}",
            size(length),
            size(MAX_IN_MEMORY)
        );
        return Err(Error::new(Rule::Limit, &tree.file(), message));
    }
    for hole in holes.iter().rev() {
        bytes.splice(hole.place..hole.place, hole.payload.to_vec()?);
    }
    bytes.resize(length as usize, 0);
    Ok(bytes)
}

/// A flattened tree whose values on disk are still there.
pub struct Blob {
    bytes: Vec<u8>,
    pub holes: Vec<Hole>,
    /// The total size; what lies past the last run is zeros.
    pub length: u64,
}

/// The room for one value on disk.
pub struct Hole {
    pub node: NodeId,
    /// The property's index in its node.
    pub property: usize,
    pub offset: u64,
    pub payload: Payload,
    /// Where in `bytes` it is left out.
    place: usize,
}

impl Blob {
    /// The bytes between the holes, each run with its offset.
    pub fn runs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let starts = [(0, 0)]
            .into_iter()
            .chain(self.holes.iter().map(|hole| (hole.offset + hole.payload.len(), hole.place)));
        let ends = self.holes.iter().map(|hole| hole.place).chain([self.bytes.len()]);
        starts.zip(ends).map(|((offset, start), end)| (offset, &self.bytes[Range { start, end }]))
    }
}

/// Spells tokens. One that was read from an image is spelt as it was, so its signatures hold.
pub struct Encoder {
    strings: Strings,
    structure_size: usize,
    /// A node whose name, or one of whose properties' names, is past the limit.
    long_name: Option<NodeId>,
}

impl Encoder {
    /// Settles the strings block: values may change after this, but no property may be added.
    pub fn new(tree: &Tree) -> Self {
        let mut encoder =
            Self { strings: Strings::new(&tree.strings), structure_size: 0, long_name: None };
        for node in tree.walk() {
            encoder.structure_size += 12 + tree[node].name.len();
            let mut longest = tree[node].name.len();
            for property in &tree[node].properties {
                longest = longest.max(property.name.len());
                encoder.structure_size += 15 + property.value.bytes().len();
                if property.stored.is_none() {
                    encoder.strings.intern(&property.name);
                }
            }
            if longest > MAX_NAME {
                encoder.long_name.get_or_insert(node);
            }
        }
        encoder
    }

    pub fn strings(&self) -> &[u8] {
        self.strings.bytes()
    }

    pub fn name_offset(&self, property: &Property) -> u32 {
        property
            .stored
            .as_ref()
            .map_or_else(|| self.strings.offset(&property.name), |stored| stored.name_offset)
    }

    pub fn begin_node(node: &Node, out: &mut Vec<u8>) {
        out.extend_from_slice(&BEGIN_NODE.to_be_bytes());
        out.extend_from_slice(node.name.as_bytes());
        out.push(0);
        pad(&node.stored, node.name.len() as u64 + 1, out);
    }

    pub fn end_node(out: &mut Vec<u8>) {
        out.extend_from_slice(&END_NODE.to_be_bytes());
    }

    pub fn end(out: &mut Vec<u8>) {
        out.extend_from_slice(&END.to_be_bytes());
    }

    pub fn nops_before(stored: &Option<Box<Stored>>, out: &mut Vec<u8>) {
        nops(stored.as_ref().map_or(0, |stored| stored.nops_before), out);
    }

    pub fn nops_at_end(node: &Node, out: &mut Vec<u8>) {
        nops(node.stored.as_ref().map_or(0, |stored| stored.nops_at_end), out);
    }

    /// A property's token; `value` writes the value's bytes, or notes their place.
    pub fn property<T>(
        &self,
        property: &Property,
        out: &mut Vec<u8>,
        value: impl FnOnce(&mut Vec<u8>) -> T,
    ) -> T {
        for cell in [PROP, property.value.len() as u32, self.name_offset(property)] {
            out.extend_from_slice(&cell.to_be_bytes());
        }
        let outcome = value(out);
        pad(&property.stored, property.value.len(), out);
        outcome
    }

    pub fn encode(&self, tree: &Tree, options: &WriteOptions) -> Result<Blob> {
        if let Some(node) = self.long_name {
            let message = format!("a name in this node is longer than {MAX_NAME} bytes");
            return Err(Finding::new(Rule::Limit, message)
                .at(tree.locate(tree[node].origin))
                .into());
        }
        let structure_offset = HEADER_SIZE
            + RESERVATION_SIZE
                * (tree.reservations.len() + options.spare_reservations as usize + 1);
        if structure_offset as u64 > MAX_SIZE {
            return Err(too_large(tree, structure_offset as u64));
        }
        let mut bytes =
            Vec::with_capacity(structure_offset + self.structure_size + self.strings().len());
        bytes.resize(HEADER_SIZE, 0);
        bytes.extend(
            tree.reservations
                .iter()
                .flat_map(|entry| [entry.address, entry.size])
                .flat_map(u64::to_be_bytes),
        );
        bytes.resize(structure_offset, 0);

        // Until the end, `length` counts only the holes.
        let mut blob = Blob { bytes, holes: Vec::new(), length: 0 };
        self.encode_node(tree, NodeId::ROOT, &mut blob);
        Self::end(&mut blob.bytes);
        let strings_offset = blob.length + blob.bytes.len() as u64;
        blob.bytes.extend_from_slice(self.strings());

        blob.length = (blob.length + blob.bytes.len() as u64 + u64::from(options.padding))
            .max(options.minimum_size.into())
            .next_multiple_of(options.alignment.max(1).into());
        if blob.length > MAX_SIZE {
            return Err(too_large(tree, blob.length));
        }
        let header = Header {
            total_size: blob.length as u32,
            structure_offset: structure_offset as u32,
            strings_offset: strings_offset as u32,
            reservations_offset: HEADER_SIZE as u32,
            version: VERSION,
            oldest_compatible: OLDEST_COMPATIBLE,
            boot_cpu: tree.boot_cpu,
            strings_size: self.strings().len() as u32,
            structure_size: strings_offset as u32 - structure_offset as u32,
        };
        blob.bytes[..HEADER_SIZE].copy_from_slice(&header.to_bytes());
        Ok(blob)
    }

    fn encode_node(&self, tree: &Tree, id: NodeId, blob: &mut Blob) {
        let node = &tree[id];
        Self::nops_before(&node.stored, &mut blob.bytes);
        Self::begin_node(node, &mut blob.bytes);
        for (index, property) in node.properties.iter().enumerate() {
            Self::nops_before(&property.stored, &mut blob.bytes);
            self.property(property, &mut blob.bytes, |out| match property.value.on_disk() {
                None => out.extend_from_slice(property.value.bytes()),
                Some(payload) => {
                    let (place, payload) = (out.len(), payload.clone());
                    let offset = blob.length + place as u64;
                    blob.length += payload.len();
                    blob.holes.push(Hole { node: id, property: index, offset, payload, place });
                }
            });
        }
        for &child in node.children() {
            self.encode_node(tree, child, blob);
        }
        Self::nops_at_end(node, &mut blob.bytes);
        Self::end_node(&mut blob.bytes);
    }
}

fn too_large(tree: &Tree, length: u64) -> Error {
    let message =
        format!("the result would be {}, and loaders cannot address 2 GiB or more", size(length));
    Error::new(Rule::Limit, &tree.file(), message)
}

fn pad(stored: &Option<Box<Stored>>, length: u64, out: &mut Vec<u8>) {
    let bytes = stored.as_ref().map_or([0; 3], |stored| stored.padding);
    out.extend_from_slice(&bytes[..padding(length)]);
}

fn nops(count: u32, out: &mut Vec<u8>) {
    (0..count).for_each(|_| out.extend_from_slice(&NOP.to_be_bytes()));
}
