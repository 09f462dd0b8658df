//! Ports and endpoints, which link devices in display and camera pipelines.

use super::buses::{is_bus, require_unit_address};
use super::Checker;
use crate::diagnostic::Rule;
use crate::tree::{is_phandle, NodeId};

pub fn check(checker: &mut Checker) {
    let tree = checker.tree;
    let mut judged = vec![false; tree.node_count()];
    for &node in checker.nodes {
        let mut children = checker.children(node);
        let endpoint =
            children.find(|(_, it)| it.base_name == "endpoint" || it.remote_endpoint.is_some());
        let Some((endpoint, _)) = endpoint else { continue };
        let Some(parent) = tree[node].parent() else {
            let message =
                format!("the endpoint `{}` is in the root, not in a port", tree[endpoint].name);
            checker.flag(Rule::GraphNodes, node, message);
            continue;
        };
        member(checker, Rule::GraphPort, node, "port");
        for (child, _) in checker.children(node) {
            member(checker, Rule::GraphEndpoint, child, "endpoint");
            link(checker, child);
        }
        judged[node.index()] = true;
        lone_child(checker, node);
        let lists_ports = tree[parent].name == "ports" || checker.facts(node).reg.is_some();
        if lists_ports
            && !std::mem::replace(&mut judged[parent.index()], true)
            && !is_bus(checker, parent)
        {
            lone_child(checker, parent);
        }
    }
}

fn member(checker: &mut Checker, rule: Rule, node: NodeId, name: &str) {
    let facts = checker.facts(node);
    // An overlay's fragment stands for a node of another name.
    if facts.base_name != name && !checker.is_overlay {
        checker.flag(rule, node, format_args!("this node of a graph should be named `{name}`"));
    }
    let Some(reg) = facts.reg else { return };
    let Some(address) = reg.value.as_cell() else {
        return checker.flag_property(rule, node, reg, "should be one cell");
    };
    require_unit_address(checker, rule, node, address.into());
    if checker
        .parent(node)
        .is_some_and(|it| (it.address_cells, it.size_cells) != (Some(1), Some(0)))
    {
        checker.flag_property(
            rule,
            node,
            reg,
            "needs #address-cells 1 and #size-cells 0 in the parent",
        );
    }
}

fn link(checker: &mut Checker, endpoint: NodeId) {
    if checker.is_overlay {
        return;
    }
    let phandle =
        |node| checker.facts(node).remote_endpoint?.value.as_cell().filter(|&it| is_phandle(it));
    let Some(property) = checker.facts(endpoint).remote_endpoint else {
        return;
    };
    let problem = match phandle(endpoint).map(|it| checker.index.by_phandle(it)) {
        None if property.value.len() == 4 => return,
        None | Some(None) => "is not a reference to a node".into(),
        Some(Some(remote))
            if phandle(remote).and_then(|it| checker.index.by_phandle(it)) == Some(endpoint) =>
        {
            return
        }
        Some(Some(remote)) => {
            format!("leads to {}, which does not lead back", checker.tree.path(remote))
        }
    };
    checker.flag_property(Rule::GraphEndpoint, endpoint, property, problem);
}

fn lone_child(checker: &mut Checker, node: NodeId) {
    let &[child] = checker.tree[node].children() else { return };
    let address = checker.facts(child).reg.map_or(Some(0), |reg| reg.value.as_cell());
    if address == Some(0) && checker.facts(node).address_cells.is_some() {
        let message = "#address-cells and #size-cells are needless for one child at address 0";
        checker.flag(Rule::GraphChildAddress, node, message);
    }
}
