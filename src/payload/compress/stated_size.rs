//! The unpacked size that a header or a trailer states, which takes no unpacking to learn.

use nom::number::complete::{be_u8, le_u32, le_u64};

use super::Container;
use crate::diagnostic::Result;
use crate::payload::fields::{parse, parse_at};
use crate::payload::Payload;

const LZ4_HAS_SIZE: u8 = 0x08;

/// `None` if the data states none. Nothing proves it: a cut gzip file ends in noise.
pub fn stated_size(payload: &Payload, container: Container) -> Result<Option<u64>> {
    let head = payload.read(0, 32)?;
    Ok(match container {
        Container::Gzip => {
            let trailer = payload.read(payload.len().saturating_sub(4), 4)?;
            parse(&trailer, le_u32).map(u64::from)
        }
        Container::Lzma => parse_at(&head, 5, le_u64).filter(|&size| size != u64::MAX),
        Container::Zstd => zstd::zstd_safe::get_frame_content_size(&head).ok().flatten(),
        Container::Lz4 => match parse_at(&head, 4, (be_u8, be_u8, le_u64)) {
            Some((flags, _, size)) if flags & LZ4_HAS_SIZE != 0 => Some(size),
            _ => None,
        },
        Container::Bzip2 | Container::Xz | Container::Lzop | Container::Lz4Legacy => None,
    })
}
