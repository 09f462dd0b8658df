//! The flattened form of a tree, as in a `.dtb` or an `.itb`.
//!
//! A blob is a header (`format`), a list of memory reservations, a structure block of tokens, and a
//! block of property names (`strings`). `read` checks every offset and builds a `Tree`. For an
//! image it leaves each `data` on disk and notes how each token was stored, since signatures cover
//! those bytes. `write` gives the same tokens back. It leaves a hole for each value on disk, which
//! the caller fills, so a payload never passes through memory here.

mod error;
mod format;
mod held;
mod read;
mod strings;
mod trailing;
mod write;

pub use error::ReadError;
pub use format::{
    has_magic, is_blob, Header, ALIGNMENT, HEADER_SIZE, MAGIC, MAX_IN_MEMORY, MAX_SIZE,
};
pub use held::HeldTree;
pub use read::{open, parse, parse_root, read, read_image, ImageTree};
pub use trailing::offset_at_end;
pub use write::{write, Encoder, Hole, WriteOptions};
