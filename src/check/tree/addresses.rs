//! `reg`, `ranges`, their cell counts, and unit addresses.

use rustc_hash::FxHashMap;

use super::checker::{Checker, Facts};
use crate::diagnostic::Rule;
use crate::tree::{NodeId, Property};

pub static ADDR_SIZE_CELLS: Rule = Rule::warning(
    "addr_size_cells",
    "Reports nothing itself. Turning it off turns off every rule that reads `#address-cells` and `#size-cells`.",
);
pub static REG_FORMAT: Rule = Rule::warning(
    "reg_format",
    "`reg` is empty, on the root, or not whole entries of the parent's `#address-cells` and `#size-cells` (2 and 1 if missing). The driver gets wrong addresses.",
);
pub static RANGES_FORMAT: Rule = Rule::warning(
    "ranges_format",
    "`ranges` is on the root, is not whole entries, or is empty although the node and its parent have different cell counts. Addresses below it translate wrongly.",
);
pub static DMA_RANGES_FORMAT: Rule =
    Rule::warning("dma_ranges_format", "As ranges_format, for `dma-ranges`.");
pub static UNIT_ADDRESS_VS_REG: Rule = Rule::warning(
    "unit_address_vs_reg",
    "A node has a unit address but no `reg` or `ranges`, or the reverse.",
)
.off_by_default();
pub static UNIT_ADDRESS_FORMAT: Rule =
    Rule::warning("unit_address_format", "A unit address begins with `0x` or with zeros.");
pub static AVOID_DEFAULT_ADDR_SIZE: Rule = Rule::warning(
    "avoid_default_addr_size",
    "A node has `reg` or `ranges`, but its parent lacks `#address-cells` or `#size-cells`. Kernels and loaders disagree on the defaults.",
);
pub static AVOID_UNNECESSARY_ADDR_SIZE: Rule = Rule::warning(
    "avoid_unnecessary_addr_size",
    "A node has cell counts, but no `ranges`, no `dma-ranges` and no child with `reg`.",
)
.off_by_default();
pub static UNIQUE_UNIT_ADDRESS: Rule =
    Rule::warning("unique_unit_address", "Two children of a bus have the same unit address.")
        .off_by_default();
pub static UNIQUE_UNIT_ADDRESS_IF_ENABLED: Rule = Rule::warning(
    "unique_unit_address_if_enabled",
    "Two children of a bus have the same unit address, and neither is disabled.",
)
.off_by_default();

pub static RULES: &[&Rule] = &[
    &ADDR_SIZE_CELLS,
    &REG_FORMAT,
    &RANGES_FORMAT,
    &DMA_RANGES_FORMAT,
    &UNIT_ADDRESS_VS_REG,
    &UNIT_ADDRESS_FORMAT,
    &AVOID_DEFAULT_ADDR_SIZE,
    &AVOID_UNNECESSARY_ADDR_SIZE,
    &UNIQUE_UNIT_ADDRESS,
    &UNIQUE_UNIT_ADDRESS_IF_ENABLED,
];

pub fn check(checker: &mut Checker) {
    let unique = [&UNIQUE_UNIT_ADDRESS, &UNIQUE_UNIT_ADDRESS_IF_ENABLED]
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
            unique.into_iter().flatten().for_each(|rule| repeated_addresses(checker, rule, node));
        }
    }
}

pub fn is_whole(property: &Property, entry_cells: u64) -> bool {
    property.value.len().checked_rem(4 * entry_cells).unwrap_or(property.value.len()) == 0
}

/// Whether a node's `reg` can be read; if not, `reg_format` has said so.
pub fn has_sound_reg(facts: &Facts, parent: &Facts) -> bool {
    let (address, size) = parent.counts();
    facts.reg.is_some_and(|reg| !reg.value.is_empty() && is_whole(reg, address + size))
}

fn on_root(checker: &mut Checker, root: &Facts) {
    let all = [
        (&REG_FORMAT, root.reg),
        (&RANGES_FORMAT, root.ranges),
        (&DMA_RANGES_FORMAT, root.dma_ranges),
    ];
    for (rule, property) in all {
        if let Some(property) = property {
            checker.flag_property(rule, NodeId::ROOT, property, "has no meaning on the root");
        }
    }
}

fn against_parent(checker: &mut Checker, node: NodeId, facts: &Facts, parent: &Facts) {
    let ((address, size), own) = (parent.counts(), facts.counts());
    if let Some(reg) = facts.reg.filter(|_| !has_sound_reg(facts, parent)) {
        let problem = format!(
            "has {} bytes, but an entry has {} (#address-cells is {address}, #size-cells is {size})",
            reg.value.len(),
            4 * (address + size)
        );
        checker.flag_property(&REG_FORMAT, node, reg, problem);
    }
    for (rule, ranges) in [(&RANGES_FORMAT, facts.ranges), (&DMA_RANGES_FORMAT, facts.dma_ranges)] {
        let Some(ranges) = ranges.filter(|_| !facts.bad_counts) else { continue };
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
    if facts.reg.is_some() || facts.ranges.is_some() {
        let lacking = match (parent.address_cells, parent.size_cells) {
            (None, None) => "#address-cells and #size-cells",
            (None, _) => "#address-cells",
            (_, None) => "#size-cells",
            _ => return,
        };
        checker.flag(
            &AVOID_DEFAULT_ADDR_SIZE,
            node,
            format_args!("its parent lacks {lacking}, so its addresses rely on defaults"),
        );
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
        checker.flag(&UNIT_ADDRESS_VS_REG, node, message);
    }
    let start = match facts.unit_address.as_bytes() {
        [b'0', b'x', ..] => "0x",
        [b'0', next, ..] if next.is_ascii_hexdigit() => "zeros",
        _ => return,
    };
    // These buses have rules of their own.
    if !checker.parent(node).is_some_and(|bus| bus.is_pci_bridge || bus.is_simple_bus) {
        checker.flag(
            &UNIT_ADDRESS_FORMAT,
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
        checker.flag(&AVOID_UNNECESSARY_ADDR_SIZE, node, message);
    }
}

/// Each node is reported once, with the next one at its address.
fn repeated_addresses(checker: &mut Checker, rule: &'static Rule, bus: NodeId) {
    let (tree, mut last) = (checker.tree, FxHashMap::default());
    for (child, facts) in checker.children(bus).filter(|child| !child.1.unit_address.is_empty()) {
        let disabled = tree[child].value("status").is_some_and(|it| it.to_text() == "disabled");
        if disabled && std::ptr::eq(rule, &UNIQUE_UNIT_ADDRESS_IF_ENABLED) {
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
