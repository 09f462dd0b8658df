//! Whether a legacy image, or a kernel with an appended DTB, will boot.

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[];
