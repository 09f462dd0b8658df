//! Legacy U-Boot images: a 64-byte header, then one payload or a table of several.
//!
//! `format` is the header. `read` splits a file into its parts and checks its CRCs, `write` makes
//! the bytes that mkimage makes, and `plan` lowers an image for the rules about booting.

mod format;
pub mod plan;
mod read;
mod write;

pub use format::{has_magic, uses_header, Header, Label, HEADER_SIZE, MAGIC, NAME_SIZE};
pub use read::Image;
pub use write::write;
