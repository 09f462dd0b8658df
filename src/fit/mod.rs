//! The typed view of a FIT, its layout and its writing.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
