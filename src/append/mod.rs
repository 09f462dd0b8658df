//! The fallback for loaders that know no device tree.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
