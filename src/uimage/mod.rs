//! Legacy U-Boot images.

mod format;
mod read;
mod write;

pub use format::{has_magic, uses_header, Header, Label, HEADER_SIZE, MAGIC, NAME_SIZE};
pub use read::{Image, BAD_CRC};
pub use write::write;

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[&BAD_CRC];
