//! Keys, signed regions and verifying.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
