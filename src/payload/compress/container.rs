//! Telling compressed files apart by their first bytes.

use super::{bzip2, gzip, lz4, lzo, Compression};
use crate::diagnostic::Result;
use crate::payload::Payload;

/// A file format of compressed data, whether or not U-Boot reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    Gzip,
    Bzip2,
    Lzma,
    Xz,
    Lzop,
    Lz4,
    Lz4Legacy,
    Zstd,
}

impl Container {
    /// How many bytes `sniff` looks at.
    pub const HEAD: usize = 16;

    pub fn of(payload: &Payload) -> Result<Option<Self>> {
        Ok(Self::sniff(&payload.read(0, Self::HEAD)?))
    }

    pub fn sniff(head: &[u8]) -> Option<Self> {
        const MAGICS: [(&[u8], Container); 6] = [
            (&gzip::MAGIC, Container::Gzip),
            (b"\xfd7zXZ\0", Container::Xz),
            (&lzo::MAGIC, Container::Lzop),
            (&lz4::MAGIC, Container::Lz4),
            (&lz4::LEGACY_MAGIC, Container::Lz4Legacy),
            (b"\x28\xb5\x2f\xfd", Container::Zstd),
        ];
        let by_magic = MAGICS.iter().find(|(magic, _)| head.starts_with(magic));
        by_magic
            .map(|&(_, container)| container)
            .or_else(|| bzip2::has_magic(head).then_some(Self::Bzip2))
            .or_else(|| looks_like_lzma(head).then_some(Self::Lzma))
    }

    pub fn name(self) -> &'static str {
        ["gzip", "bzip2", "lzma", "xz", "lzo", "lz4", "legacy lz4", "zstd"][self as usize]
    }

    /// The `compression` under which U-Boot reads it, if it can.
    pub fn compression(self) -> Option<Compression> {
        match self {
            Self::Gzip => Some(Compression::Gzip),
            Self::Bzip2 => Some(Compression::Bzip2),
            Self::Lzma => Some(Compression::Lzma),
            Self::Lzop => Some(Compression::Lzo),
            Self::Lz4 => Some(Compression::Lz4),
            Self::Zstd => Some(Compression::Zstd),
            Self::Xz | Self::Lz4Legacy => None,
        }
    }
}

/// The format has no magic, so every field must hold a value that encoders really write.
fn looks_like_lzma(head: &[u8]) -> bool {
    let &[properties, d0, d1, d2, d3, s0, s1, s2, s3, s4, s5, s6, s7, first, ..] = head else {
        return false;
    };
    let dictionary = u32::from_le_bytes([d0, d1, d2, d3]);
    let size = u64::from_le_bytes([s0, s1, s2, s3, s4, s5, s6, s7]);
    let literal_bits = properties % 9 + properties / 9 % 5;
    let usual_properties = (1..225).contains(&properties) && literal_bits <= 4;
    let round_dictionary =
        dictionary >= 4096 && matches!(dictionary >> dictionary.trailing_zeros(), 1 | 3);
    let known_size = (1..1 << 32).contains(&size) && head.get(14..16) != Some(&[0, 0]);
    let certain = properties == 0x5d && (1..1 << 32).contains(&size);
    usual_properties
        && round_dictionary
        && first == 0
        && (size == u64::MAX || known_size || certain)
}
