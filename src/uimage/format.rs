//! The 64-byte header of a legacy image.

use crate::boot::{Arch, ImageType, Os};
use crate::payload::compress::Compression;

pub const MAGIC: u32 = 0x2705_1956;
pub const HEADER_SIZE: usize = 64;
pub const NAME_SIZE: usize = 32;

pub fn has_magic(head: &[u8]) -> bool {
    head.starts_with(&MAGIC.to_be_bytes())
}

/// Whether mkimage gives this type a legacy header, and not a format of its own.
pub fn uses_header(kind: ImageType) -> bool {
    use ImageType::*;
    matches!(kind as u8, 1..=7) || matches!(kind, KernelNoload | FirmwareIvt | FdtLegacy)
}

/// Whether the data opens with a table of its parts' sizes.
pub(super) fn has_table(kind: u8) -> bool {
    kind == ImageType::Multi as u8 || kind == ImageType::Script as u8
}

/// What an image's maker says about its data.
#[derive(Clone, Debug)]
pub struct Label {
    /// `MAGIC`, but for some vendors' loaders.
    pub magic: u32,
    pub time: u32,
    pub load: u32,
    pub entry: u32,
    pub os: Os,
    pub arch: Arch,
    pub kind: ImageType,
    pub compression: Compression,
    /// Cut to `NAME_SIZE` bytes.
    pub name: Vec<u8>,
}

/// A header as it is stored, so its numbers may name nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub magic: u32,
    pub header_crc: u32,
    pub time: u32,
    pub size: u32,
    pub load: u32,
    pub entry: u32,
    pub data_crc: u32,
    pub os: u8,
    pub arch: u8,
    pub kind: u8,
    pub compression: u8,
    pub name: [u8; NAME_SIZE],
}

impl Header {
    /// Checks only that the header is whole.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..HEADER_SIZE)?;
        let cell =
            |index: usize| u32::from_be_bytes(std::array::from_fn(|at| bytes[4 * index + at]));
        Some(Self {
            magic: cell(0),
            header_crc: cell(1),
            time: cell(2),
            size: cell(3),
            load: cell(4),
            entry: cell(5),
            data_crc: cell(6),
            os: bytes[28],
            arch: bytes[29],
            kind: bytes[30],
            compression: bytes[31],
            name: bytes[32..].try_into().ok()?,
        })
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let Self { magic, header_crc, time, size, load, entry, data_crc, .. } = self;
        let cells = [magic, header_crc, time, size, load, entry, data_crc].map(u32::to_be_bytes);
        [cells.as_flattened(), &[self.os, self.arch, self.kind, self.compression], &self.name]
            .concat()
    }

    /// What `header_crc` should be.
    pub fn true_crc(&self) -> u32 {
        crc32fast::hash(&Self { header_crc: 0, ..*self }.to_bytes())
    }

    /// Whether it is a legacy header: by its magic or, under a vendor's magic, by its CRC.
    pub fn is_plausible(&self) -> bool {
        self.magic == MAGIC || self.header_crc == self.true_crc()
    }

    /// The name, up to any NUL.
    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn os(&self) -> Option<Os> {
        Os::from_number(self.os)
    }

    pub fn arch(&self) -> Option<Arch> {
        Arch::from_number(self.arch)
    }

    pub fn kind(&self) -> Option<ImageType> {
        ImageType::from_number(self.kind)
    }

    pub fn compression(&self) -> Option<Compression> {
        Compression::from_number(self.compression)
    }
}
