//! Cuts lists of cells into entries, by the `#…-cells` of buses and providers.

use compact_str::{format_compact, CompactString};
use rustc_hash::FxHashMap;

use super::value::{Decoded, Numbers};
use crate::bindings::kind::{Kind, Shape, Typing};
use crate::tree::links::names_gpios;
use crate::tree::{Node, NodeId, Tree};

/// What an overlay has in place of a phandle from its base.
const UNRESOLVED: u32 = u32::MAX;

/// The cell counts that apply to a node. In an overlay, the base may be the one to know them.
#[derive(Clone, Copy, Default)]
pub struct Cells {
    address: Option<usize>,
    size: Option<usize>,
    interrupt: Option<usize>,
    in_gpio_hog: bool,
}

/// A node's own counts.
#[derive(Clone, Copy)]
pub struct OwnCells(Cells);

impl OwnCells {
    pub fn of(node: &Node) -> Self {
        let count = |name| node.cell(name).map(bounded);
        Self(Cells {
            address: count("#address-cells"),
            size: count("#size-cells"),
            interrupt: count("#interrupt-cells"),
            in_gpio_hog: node.has("gpio-hog"),
        })
    }
}

/// Keeps sums of counts from overflowing.
fn bounded(count: u32) -> usize {
    count.min(1 << 24) as usize
}

pub struct RowSplitter<'t> {
    tree: &'t Tree,
    is_overlay: bool,
    by_phandle: FxHashMap<u32, NodeId>,
    counts: FxHashMap<(u32, CompactString), usize>,
}

impl<'t> RowSplitter<'t> {
    pub fn new(tree: &'t Tree, is_overlay: bool) -> Self {
        let by_phandle = tree.walk().filter_map(|id| Some((tree[id].phandle()?, id))).collect();
        Self { tree, is_overlay, by_phandle, counts: FxHashMap::default() }
    }

    pub fn at_root(&self) -> Cells {
        if self.is_overlay {
            return Cells::default();
        }
        Cells { address: Some(2), size: Some(1), interrupt: Some(1), in_gpio_hog: false }
    }

    /// The counts for a node's properties, given those that its parent hands down.
    pub fn enter(&mut self, node: &Node, OwnCells(own): OwnCells, mut cells: Cells) -> Cells {
        if let Some(parent) = node.cell("interrupt-parent") {
            cells.interrupt = self.count(parent, "#interrupt-cells");
        }
        Cells { in_gpio_hog: cells.in_gpio_hog || own.in_gpio_hog, ..cells }
    }

    pub fn hand_down(&self, OwnCells(own): OwnCells, cells: Cells) -> Cells {
        let above = if self.is_overlay { Cells::default() } else { cells };
        Cells {
            address: own.address.or(above.address),
            size: own.size.or(above.size),
            interrupt: own.interrupt.or(above.interrupt),
            ..cells
        }
    }

    /// A provider's count, 0 if it states none; `None` if no node has the phandle.
    fn count(&mut self, phandle: u32, name: &str) -> Option<usize> {
        let provider = &self.tree[*self.by_phandle.get(&phandle)?];
        let count = self.counts.entry((phandle, name.into()));
        Some(*count.or_insert_with(|| provider.cell(name).map_or(0, bounded)))
    }

    /// The length of a phandle and its arguments. A phandle of 0 is an empty entry.
    fn specifier(&mut self, numbers: Numbers, at: usize, name: &str) -> Option<usize> {
        match numbers.cell(at)? {
            0 => Some(1),
            phandle => Some(1 + self.count(phandle, name)?),
        }
    }

