//! dtc's checks.

use crate::diagnostic::{Report, Rule};
use crate::tree::Tree;

pub static RULES: &[&Rule] = &[];

/// Runs the rules that `report` wants.
pub fn run(_tree: &Tree, _report: &mut Report) {}
