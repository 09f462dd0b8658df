//! Compression, in the framings that U-Boot reads.

mod blocks;
mod bzip2;
mod container;
mod gzip;
mod lz4;
mod lzo1x;
mod lzop;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use container::Container;
pub use read::{unpack, unpack_head, unpack_whole, Flaw};
pub use write::compress;

/// The discriminant is the number in a legacy header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compression {
    None,
    Gzip,
    Bzip2,
    Lzma,
    Lzo,
    Lz4,
    Zstd,
}

impl Compression {
    pub const ALL: &'static [Self] =
        &[Self::None, Self::Gzip, Self::Bzip2, Self::Lzma, Self::Lzo, Self::Lz4, Self::Zstd];

    /// Takes any letter case, as U-Boot does.
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|item| item.name().eq_ignore_ascii_case(name))
    }

    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }

    pub fn name(self) -> &'static str {
        ["none", "gzip", "bzip2", "lzma", "lzo", "lz4", "zstd"][self as usize]
    }
}
