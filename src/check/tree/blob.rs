//! The errors that the compiler finds in a source, looked for in a blob.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::diagnostic::Rule;
use crate::dts::names::{node_name_fault, property_name_fault};
use crate::tree::{is_phandle, NodeId, Property};

pub fn check(checker: &mut Checker) {
    let tree = checker.tree;
    // For each name, the node that it was last seen in.
    let (mut properties, mut children) = (FxHashMap::default(), FxHashMap::default());
    for node in tree.walk() {
        for property in &tree[node].properties {
            match properties.insert(property.name.as_str(), node) {
                Some(last) if last == node => {
                    checker.flag_property(
                        Rule::DuplicatePropertyNames,
                        node,
                        property,
                        "is there twice",
                    );
                }
                Some(_) => {}
                None => {
                    if let Some((rule, message)) = property_name_fault(&property.name) {
                        checker.flag(rule, node, message);
                    }
                }
            }
        }
        for &child in tree[node].children() {
            let name = tree[child].name.as_str();
            if children.insert(name, node) == Some(node) {
                checker.flag(
                    Rule::DuplicateNodeNames,
                    child,
                    format_args!("duplicate node `{name}`"),
                );
            } else if let Some((rule, message)) = node_name_fault(name) {
                checker.flag(rule, child, message);
            }
        }
    }
    for &node in checker.nodes {
        for property in &tree[node].properties {
            match property.name.as_str() {
                "name" => name(checker, node, property),
                "phandle" | "linux,phandle" => phandle(checker, node, property),
                _ => {}
            }
        }
    }
}

fn name(checker: &mut Checker, node: NodeId, property: &Property) {
    match property.value.as_str() {
        None => checker.flag_property(Rule::NameIsString, node, property, "is not one string"),
        Some(name) if name == checker.facts(node).base_name => {}
        Some(_) => checker.flag_property(
            Rule::NameProperties,
            node,
            property,
            "differs from the node's name",
        ),
    }
}

fn phandle(checker: &mut Checker, node: NodeId, property: &Property) {
    let problem = match property.value.as_cell() {
        None => "is not one cell".into(),
        Some(phandle) if !is_phandle(phandle) => format!("cannot be {phandle:#x}"),
        Some(phandle) if checker.index.cell(node, "phandle").is_some_and(|it| it != phandle) => {
            "differs from the node's other phandle property".into()
        }
        Some(phandle) => match checker.index.by_phandle(phandle).filter(|&owner| owner != node) {
            Some(owner) => format!("is {phandle:#x}, which {} has too", checker.tree.path(owner)),
            None => return,
        },
    };
    checker.flag_property(Rule::ExplicitPhandles, node, property, problem);
}
