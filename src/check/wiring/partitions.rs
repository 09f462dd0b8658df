//! A flash's fixed partitions, against each other and against its size.

use rustc_hash::FxHashSet;

use super::devices::{Devices, Site};
use super::overlap::{contains, report_overlaps, span, Region};
use super::reporter::{Description, Reporter};
use crate::diagnostic::{size, Rule};
use crate::tree::NodeId;

/// Flashes that the CPU maps, so that their `reg` is their size.
const MAPPED: [&str; 4] = ["cfi-flash", "jedec-flash", "mtd-ram", "mtd-rom"];
/// Each table in a flash reads its `reg`, so this keeps the time linear.
const LONGEST_REG: u64 = 256;

/// Families of SPI NOR flash whose names go on with their size in Mbit, as in `w25q128`.
const FAMILIES: &str = "en25qh gd25lq gd25q is25lp is25wp m25p mt25ql mt25qu mx25l mx25r mx25u \
    mx66l mx66u n25q s25fl s25fs w25q w25x";

pub fn check<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    for table in devices.tree.walk_authored().filter(|&table| devices.is_enabled(table)) {
        let partitions = partitions(devices, table);
        if partitions.is_empty() {
            continue;
        }
        outside_flash(devices, table, &partitions, reporter);
        let covers = covers(&partitions);
        let is_meant = |outer: &Region, inner: &Region| {
            let (whole, part) = (&outer.range, &inner.range);
            let shares_one_end = (whole.start == part.start) != (whole.end == part.end);
            contains(whole, part) && (shares_one_end || covers.contains(&outer.site.node))
        };
        report_overlaps(devices, reporter, Rule::PartitionOverlap, partitions, is_meant);
    }
}

/// The partitions that hold two or more others. Like one that begins or ends with another, such a
/// partition is a second view of them: a whole flash, or a firmware of kernel and root.
fn covers(partitions: &[Region]) -> FxHashSet<NodeId> {
    let mut sorted: Vec<&Region> = partitions.iter().collect();
    sorted.sort_by_key(|it| (it.range.start, !it.range.end));
    let holds_rest = |run: &&[&Region]| run.iter().all(|it| contains(&run[0].range, &it.range));
    sorted.windows(3).filter(holds_rest).map(|run| run[0].site.node).collect()
}

/// The older form has them right in the flash's node.
fn partitions<'t>(devices: &Devices<'t>, table: NodeId) -> Vec<Region<'t>> {
    let is_table = devices.is_compatible(table, &["fixed-partitions"]);
    let is_partition = |&node: &NodeId| is_table || devices.tree[node].base_name() == "partition";
    let regs =
        devices.enabled_children(table).filter(is_partition).filter_map(|it| devices.reg(it));
    regs.filter_map(|(site, ranges)| Some(Region { site, range: ranges.first()?.clone() }))
        .collect()
}

fn outside_flash<'t>(
    devices: &Devices<'t>,
    table: NodeId,
    partitions: &[Region<'t>],
    reporter: &mut Reporter<'t>,
) {
    // A table has no `reg`, unless it is a partition or the flash itself.
    let flash = if devices.has(table, "reg") { Some(table) } else { devices.tree[table].parent() };
    let Some((length, stated)) = flash.and_then(|flash| size_of(devices, flash)) else { return };
    for Region { site, range } in partitions.iter().filter(|it| it.range.end > length) {
        reporter.flag(Rule::PartitionOutsideFlash, *site, || {
            let [name, flash] = [site.node, stated.node].map(|it| devices.name(it));
            let message =
                format!("`{name}`, at {}, passes the end of `{flash}` at {length:#x}", span(range));
            Description::new(message).with(stated, format!("this gives it {}", size(length)))
        });
    }
}

/// The bytes in a flash, or in a partition that is split further, and the line that says so.
fn size_of<'t>(devices: &Devices<'t>, flash: NodeId) -> Option<(u64, Site<'t>)> {
    let table = devices.tree[flash].parent()?;
    let is_partition = devices.is_compatible(table, &["fixed-partitions"]);
    if is_partition || devices.is_compatible(flash, &MAPPED) {
        if devices.site(flash, "reg")?.property.value.len() > LONGEST_REG {
            return None;
        }
        // Linux joins the chips of one node.
        let (reg, chips) = devices.reg(flash)?;
        let length = chips.iter().try_fold(0u64, |sum, it| sum.checked_add(it.end - it.start))?;
        return (length > 0).then_some((length, reg));
    }
    let megabits = devices.compatible(flash).find_map(megabits)?;
    Some((megabits << 17, devices.site(flash, "compatible")?))
}

fn megabits(compatible: &str) -> Option<u64> {
    let part = compatible.rsplit(',').next()?;
    let rest = FAMILIES.split(' ').find_map(|family| part.strip_prefix(family))?;
    let rest = rest.strip_prefix('0').unwrap_or(rest);
    let digits = rest.split(|it: char| !it.is_ascii_digit()).next()?;
    // Macronix adds two digits for the series, as in `mx25l12805d`.
    let series = if part.starts_with("mx") { 2 } else { 0 };
    let size: u64 = digits.get(..digits.len().checked_sub(series)?)?.parse().ok()?;
    [16, 32, 64, 128, 256, 512].contains(&size).then_some(size)
}
