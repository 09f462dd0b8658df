//! Bytes on disk. Nothing here holds a whole payload in memory unless asked to.
//!
//! A `Payload` (`pieces`) is a list of bytes, zeros and ranges of files, so slicing and joining
//! read nothing. An `Input` notices if its file changes meanwhile. What has no size in advance,
//! such as a pipe or the result of `compress`, `cipher`, `cpio` or `verity`, goes through a `Spool`
//! into a temporary file. `transfer` then reads each payload once, and both hashes it (`digest`) and
//! writes it to its place in an `Output`. A run hands those to its `Outputs`, which guards the
//! inputs, writes the depfile, and lets nothing appear until everything is whole. A run that edits a
//! file in place first waits for its `Turn`. `clock` has the time that outputs are stamped with.

pub mod cipher;
pub mod clock;
pub mod compress;
pub mod cpio;
mod depfile;
pub mod digest;
pub mod fields;
mod input;
mod open;
mod output;
mod outputs;
mod pieces;
mod spool;
pub mod temporary;
pub mod threads;
pub mod transfer;
mod turn;
pub mod verity;

pub use input::{is_lfs_pointer, read_file, Input};
pub use output::{write_file, Output};
pub use outputs::{is_same_file, Outputs};
pub use pieces::{Payload, Piece, Reader, CHUNK, MAX_LOADABLE};
pub use spool::Spool;
pub use turn::Turn;
