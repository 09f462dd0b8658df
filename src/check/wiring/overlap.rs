//! Finds the ranges that overlap, among the `reg` of many nodes.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::devices::{Devices, Site};
use super::reporter::{Description, Reporter};
use crate::diagnostic::Rule;

/// Each range is compared with this many earlier ones at most, which keeps the time linear.
const MOST_OPEN: usize = 16;

/// One entry of a node's `reg`.
#[derive(Clone)]
pub struct Region<'t> {
    pub site: Site<'t>,
    pub range: Range<u64>,
}

pub fn contains(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn span(range: &Range<u64>) -> String {
    format!("{:#x}..{:#x}", range.start, range.end)
}

/// Reports each two nodes once, at the later line. `is_meant` picks the overlaps that are no
/// fault; its first region begins first or, if they begin together, is no shorter.
pub fn report_overlaps<'t>(
    devices: &Devices<'t>,
    reporter: &mut Reporter<'t>,
    rule: Rule,
    mut regions: Vec<Region<'t>>,
    is_meant: impl Fn(&Region, &Region) -> bool,
) {
    regions.sort_by_key(|region| (region.range.start, !region.range.end, region.site.order()));
    let (mut open, mut reported) = (Vec::<&Region>::new(), FxHashSet::default());
    for region in &regions {
        open.retain(|earlier| earlier.range.end > region.range.start);
        for &earlier in &open {
            if earlier.site.node == region.site.node || is_meant(earlier, region) {
                continue;
            }
            let mut pair = [earlier, region];
            pair.sort_by_key(|it| (it.site.order(), it.site.node));
            let [first, second] = pair;
            if reported.insert((first.site.node, second.site.node)) {
                reporter.flag(rule, second.site, || describe(devices, first, second));
            }
        }
        if open.len() < MOST_OPEN {
            open.push(region);
        }
    }
}

fn describe<'t>(devices: &Devices, first: &Region<'t>, second: &Region) -> Description<'t> {
    let [one, other] = [second, first].map(|it| devices.name(it.site.node));
    let shared = first.range.start.max(second.range.start)..first.range.end.min(second.range.end);
    let message =
        format!("`{one}`, at {}, shares {} with `{other}`", span(&second.range), span(&shared));
    Description::new(message).with(first.site, format!("`{other}` is at {}", span(&first.range)))
}