    pub fn split(
        &mut self,
        name: &str,
        value: Decoded<'t>,
        typing: &Typing,
        own: OwnCells,
        cells: Cells,
    ) -> Decoded<'t> {
        let Decoded::Table(numbers, ends) = value else { return value };
        let OwnCells(own) = own;
        let has = |kind| typing.kinds.contains(&kind);
        if self.is_overlay && refers_to_base(name, typing, numbers) {
            return Decoded::Opaque;
        }
        let stated = |count: Option<usize>| count.or((!self.is_overlay).then_some(0));
        let sum = |counts: &[Option<usize>]| counts.iter().copied().sum::<Option<usize>>();
        let evenly = |length: Option<usize>| match length {
            None if self.is_overlay => Decoded::Opaque,
            _ => Decoded::Table(numbers, numbers.rows(|_| length)),
        };
        let ends = match name {
            "interrupts" => return evenly(cells.interrupt),
            "ranges" | "dma-ranges" => {
                return evenly(sum(&[cells.address, stated(own.address), stated(own.size)]))
            }
            _ if has(Kind::Address) => return evenly(sum(&[cells.address, cells.size])),
            "interrupt-map" => {
                let child = own.address.unwrap_or(0) + own.interrupt.unwrap_or(0);
                self.map(numbers, child, &["#address-cells", "#interrupt-cells"], 0)
            }
            "iommu-map" => self.map(numbers, 1, &["#iommu-cells"], 1),
            _ if names_gpios(name) && !cells.in_gpio_hog => {
                numbers.rows(|at| self.specifier(numbers, at, "#gpio-cells"))
            }
            // A count of masters to some controllers, and their bare phandles to others.
            "dma-masters" if self.is_small_count(numbers) => return Decoded::Number(numbers),
            "dma-masters" => numbers.rows(|_| Some(1)),
            _ if has(Kind::PhandleArray)
                && ends.len() == 1
                && !typing.shape.is_some_and(Shape::is_fixed) =>
            {
                self.specifiers(name, numbers).unwrap_or(ends)
            }
            _ => ends,
        };
        Decoded::Table(numbers, ends)
    }

    fn is_small_count(&mut self, numbers: Numbers) -> bool {
        matches!(numbers.cell(0), Some(count @ 1..=4) if self.count(count, "#dma-cells").unwrap_or(0) == 0)
    }

    /// Entries of `before` cells, a phandle, as many cells as its node asks for, and `after` more.
    fn map(&mut self, numbers: Numbers, before: usize, counts: &[&str], after: usize) -> Vec<u32> {
        let mut length = None;
        numbers.rows(|at| {
            let phandle = numbers.cell(at + before)?;
            let arguments: Option<usize> =
                counts.iter().map(|name| self.count(phandle, name)).sum();
            length = arguments.map(|arguments| before + 1 + arguments + after).or(length);
            length
        })
    }

    fn specifiers(&mut self, name: &str, numbers: Numbers) -> Option<Vec<u32>> {
        let provided = match name {
            "memory-region" => return Some(numbers.rows(|_| Some(1))),
            "gpio-ranges" => {
                return Some(numbers.rows(|at| Some(if numbers.get(at) == 0 { 1 } else { 4 })))
            }
            "assigned-clocks" | "assigned-clock-parents" => "clock",
            "cooling-device" => "cooling",
            "interrupts-extended" | "msi-ranges" => "interrupt",
            "mboxes" => "mbox",
            "msi-parent" => "msi",
            "sound-dai" => name,
            _ if name.contains("gpio") => return None,
            _ => name.strip_suffix('s')?,
        };
        let count = format_compact!("#{provided}-cells");
        let mut is_cut_short = false;
        let mut ends = numbers.rows(|at| {
            let first = self.specifier(numbers, at, &count);
            is_cut_short = first.is_none();
            let first = first?;
            Some(match name {
                "msi-ranges" => first + 1,
                "interconnects" => first + self.specifier(numbers, at + first, &count).unwrap_or(0),
                _ => first,
            })
        });
        // What starts with no phandle is no entry. Alone, it is left for the binding to judge.
        if is_cut_short && (ends.len() > 1 || name.strip_suffix('s') != Some(provided)) {
            ends.pop();
        }
        Some(ends)
    }
}

/// Whether an overlay's list holds a phandle whose node, and so whose count, is in the base.
fn refers_to_base(name: &str, typing: &Typing, numbers: Numbers) -> bool {
    let holds_phandles =
        typing.kinds.contains(&Kind::PhandleArray) || matches!(name, "interrupt-map" | "iommu-map");
    holds_phandles && (0..numbers.len()).any(|at| numbers.cell(at) == Some(UNRESOLVED))
}
