//! `reg`, `ranges`, their cell counts, and unit addresses.

use rustc_hash::FxHashMap;

use super::checker::{Checker, Facts};
use crate::diagnostic::Rule;
use crate::tree::{NodeId, Property};

pub fn check(checker: &mut Checker) {
    let unique = [Rule::UniqueUnitAddress, Rule::UniqueUnitAddressIfEnabled]
        .map(|rule| checker.wants(rule).then_some(rule));
    for &node in checker.nodes {
        let facts = checker.facts(node);
        unit_address(checker, node, facts);
        match checker.parent(node) {
            None => on_root(checker, facts),
            Some(parent) if parent.bad_counts => {}
            Some(parent) => against_parent(checker, node, facts, parent),
        }
        if facts.address_cells.is_some() && facts.size_cells.is_some() {
            needless_counts(checker, node, facts);
            for rule in unique.into_iter().flatten() {
                repeated_addresses(checker, rule, node);
            }
        }
    }
}

pub fn is_whole(property: &Property, entry_cells: u64) -> bool {
    property.value.len().checked_rem(4 * entry_cells).unwrap_or(property.value.len()) == 0
}

/// A node's `reg`, if it can be read; if not, `reg_format` has said so.
pub fn sound_reg<'t>(facts: &Facts<'t>, parent: &Facts) -> Option<&'t Property> {
    let (address, size) = parent.counts();
    facts.reg.filter(|reg| !reg.value.is_empty() && is_whole(reg, address + size))
}

fn on_root(checker: &mut Checker, root: &Facts) {
    let all = [
        (Rule::RegFormat, root.reg),
        (Rule::RangesFormat, root.ranges),
        (Rule::DmaRangesFormat, root.dma_ranges),
    ];
    for (rule, property) in all {
        if let Some(property) = property {
            checker.flag_property(rule, NodeId::ROOT, property, "has no meaning on the root");
        }
    }
}

fn against_parent(checker: &mut Checker, node: NodeId, facts: &Facts, parent: &Facts) {
    let (address, size) = parent.counts();
    if let (Some(reg), None) = (facts.reg, sound_reg(facts, parent)) {
        let problem = format!(
            "has {} bytes, but an entry has {} (#address-cells is {address}, #size-cells is {size})",
            reg.value.len(),
            4 * (address + size)
        );
        checker.flag_property(Rule::RegFormat, node, reg, problem);
    }
    if !facts.bad_counts {
        ranges_format(checker, node, facts, parent);
    }
    if facts.reg.is_some() || facts.ranges.is_some() {
        let lacking = match (parent.address_cells, parent.size_cells) {
            (None, None) => "#address-cells and #size-cells",
            (None, _) => "#address-cells",
            (_, None) => "#size-cells",
            _ => return,
        };
        checker.flag(
            Rule::AvoidDefaultAddrSize,
            node,
            format_args!("its parent lacks {lacking}, so its addresses rely on defaults"),
        );
    }
}

fn ranges_format(checker: &mut Checker, node: NodeId, facts: &Facts, parent: &Facts) {
    let ((address, size), own) = (parent.counts(), facts.counts());
    for (rule, ranges) in
        [(Rule::RangesFormat, facts.ranges), (Rule::DmaRangesFormat, facts.dma_ranges)]
    {
        let Some(ranges) = ranges else { continue };
        let (length, cells) = (ranges.value.len(), own.0 + address + own.1);
        if length == 0 && own != (address, size) {
            let problem = format!("is empty, but the cell counts are {} and {} here, and {address} and {size} in the parent", own.0, own.1);
            checker.flag_property(rule, node, ranges, problem);
        } else if !is_whole(ranges, cells) {
            let problem = format!(
                "has {length} bytes, but an entry has {} ({} + {address} + {} cells)",
                4 * cells,
                own.0,
                own.1
            );
            checker.flag_property(rule, node, ranges, problem);
        }
    }
}

fn unit_address(checker: &mut Checker, node: NodeId, facts: &Facts) {
    let has_address = facts.reg.is_some() || facts.mapped_ranges().is_some();
    if has_address == facts.unit_address.is_empty()
        && checker.index.child(node, "__overlay__").is_none()
    {
        let message = match has_address {
            true => "the node has `reg` or `ranges`, but no unit address",
            false => "the node has a unit address, but no `reg` or `ranges`",
        };
        checker.flag(Rule::UnitAddressVsReg, node, message);
    }
    let start = match facts.unit_address.as_bytes() {
        [b'0', b'x', ..] => "0x",
        [b'0', next, ..] if next.is_ascii_hexdigit() => "zeros",
        _ => return,
    };
    // These buses have rules of their own.
    if !checker.parent(node).is_some_and(|bus| bus.is_pci_bridge || bus.is_simple_bus) {
        checker.flag(
            Rule::UnitAddressFormat,
            node,
            format_args!("a unit address should not begin with {start}"),
        );
    }
}

fn needless_counts(checker: &mut Checker, node: NodeId, facts: &Facts) {
    let maps = facts.ranges.is_some() || facts.dma_ranges.is_some();
    if node != NodeId::ROOT
        && facts.has_children
        && !maps
        && checker.children(node).all(|child| child.1.reg.is_none())
    {
        let message = "#address-cells and #size-cells are needless without `ranges`, `dma-ranges` or a child's `reg`";
        checker.flag(Rule::AvoidUnnecessaryAddrSize, node, message);
    }
}

/// Each node is reported once, with the next one at its address.
fn repeated_addresses(checker: &mut Checker, rule: Rule, bus: NodeId) {
    let (tree, mut last) = (checker.tree, FxHashMap::default());
    for (child, facts) in checker.children(bus).filter(|child| !child.1.unit_address.is_empty()) {
        let disabled = tree[child].value("status").is_some_and(|it| it.to_text() == "disabled");
        if disabled && rule == Rule::UniqueUnitAddressIfEnabled {
            continue;
        }
        if let Some(earlier) = last.insert(facts.unit_address, child) {
            checker.flag(
                rule,
                earlier,
                format_args!("`{}` has the same unit address", tree[child].name),
            );
        }
    }
}
