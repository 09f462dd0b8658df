//! dtc's checks.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
