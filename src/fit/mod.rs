//! The typed view of a FIT, its layout, and reading and writing it.

pub mod format;
pub mod hashes;
mod layout;
mod read;
pub mod select;
mod view;
mod write;

pub use format::Role;
pub use layout::{Arrangement, Layout};
pub use read::{is_fit, Built, AMBIGUOUS};
pub use view::{Configuration, Fit, Image};

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[&AMBIGUOUS, &hashes::HASH_MISMATCH];
