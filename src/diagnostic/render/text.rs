//! Findings for a person at a terminal.

use std::collections::HashMap;
use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::diagnostic::{listed, printable, Finding, Location, Position, Severity};

/// A generated source can be one endless line.
const WIDEST_EXCERPT: usize = 160;
const LONGEST_TRAIL: usize = 8;

/// All findings, those that many DTBs share shown once.
pub fn render(findings: &[Finding], colour: bool) -> String {
    let mut groups: Vec<(&Finding, Vec<String>)> = Vec::new();
    let mut places = HashMap::new();
    for finding in findings {
        let line = finding.line().map(|line| (finding.file(), line));
        let key = (finding.rule.name, line, &finding.node, &finding.binding, &finding.message);
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((finding, Vec::new()));
            groups.len() - 1
        });
        match finding.seen_in.as_slice() {
            [] => groups[place].1.push(finding.file().display().to_string()),
            subjects => groups[place].1.extend_from_slice(subjects),
        }
    }
    let mut text = String::new();
    for (finding, subjects) in groups {
        // Writing to a string cannot fail.
        let _ = write_finding(&mut text, finding, &subjects, colour);
        text.push('\n');
    }
    text
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_finding(f, self, &self.seen_in, false)
    }
}

fn write_finding(
    out: &mut impl Write,
    finding: &Finding,
    subjects: &[String],
    colour: bool,
) -> fmt::Result {
    let style = |hue: AnsiColor| if colour { hue.on_default().bold() } else { Style::new() };
    let alarm =
        style(if finding.severity == Severity::Error { AnsiColor::Red } else { AnsiColor::Yellow });
    let frame = style(AnsiColor::Blue);
    let location = &finding.location;
    let margin = " ".repeat(location.line().map_or(1, |line| line.to_string().len()));

    writeln!(
        out,
        "{alarm}{}[{}]{alarm:#}: {}",
        finding.severity.name(),
        finding.rule.name,
        printable(&finding.message)
    )?;
    if !location.file.as_os_str().is_empty() {
        let node = finding.node.as_deref().map(|node| format!(", in {}", printable(node)));
        writeln!(
            out,
            "{margin}{frame}-->{frame:#} {}{}",
            place(location),
            node.unwrap_or_default()
        )?;
    }
    if let Some(position) = &location.position {
        let (line, indent, width) = excerpt(position);
        writeln!(out, "{frame}{} |{frame:#} {line}", position.line)?;
        writeln!(
            out,
            "{margin} {frame}|{frame:#} {}{alarm}{}{alarm:#}",
            " ".repeat(indent),
            "^".repeat(width)
        )?;
    }
    let mut remark = |kind: &str, text: &str| {
        writeln!(out, "{margin} {frame}={frame:#} {kind}: {}", printable(text))
    };
    for (index, (how, location)) in location.trail.iter().enumerate() {
        if index < LONGEST_TRAIL || index + 1 == finding.location.trail.len() {
            remark("note", &format!("{how} {}", place(location)))?;
        }
    }
    if subjects.len() > 1 {
        remark("note", &format!("found {} times, in {}", subjects.len(), listed(subjects, 3)))?;
    }
    finding.help.iter().try_for_each(|help| remark("help", help))
}

fn place(location: &Location) -> String {
    let file = printable(&location.file.to_string_lossy()).into_owned();
    match &location.position {
        Some(position) => format!("{file}:{}:{}", position.line, position.column),
        None => file,
    }
}

/// The line as it is shown, and the start and width of the underline.
fn excerpt(position: &Position) -> (String, usize, usize) {
    let before = position.column.saturating_sub(1) as usize;
    let skipped = before.saturating_sub(WIDEST_EXCERPT / 2);
    let mut characters = position.text.chars().skip(skipped).take(WIDEST_EXCERPT);
    let mut show = |count: usize| {
        let part: String = characters.by_ref().take(count).collect();
        printable(&part.replace('\t', "    ")).into_owned()
    };
    let (head, marked, tail) =
        (show(before - skipped), show(position.length as usize), show(WIDEST_EXCERPT));
    (format!("{head}{marked}{tail}"), head.chars().count(), marked.chars().count().max(1))
}
