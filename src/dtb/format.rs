//! The constants and the header of a DTB.

const MAGIC: u32 = 0xd00d_feed;
pub const HEADER_SIZE: usize = 40;
/// Loaders read sizes and offsets as signed.
pub const MAX_SIZE: u64 = i32::MAX as u64;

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
        let bytes = bytes.get(..HEADER_SIZE).filter(|bytes| has_magic(bytes))?;
        let cell =
            |index: usize| u32::from_be_bytes([0, 1, 2, 3].map(|byte| bytes[4 * index + byte]));
        Some(Self {
            total_size: cell(1),
            structure_offset: cell(2),
            strings_offset: cell(3),
            reservations_offset: cell(4),
            version: cell(5),
            oldest_compatible: cell(6),
            boot_cpu: cell(7),
            strings_size: cell(8),
            structure_size: cell(9),
        })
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
