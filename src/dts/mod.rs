//! Device tree source, to and from a tree.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
