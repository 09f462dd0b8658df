//! Applies overlays.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
