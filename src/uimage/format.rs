//! The 64-byte header of a legacy image.

use nom::bytes::complete::take;
use nom::number::complete::{be_u32, be_u8};

use crate::content::{Arch, ImageType, Os, LEGACY_MAGIC};
use crate::payload::compress::Compression;
use crate::payload::fields::parse;

pub const MAGIC: u32 = LEGACY_MAGIC;
pub(super) const MAX_PARTS: usize = 4096;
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
        let cells = (be_u32, be_u32, be_u32, be_u32, be_u32, be_u32, be_u32);
        let codes = (be_u8, be_u8, be_u8, be_u8);
        let (cells, codes, name) = parse(bytes, (cells, codes, take(NAME_SIZE)))?;
        let (magic, header_crc, time, size, load, entry, data_crc) = cells;
        let (os, arch, kind, compression) = codes;
        let name = name.try_into().ok()?;
        Some(Self {
            magic,
            header_crc,
            time,
            size,
            load,
            entry,
            data_crc,
            os,
            arch,
            kind,
            compression,
            name,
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

    /// For one that is not plausible: whether enough of it is left to show that it was a header.
    pub fn is_damaged(&self, file_length: u64) -> bool {
        let mended = Self { magic: MAGIC, ..*self };
        self.header_crc == mended.true_crc()
            || u64::from(self.size) + HEADER_SIZE as u64 == file_length
    }

    /// Whether more than the magic looks like a header: its CRC, or else all its labels.
    pub fn is_believable(&self) -> bool {
        let has_labels = ![self.os, self.arch, self.kind].contains(&0)
            && self.os().and(self.arch()).and(self.kind()).and(self.compression()).is_some();
        let has_name = self.name[self.name().len()..].iter().all(|&byte| byte == 0)
            && !self.name().iter().any(u8::is_ascii_control);
        self.header_crc == self.true_crc() || has_labels && has_name
    }

    /// The name, up to any NUL.
    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// The name and the four codes as words, or as numbers where they name nothing.
    pub fn labels(&self) -> [(&'static str, String); 5] {
        let named = |name: Option<&str>, number: u8| name.map_or(number.to_string(), Into::into);
        [
            ("name", String::from_utf8_lossy(self.name()).into_owned()),
            ("type", named(self.kind().map(ImageType::name), self.kind)),
            ("os", named(self.os().map(Os::name), self.os)),
            ("arch", named(self.arch().map(Arch::name), self.arch)),
            ("compression", named(self.compression().map(Compression::name), self.compression)),
        ]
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
