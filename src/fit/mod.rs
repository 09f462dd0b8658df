//! A FIT: a tree whose `/images` hold payloads, and whose `/configurations` say which boot together.
//!
//! `view` reads any tree as U-Boot would, sound or not. `read` opens a built file, and moves external
//! data into that same view. An `Arrangement` gives every payload its place before any is read:
//! `layout` makes one anew, and `rearrange` one that keeps a built image as it is. `write` then
//! copies and hashes the payloads and writes the tree around them. `plan` lowers a FIT for the rules
//! about booting. `verity` and `sharing` complete the data of images that have a `dm-verity` node
//! or `image-data`.

mod addresses;
mod arrangement;
pub mod format;
pub mod hashes;
mod layout;
mod location;
mod placement;
pub mod plan;
mod read;
mod rearrange;
pub mod select;
pub mod sharing;
mod splice;
mod subnodes;
pub mod verity;
mod view;
mod write;

pub use addresses::set_address;
pub use arrangement::Arrangement;
pub use layout::Layout;
pub use placement::Placement;
pub use read::{has_traces, is_fit, Built};
pub use subnodes::{CipherNode, HashNode, SignatureNode};
pub use view::{Configuration, Fit, Image};
