//! Names, and the nodes that are known by theirs: `/aliases` and `/chosen`.

use super::{shapes, Checker};
use crate::diagnostic::Rule;
use crate::tree::NodeId;

static NODE_NAME_CHARS_STRICT: Rule = Rule::warning(
    "node_name_chars_strict",
    "A node's name holds something other than letters, digits, `,` and `-`, against the kernel's style.",
)
.off_by_default();
static PROPERTY_NAME_CHARS_STRICT: Rule = Rule::warning(
    "property_name_chars_strict",
    "A property's name holds something other than letters, digits, `,`, `-` and a leading `#`, against the kernel's style.",
)
.off_by_default();
static NODE_NAME_VS_PROPERTY_NAME: Rule = Rule::warning(
    "node_name_vs_property_name",
    "A node has the name of one of its parent's properties. They collide in /proc/device-tree.",
);
pub static ALIAS_PATHS: Rule = Rule::warning(
    "alias_paths",
    "An alias is not the path of a node, or its name has more than lower-case letters, digits and `-`.",
)
.off_by_default();
static CHOSEN_NODE_IS_ROOT: Rule = Rule::warning(
    "chosen_node_is_root",
    "A `chosen` node is not a child of the root, where kernels look for it.",
);
static CHOSEN_NODE_BOOTARGS: Rule = Rule::warning(
    "chosen_node_bootargs",
    "`bootargs` is not one string. The kernel reads only up to the first NUL.",
);
static CHOSEN_NODE_STDOUT_PATH: Rule = Rule::warning(
    "chosen_node_stdout_path",
    "`stdout-path` is not one string, or has its old name, `linux,stdout-path`.",
);
static OBSOLETE_CHOSEN_INTERRUPT_CONTROLLER: Rule = Rule::warning(
    "obsolete_chosen_interrupt_controller",
    "/chosen has an `interrupt-controller`, which nothing reads any more.",
);
static ALWAYS_FAIL: Rule =
    Rule::warning("always_fail", "Reports every node, for testing how a build handles findings.")
        .off_by_default();
static OMIT_UNUSED_NODES: Rule = Rule::warning(
    "omit_unused_nodes",
    "Reports nothing. It is dtc's name for the step that drops /omit-if-no-ref/ nodes, which mkfit always takes.",
);

pub static RULES: &[&Rule] = &[
    &NODE_NAME_CHARS_STRICT,
    &PROPERTY_NAME_CHARS_STRICT,
    &NODE_NAME_VS_PROPERTY_NAME,
    &ALIAS_PATHS,
    &CHOSEN_NODE_IS_ROOT,
    &CHOSEN_NODE_BOOTARGS,
    &CHOSEN_NODE_STDOUT_PATH,
    &OBSOLETE_CHOSEN_INTERRUPT_CONTROLLER,
    &ALWAYS_FAIL,
    &OMIT_UNUSED_NODES,
];

pub fn check(checker: &mut Checker) {
    let tree = checker.tree;
    let strict =
        checker.wants(&NODE_NAME_CHARS_STRICT) || checker.wants(&PROPERTY_NAME_CHARS_STRICT);
    let (check_aliases, always) = (checker.wants(&ALIAS_PATHS), checker.wants(&ALWAYS_FAIL));
    for &node in checker.nodes {
        let name = tree[node].name.as_str();
        if tree[node].parent().is_some_and(|parent| checker.index.property(parent, name).is_some())
        {
            checker.flag(
                &NODE_NAME_VS_PROPERTY_NAME,
                node,
                "its parent has a property of the same name",
            );
        }
        match name {
            "aliases" if check_aliases => aliases(checker, node),
            "chosen" => chosen(checker, node),
            _ => {}
        }
        if strict {
            style(checker, node);
        }
        if always {
            checker.flag(&ALWAYS_FAIL, node, "this rule reports every node");
        }
    }
}

fn style(checker: &mut Checker, node: NodeId) {
    let odd =
        |name: &str| name.chars().find(|&c| !c.is_ascii_alphanumeric() && c != ',' && c != '-');
    if let Some(c) = odd(checker.facts(node).base_name) {
        checker.flag(
            &NODE_NAME_CHARS_STRICT,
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
                &PROPERTY_NAME_CHARS_STRICT,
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
                &ALIAS_PATHS,
                node,
                alias,
                format_args!("is \"{path}\", which is no node's path"),
            );
        } else if !alias.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            checker.flag_property(
                &ALIAS_PATHS,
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
        checker.flag(&CHOSEN_NODE_IS_ROOT, node, "`chosen` belongs directly under the root");
    } else if let Some(property) = chosen.property("interrupt-controller") {
        checker.flag_property(
            &OBSOLETE_CHOSEN_INTERRUPT_CONTROLLER,
            NodeId::ROOT,
            property,
            "is obsolete in /chosen",
        );
    }
    if let Some(bootargs) = chosen.property("bootargs") {
        shapes::string(checker, &CHOSEN_NODE_BOOTARGS, node, bootargs);
    }
    match (chosen.property("stdout-path"), chosen.property("linux,stdout-path")) {
        (Some(path), _) => shapes::string(checker, &CHOSEN_NODE_STDOUT_PATH, node, path),
        (_, Some(old)) => {
            checker.flag_property(&CHOSEN_NODE_STDOUT_PATH, node, old, "is now `stdout-path`")
        }
        _ => {}
    }
}
