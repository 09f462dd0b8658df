//! Draws one configuration's memory, lowest address first.

use std::ops::Range;

use crate::diagnostic::{printable, size};
use crate::ops::inspect::walk::Span;

/// What the drawing meets on its way up.
enum Mark<'a> {
    RamStart(&'a Span),
    RamEnd,
    Used(&'a Span),
}

struct Drawing<'a> {
    text: String,
    address_width: usize,
    banks: Vec<Range<u64>>,
    /// The address that is drawn up to.
    cursor: Option<u64>,
    /// The span that reaches highest so far, and where it ends.
    highest: Option<(&'a Span, u64)>,
}

pub fn draw(spans: &[Span]) -> String {
    let mut drawing = Drawing::new(spans);
    for (address, mark) in marks(spans) {
        drawing.free_up_to(address);
        match mark {
            Mark::RamStart(bank) => {
                let label = format!("start of {} of RAM, by {}", size(bank.size), bank.name);
                drawing.edge(address, "┌────────┐", &label);
            }
            Mark::RamEnd => drawing.edge(address, "└────────┘", "end of RAM"),
            Mark::Used(span) => drawing.used(address, span),
        }
    }
    for span in spans.iter().filter(|span| span.start.is_none()) {
        let label = format!("{} ({}): the loader chooses its place", span.name, span.kind);
        drawing.line(None, "          ", Some(span.size), &label);
    }
    drawing.text
}

fn range(span: &Span) -> Option<Range<u64>> {
    span.start.map(|start| start..start.saturating_add(span.size))
}

/// Sorted by address. A bank ends before anything else at the same address begins.
fn marks(spans: &[Span]) -> Vec<(u64, Mark<'_>)> {
    let mut marks = Vec::new();
    for span in spans {
        let Some(Range { start, end }) = range(span) else { continue };
        if span.kind == "ram" {
            marks.extend([(start, Mark::RamStart(span)), (end, Mark::RamEnd)]);
        } else {
            marks.push((start, Mark::Used(span)));
        }
    }
    marks.sort_by_key(|(address, mark)| (*address, !matches!(mark, Mark::RamEnd)));
    marks
}

impl<'a> Drawing<'a> {
    fn new(spans: &[Span]) -> Self {
        let widths = spans.iter().filter_map(range).map(|range| format!("{:#x}", range.end).len());
        Self {
            text: "Memory map\n".into(),
            address_width: widths.fold(10, usize::max),
            banks: spans.iter().filter(|span| span.kind == "ram").filter_map(range).collect(),
            cursor: None,
            highest: None,
        }
    }

    fn is_in_ram(&self, start: u64, end: u64) -> bool {
        self.banks.is_empty()
            || self.banks.iter().any(|bank| bank.start <= start && end <= bank.end)
    }

    fn free_up_to(&mut self, end: u64) {
        if let Some(start) = self.cursor.filter(|&start| start < end && self.is_in_ram(start, end))
        {
            self.line(Some(start), "│        │", Some(end - start), "free");
        }
    }

    fn edge(&mut self, address: u64, bar: &str, label: &str) {
        self.line(Some(address), bar, None, label);
        self.cursor = self.cursor.max(Some(address));
    }

    fn used(&mut self, start: u64, span: &'a Span) {
        let end = start.saturating_add(span.size);
        let (bar, mut label) = match span.kind {
            "reserved" => ("│////////│", format!("reserved: {}", span.name)),
            "bss" => ("│░░░░░░░░│", format!("{}: BSS", span.name)),
            "fit" => ("│▒▒▒▒▒▒▒▒│", span.name.clone()),
            role => ("│████████│", format!("{} ({role})", span.name)),
        };
        if let Some((other, _)) = self.highest.filter(|&(_, other_end)| start < other_end) {
            label += &format!("  <- overlaps {}", other.name);
        } else if !self.is_in_ram(start, end) {
            label += "  <- outside RAM";
        }
        self.line(Some(start), bar, Some(span.size), &label);
        if self.cursor <= Some(end) {
            (self.cursor, self.highest) = (Some(end), Some((span, end)));
        }
    }

    fn line(&mut self, start: Option<u64>, bar: &str, length: Option<u64>, label: &str) {
        let width = self.address_width;
        let start = start.map_or(" ".repeat(width), |start| format!("{start:#0width$x}"));
        let length = length.map(size).unwrap_or_default();
        self.text += format!("{start} {bar} {length:>10}  {}", printable(label)).trim_end();
        self.text.push('\n');
    }
}
