//! What a file system asks of the device under it.

use nom::bytes::complete::{tag, take};
use nom::number::complete::{le_u32, le_u8};

use crate::diagnostic::Result;
use crate::payload::fields::parse;
use crate::payload::Payload;

const SUPERBLOCK: u64 = 1024;

/// Linux mounts ext2 to ext4 and EROFS only from a device whose blocks are no larger than theirs.
/// `None` for other file systems.
pub fn block_size(image: &Payload) -> Result<Option<u64>> {
    let head = image.read(SUPERBLOCK, 64)?;
    let ext = parse(&head, (take(24u8), le_u32, take(28u8), tag(&b"\x53\xef"[..])));
    let erofs = parse(&head, (tag(&b"\xe2\xe1\xf5\xe0"[..]), take(8u8), le_u8));
    let bits = ext.map(|(_, bits, ..)| bits.saturating_add(10));
    let bits = bits.or(erofs.map(|(.., bits)| bits.into()));
    Ok(bits.filter(|bits| (9..=16).contains(bits)).map(|bits| 1 << bits))
}
