//! Standard properties whose values have a fixed shape.

use super::{lists, Checker};
use crate::diagnostic::Rule;
use crate::tree::{NodeId, Property};

pub fn check(checker: &mut Checker) {
    for &node in checker.nodes {
        for property in &checker.tree[node].properties {
            match property.name.as_str() {
                "device_type" => string(checker, Rule::DeviceTypeIsString, node, property),
                "model" => string(checker, Rule::ModelIsString, node, property),
                "status" => string(checker, Rule::StatusIsString, node, property),
                "label" => string(checker, Rule::LabelIsString, node, property),
                "compatible" => strings(checker, Rule::CompatibleIsStringList, node, property),
                name if name.ends_with("-names") => {
                    strings(checker, Rule::NamesIsStringList, node, property)
                }
                name if name.starts_with('#') && property.value.len() != 4 => {
                    count(checker, node, property)
                }
                _ => {}
            }
        }
    }
}

pub fn string(checker: &mut Checker, rule: Rule, node: NodeId, property: &Property) {
    if !matches!(property.value.bytes(), [text @ .., 0] if !text.contains(&0)) {
        checker.flag_property(rule, node, property, "is not one string");
    }
}

fn strings(checker: &mut Checker, rule: Rule, node: NodeId, property: &Property) {
    if !matches!(property.value.bytes(), [] | [.., 0]) {
        checker.flag_property(rule, node, property, "is not a list of strings");
    }
}

fn count(checker: &mut Checker, node: NodeId, property: &Property) {
    let rule = match property.name.as_str() {
        "#address-cells" => Some(Rule::AddressCellsIsCell),
        "#size-cells" => Some(Rule::SizeCellsIsCell),
        name => lists::rule_for_count(name),
    };
    if let Some(rule) = rule {
        checker.flag_property(rule, node, property, "is not one cell");
    }
}
