//! Standard properties whose values have a fixed shape.

use super::{providers, Checker};
use crate::diagnostic::Rule;
use crate::tree::{NodeId, Property};

pub static ADDRESS_CELLS_IS_CELL: Rule =
    Rule::warning("address_cells_is_cell", "`#address-cells` is not one cell, as in <1>.");
pub static SIZE_CELLS_IS_CELL: Rule =
    Rule::warning("size_cells_is_cell", "`#size-cells` is not one cell, as in <1>.");
pub static DEVICE_TYPE_IS_STRING: Rule =
    Rule::warning("device_type_is_string", "`device_type` is not one string.");
static MODEL_IS_STRING: Rule = Rule::warning("model_is_string", "`model` is not one string.");
static STATUS_IS_STRING: Rule = Rule::warning(
    "status_is_string",
    "`status` is not one string, so kernels take the device as disabled.",
);
static LABEL_IS_STRING: Rule = Rule::warning("label_is_string", "`label` is not one string.");
pub static COMPATIBLE_IS_STRING_LIST: Rule = Rule::warning(
    "compatible_is_string_list",
    "`compatible` is not a list of strings, so no driver matches it.",
);
static NAMES_IS_STRING_LIST: Rule = Rule::warning(
    "names_is_string_list",
    "A property such as `clock-names` is not a list of strings.",
);

pub static RULES: &[&Rule] = &[
    &ADDRESS_CELLS_IS_CELL,
    &SIZE_CELLS_IS_CELL,
    &DEVICE_TYPE_IS_STRING,
    &MODEL_IS_STRING,
    &STATUS_IS_STRING,
    &LABEL_IS_STRING,
    &COMPATIBLE_IS_STRING_LIST,
    &NAMES_IS_STRING_LIST,
];

pub fn check(checker: &mut Checker) {
    for &node in checker.nodes {
        for property in &checker.tree[node].properties {
            match property.name.as_str() {
                "device_type" => string(checker, &DEVICE_TYPE_IS_STRING, node, property),
                "model" => string(checker, &MODEL_IS_STRING, node, property),
                "status" => string(checker, &STATUS_IS_STRING, node, property),
                "label" => string(checker, &LABEL_IS_STRING, node, property),
                "compatible" => strings(checker, &COMPATIBLE_IS_STRING_LIST, node, property),
                name if name.ends_with("-names") => {
                    strings(checker, &NAMES_IS_STRING_LIST, node, property)
                }
                name if name.starts_with('#') && property.value.len() != 4 => {
                    count(checker, node, property)
                }
                _ => {}
            }
        }
    }
}

pub fn string(checker: &mut Checker, rule: &'static Rule, node: NodeId, property: &Property) {
    if !matches!(property.value.bytes(), [text @ .., 0] if !text.contains(&0)) {
        checker.flag_property(rule, node, property, "is not one string");
    }
}

fn strings(checker: &mut Checker, rule: &'static Rule, node: NodeId, property: &Property) {
    if !matches!(property.value.bytes(), [] | [.., 0]) {
        checker.flag_property(rule, node, property, "is not a list of strings");
    }
}

fn count(checker: &mut Checker, node: NodeId, property: &Property) {
    let rule = match property.name.as_str() {
        "#address-cells" => Some(&ADDRESS_CELLS_IS_CELL),
        "#size-cells" => Some(&SIZE_CELLS_IS_CELL),
        name => providers::rule_for_count(name),
    };
    if let Some(rule) = rule {
        checker.flag_property(rule, node, property, "is not one cell");
    }
}
