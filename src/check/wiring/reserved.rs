//! The regions of `/reserved-memory`, against each other and against the RAM.

use std::ops::Range;

use super::devices::Devices;
use super::overlap::{contains, report_overlaps, span, Region};
use super::reporter::{Description, Reporter};
use crate::content::{memory_nodes, Board};
use crate::diagnostic::{listed, Rule};
use crate::tree::NodeId;

const LARGER_THAN_SRAM: u64 = 16 << 20;
/// This far past the RAM, an address is in a second window on it, such as one without a cache.
const BEYOND_ANY_BANK: u64 = 16 << 30;

pub fn check<'t>(devices: &Devices<'t>, ram: &[Range<u64>], reporter: &mut Reporter<'t>) {
    let regions = regions(devices);
    outside_ram(devices, &regions, ram, reporter);
    report_overlaps(devices, reporter, Rule::ReservedOverlap, regions, |_, _| false);
}

fn regions<'t>(devices: &Devices<'t>) -> Vec<Region<'t>> {
    let is_list = |&node: &NodeId| devices.tree[node].base_name() == "reserved-memory";
    let lists = devices.enabled_children(NodeId::ROOT).filter(is_list);
    let regs =
        lists.flat_map(|list| devices.enabled_children(list)).filter_map(|it| devices.reg(it));
    regs.flat_map(|(site, ranges)| ranges.into_iter().map(move |range| Region { site, range }))
        .collect()
}

/// `ram` is sorted, and no two banks touch.
fn is_astray(devices: &Devices, Region { site, range }: &Region, ram: &[Range<u64>]) -> bool {
    let has = |name| devices.has(site.node, name);
    match ram.get(ram.partition_point(|bank| bank.end <= range.start)) {
        Some(bank) if bank.start < range.end => !contains(bank, range),
        // Below or between the banks lie on-chip memories, and holes that were left on purpose.
        Some(_) => has("reusable") || range.end - range.start >= LARGER_THAN_SRAM,
        None if ram.last().is_some_and(|last| range.start - last.end >= BEYOND_ANY_BANK) => false,
        // A bare `reg` only keeps Linux out, in case there is RAM.
        None => has("reusable") || has("no-map") || has("compatible") || has("phandle"),
    }
}

fn outside_ram<'t>(
    devices: &Devices<'t>,
    regions: &[Region<'t>],
    stated: &[Range<u64>],
    reporter: &mut Reporter<'t>,
) {
    let described = Board::of(devices.tree).memory;
    let ram = if stated.is_empty() { &described } else { stated };
    if ram.is_empty() {
        return;
    }
    let memory = memory_nodes(devices.tree).find_map(|node| devices.site(node, "reg"));
    let banks = listed(ram.iter().map(span), 3);
    for Region { site, range } in regions.iter().filter(|it| is_astray(devices, it, ram)) {
        reporter.flag(Rule::ReservedOutsideRam, *site, || {
            let description = Description::new(format!(
                "`{}`, at {}, is not within the RAM at {banks}",
                devices.name(site.node),
                span(range)
            ));
            match memory {
                Some(memory) if stated.is_empty() => {
                    description.with(memory, "the RAM, unless the loader changes it")
                }
                _ => description,
            }
        });
    }
}
