//! Two devices with the same registers.

use std::ops::Range;

use super::devices::Devices;
use super::overlap::{contains, report_overlaps, Region};
use super::reporter::Reporter;
use crate::diagnostic::Rule;
use crate::tree::{big_endian, NodeId};

/// Each address searches its buses' `ranges`, so this keeps the time linear.
const MOST_WINDOWS: usize = 256;
/// A device of its own begins at a multiple of this.
const PAGE: u64 = 0x1000;
/// Words in the names of nodes that commonly use a part of another's registers.
const SUB_BLOCKS: &str =
    "cache intc interrupt-controller mdio phy pinmux pmu poweroff sram system-c";

pub fn register_overlap<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    let regions = devices.enabled.iter().filter_map(|&node| own_registers(devices, node)).collect();
    let is_meant = |first: &Region, second: &Region| is_one_block(devices, first, second);
    report_overlaps(devices, reporter, Rule::RegisterOverlap, regions, is_meant);
}

/// The first entry of `reg`. Further ones are often a few registers of another block.
fn own_registers<'t>(devices: &Devices<'t>, node: NodeId) -> Option<Region<'t>> {
    if !devices.has(node, "compatible") || shares_registers(devices, node) {
        return None;
    }
    let (site, ranges) = devices.reg(node)?;
    Some(Region { site, range: as_cpu_sees(devices, node, ranges.first()?.clone())? })
}

/// Buses, clocks, system controllers and their parts map registers without claiming them.
fn shares_registers(devices: &Devices, node: NodeId) -> bool {
    let is_shared = |node| devices.is_compatible(node, &["syscon", "simple-mfd"]);
    let parent = devices.tree[node].parent().unwrap_or(node);
    devices.has(node, "ranges")
        || devices.has(node, "#clock-cells")
        || devices.is_compatible(node, &["simple-bus"])
        || is_shared(node)
        || is_shared(parent)
        || devices.tree[parent].base_name() == "reserved-memory"
}

/// Whether two nodes describe parts of one block. `first` begins no later than `second`.
fn is_one_block(devices: &Devices, first: &Region, second: &Region) -> bool {
    let nodes @ [one, other] = [first.site.node, second.site.node];
    let begin_together = first.range.start == second.range.start;
    if is_scattered(devices, one) && !begin_together {
        return true;
    } else if !contains(&first.range, &second.range) || devices.are_same_model(one, other) {
        return false;
    }
    let is_sub_block = |node| SUB_BLOCKS.split(' ').any(|word| devices.name(node).contains(word));
    if nodes.into_iter().any(is_sub_block) {
        true
    } else if begin_together {
        nodes.into_iter().any(|node| is_scattered(devices, node))
    } else {
        second.range.start % PAGE != 0
    }
}

/// A device that takes several entries to describe often spans its neighbours.
fn is_scattered(devices: &Devices, node: NodeId) -> bool {
    let (address, size) = devices.tree[node].parent().map_or((0, 0), |it| devices.counts(it));
    let cells = devices.site(node, "reg").map_or(0, |it| it.property.value.as_cells().len());
    cells as u64 > u64::from(address) + u64::from(size)
}

/// A range of a node's `reg`, taken through the `ranges` of each bus above it. None if one of them
/// does not map it.
fn as_cpu_sees(devices: &Devices, node: NodeId, range: Range<u64>) -> Option<Range<u64>> {
    let mut buses = devices.ancestors(node).filter(|&bus| bus != NodeId::ROOT);
    let start = buses.try_fold(range.start, |address, bus| in_parent(devices, bus, address))?;
    Some(start..start.checked_add(range.end - range.start)?)
}

fn in_parent(devices: &Devices, bus: NodeId, address: u64) -> Option<u64> {
    let ranges = devices.site(bus, "ranges")?.property.value.bytes();
    if ranges.is_empty() {
        return Some(address);
    }
    let (own, size) = devices.counts(bus);
    let (1..=2, outer @ 1..=2, 1..=2) = (own, devices.counts(devices.tree[bus].parent()?).0, size)
    else {
        return None;
    };
    let mut windows = ranges.chunks_exact(4 * (own + outer + size) as usize).take(MOST_WINDOWS);
    windows.find_map(|window| {
        let (start, rest) = window.split_at(4 * own as usize);
        let (target, length) = rest.split_at(4 * outer as usize);
        let offset = address.checked_sub(big_endian(start))?;
        if offset >= big_endian(length) {
            return None;
        }
        big_endian(target).checked_add(offset)
    })
}
