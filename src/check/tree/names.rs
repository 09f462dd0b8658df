//! Names, and the nodes that are known by theirs: `/aliases` and `/chosen`.

use super::{shapes, Checker};
use crate::diagnostic::Rule;
use crate::tree::NodeId;

pub fn check(checker: &mut Checker) {
    let tree = checker.tree;
    let strict =
        checker.wants(Rule::NodeNameCharsStrict) || checker.wants(Rule::PropertyNameCharsStrict);
    let (check_aliases, always) =
        (checker.wants(Rule::AliasPaths), checker.wants(Rule::AlwaysFail));
    for &node in checker.nodes {
        let name = tree[node].name.as_str();
        if tree[node].parent().is_some_and(|parent| checker.index.property(parent, name).is_some())
        {
            checker.flag(
                Rule::NodeNameVsPropertyName,
                node,
                "its parent has a property of the same name",
            );
        }
        match name {
            "aliases" if check_aliases => aliases(checker, node),
            "chosen" => chosen(checker, node),
            _ => {}
        }
        if name.starts_with('@') {
            checker.flag(Rule::NodeNameNotEmpty, node, "the node has no name before its `@`");
        }
        if strict {
            style(checker, node);
        }
        if always {
            checker.flag(Rule::AlwaysFail, node, "this rule reports every node");
        }
    }
}

fn style(checker: &mut Checker, node: NodeId) {
    let odd =
        |name: &str| name.chars().find(|&c| !c.is_ascii_alphanumeric() && c != ',' && c != '-');
    if let Some(c) = odd(checker.facts(node).base_name) {
        checker.flag(
            Rule::NodeNameCharsStrict,
            node,
            format_args!("a node's name should not hold `{c}`"),
        );
    }
    for property in checker.tree[node].properties.iter().filter(|it| it.name != "device_type") {
        // One `#` may begin the name, or follow the vendor's prefix.
        let (before, after) = property.name.split_once('#').unwrap_or((&property.name, ""));
        let misplaced =
            before.len() < property.name.len() && !before.is_empty() && !before.ends_with(',');
        if let Some(c) = odd(before).or(misplaced.then_some('#')).or(odd(after)) {
            checker.flag_property(
                Rule::PropertyNameCharsStrict,
                node,
                property,
                format_args!("should not hold `{c}`"),
            );
        }
    }
}

fn aliases(checker: &mut Checker, node: NodeId) {
    for alias in &checker.tree[node].properties {
        let path = alias.value.to_text();
        if matches!(alias.name.as_str(), "phandle" | "linux,phandle") {
            continue;
        } else if alias.value.is_empty() || checker.index.find(&path).is_none() {
            checker.flag_property(
                Rule::AliasPaths,
                node,
                alias,
                format_args!("is \"{path}\", which is no node's path"),
            );
        } else if !alias.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            checker.flag_property(
                Rule::AliasPaths,
                node,
                alias,
                "should have only lower-case letters, digits and `-`",
            );
        }
    }
}

fn chosen(checker: &mut Checker, node: NodeId) {
    let chosen = &checker.tree[node];
    if chosen.parent() != Some(NodeId::ROOT) {
        checker.flag(Rule::ChosenNodeIsRoot, node, "`chosen` belongs directly under the root");
    } else if let Some(property) = chosen.property("interrupt-controller") {
        checker.flag_property(
            Rule::ObsoleteChosenInterruptController,
            NodeId::ROOT,
            property,
            "is obsolete in /chosen",
        );
    }
    if let Some(bootargs) = chosen.property("bootargs") {
        shapes::string(checker, Rule::ChosenNodeBootargs, node, bootargs);
    }
    match (chosen.property("stdout-path"), chosen.property("linux,stdout-path")) {
        (Some(path), _) => shapes::string(checker, Rule::ChosenNodeStdoutPath, node, path),
        (_, Some(old)) => {
            checker.flag_property(Rule::ChosenNodeStdoutPath, node, old, "is now `stdout-path`")
        }
        _ => {}
    }
}
