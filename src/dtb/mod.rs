//! The flattened form of a tree, as in a `.dtb` or an `.itb`.

mod format;
mod read;
mod strings;
mod write;

pub use format::{has_magic, Header, HEADER_SIZE, MAX_SIZE};
pub use read::{open, read, read_image, read_root, MAX_IN_MEMORY};
pub use write::{write, Encoder, WriteOptions};
