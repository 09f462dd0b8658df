//! Legacy U-Boot images.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
