//! Validation against bindings.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
