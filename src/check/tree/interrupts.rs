//! Interrupts, their controllers, and maps between them.

use super::addresses::is_whole;
use super::checker::{Checker, Facts};
use crate::diagnostic::Rule;
use crate::tree::{is_phandle, NodeId, Property};

pub fn check(checker: &mut Checker) {
    for &node in checker.nodes {
        let facts = checker.facts(node);
        if let Some(property) = facts.interrupts {
            interrupts(checker, node, property);
        }
        match (facts.provides_interrupts, facts.interrupt_cells) {
            (true, None) => checker.flag(
                Rule::InterruptProvider,
                node,
                "an interrupt controller or map needs `#interrupt-cells`",
            ),
            (false, Some(cells)) => {
                let problem = "is here without `interrupt-controller` or `interrupt-map`";
                checker.flag_property(Rule::InterruptProvider, node, cells, problem);
            }
            _ => {}
        }
        if let Some((map, cells)) = facts.interrupt_map.zip(cell_count(facts)) {
            if let Some((property, problem)) = map_problem(checker, node, map, cells) {
                checker.flag_property(Rule::InterruptMap, node, property, problem);
            }
        }
    }
}

fn cell_count(facts: &Facts) -> Option<u64> {
    facts.interrupt_cells?.value.as_cell().map(u64::from)
}

fn interrupts(checker: &mut Checker, node: NodeId, property: &Property) {
    if property.value.len() % 4 != 0 {
        return checker.flag_property(
            Rule::InterruptsProperty,
            node,
            property,
            "is not whole cells",
        );
    }
    let Some(controller) = controller(checker, node) else { return };
    if let Some(cells) =
        cell_count(checker.facts(controller)).filter(|&cells| !is_whole(property, cells))
    {
        let (given, path) = (property.value.len() / 4, checker.tree.path(controller));
        let problem = format!("has {given} cells, but {path} takes {cells} for each interrupt");
        checker.flag_property(Rule::InterruptsProperty, node, property, problem);
    }
}

/// The nearest controller or `interrupt-parent`, going up. Its absence is reported.
fn controller(checker: &mut Checker, device: NodeId) -> Option<NodeId> {
    let tree = checker.tree;
    for node in tree.lineage(device) {
        if node != device && checker.facts(node).provides_interrupts {
            return Some(node);
        }
        let Some(parent) = checker.facts(node).interrupt_parent else { continue };
        let phandle = parent.value.as_cell().unwrap_or(0);
        let controller = checker.index.by_phandle(phandle);
        match controller {
            None if checker.is_overlay && !is_phandle(phandle) => {}
            None => checker.flag_property(
                Rule::InterruptsProperty,
                node,
                parent,
                "is not a reference to a node",
            ),
            Some(controller) if checker.facts(controller).provides_interrupts => {}
            Some(controller) => {
                let message = "this is an interrupt parent, but has no `interrupt-controller` or `interrupt-map`";
                checker.flag(Rule::InterruptsProperty, controller, message);
            }
        }
        return controller;
    }
    checker.flag(
        Rule::InterruptsProperty,
        device,
        "the node has `interrupts`, but no `interrupt-parent` here or above",
    );
    None
}

fn map_problem<'t>(
    checker: &Checker<'t>,
    node: NodeId,
    map: &'t Property,
    interrupt_cells: u64,
) -> Option<(&'t Property, String)> {
    let facts = checker.facts(node);
    let Some(address_cells) = facts.address_cells else {
        return (!facts.bad_counts).then(|| (map, "needs `#address-cells` beside it".into()));
    };
    let (key, length) = (u64::from(address_cells) + interrupt_cells, map.value.len() / 4);
    if let Some(mask) =
        checker.tree[node].property("interrupt-map-mask").filter(|it| it.value.len() != 4 * key)
    {
        return Some((mask, format!("has {} bytes, and needs {}", mask.value.len(), 4 * key)));
    } else if map.value.len() % 4 != 0 {
        return Some((map, "is not whole cells".into()));
    }
    let mut place = 0;
    while place < length {
        place += key;
        let Some(phandle) = map.value.cell_at(usize::try_from(place).ok()?) else { break };
        let Some(controller) = checker.index.by_phandle(phandle) else {
            let outside = checker.is_overlay && !is_phandle(phandle);
            return (!outside).then(|| {
                (map, format!("has {phandle:#x} in cell {place}, which is no node's phandle"))
            });
        };
        let Some(cells) = cell_count(checker.facts(controller)) else {
            let path = checker.tree.path(controller);
            return Some((
                map,
                format!("leads in cell {place} to {path}, which has no `#interrupt-cells`"),
            ));
        };
        place += 1 + cells + u64::from(checker.facts(controller).address_cells.unwrap_or(0));
        if place == length {
            return None;
        }
    }
    (length > 0).then(|| (map, format!("has {length} cells, and ends in the middle of an entry")))
}
