//! Compression, in the framings that U-Boot reads.
//!
//! A `Compression` is what an image declares, and a `Container` is what the bytes really are; the
//! two differ for xz and legacy lz4, which U-Boot cannot read. `write` makes one member or frame,
//! where it can from `blocks` that are packed on all cores. `read` unpacks only the first member,
//! as U-Boot does, and gives a `Flaw` for whatever would stop a loader. A format has a file of its
//! own where its crate does not do all of the framing.

mod blocks;
mod bzip2;
mod container;
mod gzip;
mod lz4;
mod lzo;
mod read;
mod stated_size;
mod stream;
#[cfg(test)]
mod tests;
mod write;

pub use container::Container;
#[cfg(any(test, fuzzing))]
pub use lzo::decode_block as decode_lzo_block;
pub use read::{unpack, unpack_head, unpack_whole};
pub use stated_size::stated_size;
pub use stream::Flaw;
pub use write::{compress, compress_as_legacy_lz4};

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
