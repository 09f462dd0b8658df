//! Telling payloads apart by their first bytes.

use super::board::Board;
use super::kernel::{self, Kernel};
use crate::dtb::{self, Header, ReadError};
use crate::payload::compress::Container;
use crate::payload::is_lfs_pointer;

/// What a legacy uImage begins with.
pub const LEGACY_MAGIC: u32 = 0x2705_1956;

pub enum Kind {
    Empty,
    LfsPointer,
    /// What a failed download leaves.
    WebPage,
    Kernel(Kernel),
    Legacy,
    DeviceTree(Box<Board>),
    /// It begins as a DTB; the text says what is wrong with it.
    BrokenTree(String),
    /// Still compressed.
    Packed(Container),
    Text,
    Other,
    /// Encrypted, missing, or not to be unpacked as its label says.
    Hidden,
}

impl Kind {
    /// `head` is the start of `size` bytes. A DTB is looked into only if all of it is there.
    pub(super) fn of(head: &[u8], size: u64) -> Self {
        let start = &head[..head.len().min(kernel::HEAD)];
        if size == 0 {
            Self::Empty
        } else if is_lfs_pointer(head) {
            Self::LfsPointer
        } else if is_web_page(start) {
            Self::WebPage
        } else if dtb::has_magic(head) {
            Self::of_dtb(head, size)
        } else if head.starts_with(&LEGACY_MAGIC.to_be_bytes()) {
            Self::Legacy
        } else if let Some(kernel) = kernel::identify(start) {
            Self::Kernel(kernel)
        } else if let Some(container) = Container::sniff(head) {
            Self::Packed(container)
        } else if is_text(start) {
            Self::Text
        } else {
            Self::Other
        }
    }

    fn of_dtb(head: &[u8], size: u64) -> Self {
        let total = Header::parse(head).map_or(0, |header| u64::from(header.total_size));
        if total > size {
            return Self::BrokenTree(format!(
                "is truncated: its header promises {total} bytes, and there are {size}"
            ));
        } else if total > head.len() as u64 {
            return Self::DeviceTree(Box::default());
        }
        match Board::read(head) {
            Ok(board) => Self::DeviceTree(board.into()),
            Err(ReadError::Malformed(problem) | ReadError::TooLarge(problem)) => {
                Self::BrokenTree(problem)
            }
            Err(ReadError::Io(_)) => Self::Hidden,
        }
    }
}

fn is_web_page(head: &[u8]) -> bool {
    let begins_with = |tag: &[u8]| {
        head.trim_ascii_start().get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag))
    };
    begins_with(b"<!doctype html") || begins_with(b"<html")
}

fn is_text(head: &[u8]) -> bool {
    head.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace()) && head.contains(&b'\n')
}
