//! The newc archive from which Linux fills its first root file system.
//!
//! Each entry is a header of hex digits, a name and the file's bytes, each padded to four bytes.
//! `write` archives a folder so that equal contents give equal bytes. `read` streams through
//! archives, and hands on each entry with the head of its data, and then the rest.

mod read;
mod write;

pub use read::{Attributes, End, Entry, FileType, Identity, Item, Scanner};
pub use write::archive;

pub const MAGIC: &[u8] = b"070701";
const HEADER_SIZE: usize = 110;
const TRAILER: &[u8] = b"TRAILER!!!";

const TYPE_BITS: u32 = 0o170_000;
const FILE: u32 = 0o100_000;
const LINK: u32 = 0o120_000;
const FOLDER: u32 = 0o040_000;
const CHARACTER_DEVICE: u32 = 0o020_000;
