//! Findings for a person at a terminal, drawn by `annotate-snippets`.

use std::collections::HashMap;
use std::fmt;

use annotate_snippets::{
    Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title,
};

use super::kinds;
use crate::diagnostic::{listed, printable, Finding, Location, Severity};

/// A longer line is shown only around its mark.
const WIDEST_EXCERPT: usize = 160;
/// A generated source can be one endless line, and drawing takes time for all that comes before
/// the mark. Past this column, a finding only names its place.
const LAST_DRAWN_COLUMN: usize = 400;
const LONGEST_TRAIL: usize = 8;

/// All findings. A file's warnings of one kind are shown once, and so is what many files share.
pub fn render(findings: &[Finding], colour: bool) -> String {
    let mut groups: Vec<(&Finding, Vec<String>, Option<String>)> = Vec::new();
    let mut places = HashMap::new();
    for kind in kinds::gather(findings) {
        let (finding, note) = (kind.first, kind.note());
        let line = finding.line().map(|line| (finding.file(), line));
        let key = (finding.rule, line, &finding.node, &finding.binding, &finding.message);
        let place = *places.entry((key, note.clone())).or_insert_with(|| {
            groups.push((finding, Vec::new(), note));
            groups.len() - 1
        });
        match finding.seen_in.as_slice() {
            [] => groups[place].1.push(finding.file().display().to_string()),
            subjects => groups[place].1.extend_from_slice(subjects),
        }
    }
    groups
        .into_iter()
        .map(|(finding, subjects, note)| draw(finding, &subjects, note, colour) + "\n")
        .collect()
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&draw(self, &self.seen_in, None, false))
    }
}

fn draw(finding: &Finding, subjects: &[String], last_note: Option<String>, colour: bool) -> String {
    let mut notes = Vec::new();
    let mut second_spans = Vec::new();
    for (how, location) in shortened(&finding.location.trail) {
        match snippet(location, AnnotationKind::Context, None) {
            Some(snippet) => {
                second_spans.push(Level::NOTE.secondary_title(printable(how)).element(snippet));
            }
            None => notes.push(format!("{how} {}", place(location))),
        }
    }
    if let Some(related) = &finding.related {
        let title = Level::NOTE.secondary_title(printable(&related.note));
        let node = Some(related.node.as_str());
        second_spans
            .insert(0, pointing_at(title, &related.location, AnnotationKind::Context, node));
    }
    if subjects.len() > 1 {
        notes.push(format!("found {} times, in {}", subjects.len(), listed(subjects, 3)));
    }
    notes.extend(last_note);
    let main = headline(finding)
        .elements(notes.iter().map(|note| Level::NOTE.message(printable(note))))
        .elements(finding.help.iter().map(|help| Level::HELP.message(printable(help))));
    let groups: Vec<Group> = [main].into_iter().chain(second_spans).collect();
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(WIDEST_EXCERPT).render(&groups) + "\n"
}

/// The message, and the place that it is about.
fn headline(finding: &Finding) -> Group<'_> {
    let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(printable(&finding.message)).id(finding.rule());
    pointing_at(title, &finding.location, AnnotationKind::Primary, finding.node.as_deref())
}

fn pointing_at<'a>(
    title: Title<'a>,
    location: &Location,
    kind: AnnotationKind,
    node: Option<&str>,
) -> Group<'a> {
    if location.file.as_os_str().is_empty() {
        return Group::with_title(title);
    }
    let node = node.map(|node| format!("in {}", printable(node)));
    match (snippet(location, kind, node.clone()), node) {
        (Some(snippet), _) => title.element(snippet),
        (None, Some(node)) => title.element(Origin::path(format!("{}, {node}", place(location)))),
        (None, None) => title.element(Origin::path(place(location))),
    }
}

/// The first steps of a trail, and its last.
fn shortened<T>(trail: &[T]) -> impl Iterator<Item = &T> {
    let (first, rest) = trail.split_at(trail.len().min(LONGEST_TRAIL));
    first.iter().chain(rest.last())
}

/// The line with its mark, if the location holds the text that it points at.
fn snippet(
    location: &Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Option<Snippet<'static, Annotation<'static>>> {
    let position = location.position.as_ref().filter(|position| !position.text.is_empty())?;
    let column = position.column as usize;
    if column > LAST_DRAWN_COLUMN {
        return None;
    }
    let line: String = position.text.chars().take(column + WIDEST_EXCERPT).map(harmless).collect();
    let mut boundaries = line.char_indices().map(|(offset, _)| offset).chain([line.len()]);
    let start = boundaries.nth(column.saturating_sub(1))?;
    let end = boundaries.take(position.length as usize).last().unwrap_or(start);
    let snippet = Snippet::source(line).path(file_name(location));
    Some(snippet.line_start(position.line as usize).annotation(kind.span(start..end).label(label)))
}

/// One character for one, because the column that is printed is counted in the line as shown.
fn harmless(c: char) -> char {
    let mut buffer = [0; 4];
    let text = &*c.encode_utf8(&mut buffer);
    if c == '\t' || printable(text) == text {
        c
    } else {
        char::REPLACEMENT_CHARACTER
    }
}

fn file_name(location: &Location) -> String {
    printable(&location.file.to_string_lossy()).into_owned()
}

fn place(location: &Location) -> String {
    match &location.position {
        Some(position) => format!("{}:{}:{}", file_name(location), position.line, position.column),
        None => file_name(location),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::diagnostic::{Position, Rule};

    fn drawn(text: &str, line: u32, column: u32, length: u32) -> String {
        let position = Some(Position { line, column, length, text: text.into() });
        let location = Location { position, ..Location::file("a.dts") };
        Finding::new(Rule::Malformed, "wrong").at(location).on_node("/soc").to_string()
    }

    #[test]
    fn the_mark_lies_under_its_word_after_tabs_and_wide_characters() {
        let expected = [
            "error[malformed]: wrong",
            " --> a.dts:3:12",
            "  |",
            "3 |     a = \"日本\", oops;",
            "  |                 ^^^^ in /soc",
        ];
        let shown = drawn("\ta = \"日本\", oops;", 3, 12, 4);
        assert_eq!(shown.lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn an_endless_line_is_cut_and_keeps_its_column() {
        let line = "word ".repeat(1 << 20);
        for column in [1, 301, 2001, 4_000_001] {
            let shown = drawn(&line, 1, column, 4);
            assert!(shown.len() < 500 && shown.contains(&format!("a.dts:1:{column}")), "{shown}");
        }
    }

    proptest! {
        #[test]
        fn any_line_is_drawn_with_its_true_place(
            text in "[ \t]{0,60}[a \t日é\u{301}\u{200d}\u{3000}\u{a0}😀\x1b\r\u{9b}\u{202e}]{0,300}",
            line in prop_oneof![Just(0), Just(u32::MAX), 1..200u32],
            column in 1..400u32,
            length in 0..400u32,
        ) {
            let shown = drawn(&text, line, column, length);
            prop_assert!(shown.contains(&format!("a.dts:{line}:{column}")), "{}", shown);
            prop_assert!(shown.lines().all(|line| printable(line) == line), "{}", shown);
        }
    }
}
