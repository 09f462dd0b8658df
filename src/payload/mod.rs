//! Bytes on disk. Nothing here holds a whole payload in memory unless asked to.

pub mod cipher;
pub mod compress;
pub mod cpio;
pub mod depfile;
pub mod digest;
mod input;
mod output;
mod pieces;
mod spool;
pub mod temporary;
pub mod transfer;

pub use input::{is_lfs_pointer, read_file, Input};
pub use output::{refuse_overwriting, write_file, Output};
pub use pieces::{Payload, Piece, Reader, CHUNK};
pub use spool::Spool;
