//! dtc's checks, under dtc's names. Those that a Linux build silences are off by default.
//!
//! `checker` gathers the facts about each node in one pass. Each other file then walks the nodes
//! for one topic, and flags what it finds through the `Checker`, which formats a message only if
//! the policy wants its rule.

mod addresses;
mod blob;
mod buses;
mod checker;
mod graph;
mod interrupts;
mod lists;
mod names;
mod providers;
mod shapes;
mod switches;

use checker::Checker;

use crate::diagnostic::{Report, Rule};
use crate::tree::Tree;

/// The rules that dtc runs unless it is told not to, though a Linux build tells it so.
pub static NOISY: [Rule; 6] = [
    Rule::UniqueUnitAddress,
    Rule::UnitAddressVsReg,
    Rule::AvoidUnnecessaryAddrSize,
    Rule::AliasPaths,
    Rule::GraphChildAddress,
    Rule::SimpleBusReg,
];

/// Runs the rules that `report` wants. On a blob, those include the errors that the compiler
/// finds in a source.
pub fn run(tree: &Tree, report: &mut Report) {
    Checker::with(tree, report, |checker| {
        if !tree.from_source {
            blob::check(checker);
        }
        shapes::check(checker);
        names::check(checker);
        addresses::check(checker);
        buses::check(checker);
        providers::check(checker);
        interrupts::check(checker);
        graph::check(checker);
    });
}
