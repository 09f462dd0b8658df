//! LZO: `lzop` is the container, and `encode` and `decode` do one block of LZO1X each.

mod decode;
mod encode;
mod lzop;

#[cfg(any(test, fuzzing))]
pub use decode::decode as decode_block;
pub(super) use lzop::{read, write, MAGIC};
