//! The constants and the header of a DTB.

use nom::number::complete::be_u32;

use crate::diagnostic::Result;
use crate::payload::fields::parse;
use crate::payload::Payload;

pub const MAGIC: u32 = 0xd00d_feed;
pub const HEADER_SIZE: usize = 40;
/// Linux and libfdt take a DTB only at a multiple of this.
pub const ALIGNMENT: u64 = 8;
/// Loaders read sizes and offsets as signed.
pub const MAX_SIZE: u64 = crate::payload::MAX_LOADABLE;

/// The most that a DTB, or an image less its payloads, may take.
pub const MAX_IN_MEMORY: u64 = 256 << 20;
/// mkfit's own limit, for reading and writing alike.
pub(super) const MAX_NAME: usize = 4096;

pub(super) const VERSION: u32 = 17;
pub(super) const OLDEST_COMPATIBLE: u32 = 16;
pub(super) const RESERVATION_SIZE: usize = 16;

pub(super) const BEGIN_NODE: u32 = 1;
pub(super) const END_NODE: u32 = 2;
pub(super) const PROP: u32 = 3;
pub(super) const NOP: u32 = 4;
pub(super) const END: u32 = 9;

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_be_bytes())
}

pub fn is_blob(file: &Payload) -> Result<bool> {
    Ok(has_magic(&file.read(0, 4)?))
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub total_size: u32,
    pub structure_offset: u32,
    pub strings_offset: u32,
    pub reservations_offset: u32,
    pub version: u32,
    pub oldest_compatible: u32,
    pub boot_cpu: u32,
    pub strings_size: u32,
    pub structure_size: u32,
}

impl Header {
    /// Checks only the magic and that the header is whole.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let offsets = (be_u32, be_u32, be_u32);
        let versions = (be_u32, be_u32);
        let sizes = (be_u32, be_u32);
        let (magic, total_size, offsets, versions, boot_cpu, sizes) =
            parse(bytes, (be_u32, be_u32, offsets, versions, be_u32, sizes))?;
        let (structure_offset, strings_offset, reservations_offset) = offsets;
        let (version, oldest_compatible) = versions;
        let (strings_size, structure_size) = sizes;
        (magic == MAGIC).then_some(Self {
            total_size,
            structure_offset,
            strings_offset,
            reservations_offset,
            version,
            oldest_compatible,
            boot_cpu,
            strings_size,
            structure_size,
        })
    }

    /// Whether the rest of a header is there.
    pub fn lacks_only_magic(bytes: &[u8]) -> bool {
        let mended =
            [&MAGIC.to_be_bytes()[..], bytes.get(4..HEADER_SIZE).unwrap_or_default()].concat();
        Self::parse(&mended)
            .is_some_and(|it| (it.version, it.oldest_compatible) == (VERSION, OLDEST_COMPATIBLE))
    }

    /// Whether more than the magic looks like a header. One damaged field does not hide it.
    pub fn is_believable(&self) -> bool {
        let has_version = (OLDEST_COMPATIBLE..=VERSION).contains(&self.version)
            && (1..=self.version).contains(&self.oldest_compatible);
        let has_usual_layout = self.reservations_offset as usize == HEADER_SIZE
            && self.structure_offset as usize == HEADER_SIZE + RESERVATION_SIZE;
        has_version || has_usual_layout
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let cells = [
            MAGIC,
            self.total_size,
            self.structure_offset,
            self.strings_offset,
            self.reservations_offset,
            self.version,
            self.oldest_compatible,
            self.boot_cpu,
            self.strings_size,
            self.structure_size,
        ];
        cells.into_iter().flat_map(u32::to_be_bytes).collect()
    }
}

/// How many bytes bring `length` to a multiple of 4.
pub(super) fn padding(length: u64) -> usize {
    (length.wrapping_neg() % 4) as usize
}
