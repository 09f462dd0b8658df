//! bzip2, on more than one core.
//!
//! `write` has the crate compress blocks apart, and splices them. The crate's decoder cannot be
//! split so, and takes twice as long as the fastest tools. So `read` has its own, in two halves that
//! run side by side: `entropy` turns the `bits` of one block into its sorted bytes, while `unsort`
//! puts those of the `block` before it in order.

mod bits;
mod block;
mod entropy;
mod format;
mod read;
mod unsort;
mod write;

pub(super) use format::has_magic;
pub(super) use read::read;
pub(super) use write::write;
