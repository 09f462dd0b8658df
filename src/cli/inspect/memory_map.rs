//! Draws one configuration's memory, lowest address first.

use crate::diagnostic::{printable, size};
use crate::ops::inspect::Span;

pub fn draw(spans: &[Span]) -> String {
    let placed: Vec<(u64, u64, &Span)> = spans
        .iter()
        .filter_map(|span| Some((span.start?, span.start?.saturating_add(span.size), span)))
        .collect();
    let width = placed.iter().map(|(_, end, _)| format!("{end:#x}").len()).fold(10, usize::max);
    let banks: Vec<_> = placed.iter().filter(|(_, _, span)| span.kind == "ram").collect();
    let mut lines = vec![String::from("Memory map")];
    let mut line = |start: Option<u64>, bar: &str, length: Option<u64>, label: &str| {
        let start = start.map_or(" ".repeat(width), |start| format!("{start:#0width$x}"));
        lines.push(
            format!(
                "{start} {bar} {:>10}  {}",
                length.map(size).unwrap_or_default(),
                printable(label)
            )
            .trim_end()
            .into(),
        );
    };

    // The ends of the banks are edges to draw too.
    let mut edges: Vec<_> = placed
        .iter()
        .map(|&(start, end, span)| (start, end, Some(span)))
        .chain(banks.iter().map(|bank| (bank.1, bank.1, None)))
        .collect();
    edges.sort_by_key(|edge| (edge.0, edge.2.is_some()));
    // The span that reaches highest so far, and where it ends.
    let (mut cursor, mut highest): (Option<u64>, Option<&Span>) = (None, None);
    for (start, end, span) in edges {
        let in_ram = |start: u64, end: u64| {
            banks.is_empty() || banks.iter().any(|bank| bank.0 <= start && end <= bank.1)
        };
        if let Some(free) = cursor.filter(|&cursor| cursor < start && in_ram(cursor, start)) {
            line(Some(free), "│        │", Some(start - free), "free");
        }
        let Some(span) = span.filter(|span| span.kind != "ram") else {
            match span {
                Some(bank) => line(
                    Some(start),
                    "┌────────┐",
                    None,
                    &format!("start of {} of RAM, by {}", size(bank.size), bank.name),
                ),
                None => line(Some(start), "└────────┘", None, "end of RAM"),
            }
            cursor = cursor.max(Some(start));
            continue;
        };
        let (bar, mut label) = match span.kind {
            "reserved" => ("│////////│", format!("reserved: {}", span.name)),
            "bss" => ("│░░░░░░░░│", format!("{}: BSS", span.name)),
            "fit" => ("│▒▒▒▒▒▒▒▒│", span.name.clone()),
            role => ("│████████│", format!("{} ({role})", span.name)),
        };
        if let Some(other) = highest
            .filter(|other| other.start.is_some_and(|from| start < from.saturating_add(other.size)))
        {
            label += &format!("  <- overlaps {}", other.name);
        } else if !in_ram(start, end) {
            label += "  <- outside RAM";
        }
        line(Some(start), bar, Some(span.size), &label);
        if cursor <= Some(end) {
            (cursor, highest) = (Some(end), Some(span));
        }
    }
    for span in spans.iter().filter(|span| span.start.is_none()) {
        line(
            None,
            "          ",
            Some(span.size),
            &format!("{} ({}): U-Boot chooses its place", span.name, span.kind),
        );
    }
    lines.join("\n") + "\n"
}
