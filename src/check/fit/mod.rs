//! Whether a FIT will boot.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
