//! The rules, and the table of them all.

pub mod bindings;
pub mod fallback;
pub mod fit;
pub mod tree;

use crate::diagnostic::{rule, Rule};

/// Every rule, by topic. `--allow`, `explain` and `docs/rules.md` all read this.
pub fn catalog() -> [(&'static str, Vec<&'static Rule>); 7] {
    [
        ("Files and options", rule::RULES.to_vec()),
        ("Sources and overlays", [crate::dts::RULES, crate::tree::overlay::RULES].concat()),
        ("FIT images", [crate::fit::RULES, fit::RULES].concat()),
        ("Signatures", crate::sign::RULES.to_vec()),
        (
            "Packing and the fallback",
            [crate::uimage::RULES, crate::append::RULES, fallback::RULES].concat(),
        ),
        ("Device trees", tree::RULES.to_vec()),
        ("Bindings", bindings::RULES.to_vec()),
    ]
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    catalog().into_iter().flat_map(|(_, rules)| rules)
}

/// dtc's names have underscores and ours have hyphens; either spelling finds both.
pub fn rule_named(name: &str) -> Option<&'static Rule> {
    let name = name.replace('_', "-");
    rules().find(|rule| rule.name.replace('_', "-") == name)
}
