//! A record of known findings, so that only new ones fail.
//!
//! A finding is known by its key: the file's name, the node, the rule, the binding and its subject.
//! The key holds no line, folder, number or wording, so it outlives edits, a kernel that grows and
//! a new release of mkfit. The message is stored for people, and for entries that have no subject.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{decode, Advice, Error, Finding, Location, Position, Result, Rule, Severity, Topic};

const VERSION: u32 = 1;

#[derive(Debug, Default)]
pub struct Baseline {
    /// Where it was read from. Without one it is being recorded, and every finding counts as known.
    file: Option<PathBuf>,
    entries: HashMap<Place, Vec<Entry>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct Place {
    file: String,
    node: Option<String>,
    rule: String,
    binding: Option<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    place: Place,
    /// The first release wrote neither this nor the severity.
    subject: Option<String>,
    severity: Option<String>,
    message: String,
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Entry>,
}

impl Place {
    fn of(finding: &Finding, rule: Rule) -> Self {
        Self {
            file: file_name(finding.file()),
            node: finding.node.clone(),
            rule: rule.name().into(),
            binding: finding.binding.clone(),
        }
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the rule names as the subject or, outside any node, the text that the finding points at.
fn subject(finding: &Finding) -> String {
    match (&finding.subject, &finding.node, &finding.location.position) {
        (Some(subject), ..) => subject.clone(),
        (None, None, Some(position)) => position.text.trim().into(),
        _ => String::new(),
    }
}

fn without_numbers(message: &str) -> impl Iterator<Item = &str> {
    let is_number = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
    message.split_whitespace().filter(move |word| !is_number(word) && !word.ends_with("iB"))
}

impl Entry {
    fn of(finding: &Finding) -> Self {
        Self {
            place: Place::of(finding, finding.rule),
            subject: Some(subject(finding)),
            severity: Some(finding.severity.name().into()),
            message: finding.message.clone(),
        }
    }

    /// A known warning that has become an error is news.
    fn covers(&self, finding: &Finding) -> bool {
        let is_warning = finding.severity == Severity::Warning;
        if let Some(known) = &self.subject {
            let was_error = self.severity.as_deref() == Some(Severity::Error.name());
            return *known == subject(finding) && (is_warning || was_error);
        }
        let names_same_subject = finding.node.is_some()
            && finding.subject.iter().flat_map(|subject| subject.split(['/', ' '])).all(|word| {
                let quoted = format!("`{word}`");
                self.message.contains(&quoted) || !finding.message.contains(&quoted)
            });
        without_numbers(&self.message).eq(without_numbers(&finding.message))
            || is_warning && names_same_subject
            || is_warning && self.place.node.is_none() && is_about_booting(finding.rule)
            || self.place.rule != finding.rule.name() && has_become(&self.message, finding.rule)
    }
}

fn is_about_booting(rule: Rule) -> bool {
    matches!(rule.topic(), Topic::Boot | Topic::Fallback)
}

/// Whether a message of the first release, under a rule that has since been split, is now `rule`'s.
fn has_become(message: &str, rule: Rule) -> bool {
    let words: &[&str] = match rule {
        Rule::PlaceholderPayload => &["holds no kernel"],
        Rule::WrongCompression => &["says compression"],
        Rule::BadCompressedData => &["is damaged", "second member", "cannot be read", "the limit"],
        Rule::WrongFormat => &["is itself a uImage", "bootm cannot start"],
        Rule::WrongArchitecture => &["the kernel is for"],
        Rule::EntryOutside => &["the entry"],
        Rule::MisalignedLoad => &["multiple of"],
        Rule::OutsideMemory => &["the DTB's memory"],
        _ => &[],
    };
    words.iter().any(|words| message.contains(words))
}

impl Baseline {
    pub fn recording() -> Self {
        Self::default()
    }

    pub fn is_recording(&self) -> bool {
        self.file.is_none()
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn parse(text: &[u8], file: &Path) -> Result<Self> {
        let text = &decode(text);
        let stored: Stored = serde_json::from_slice(text).map_err(|error| {
            let line = String::from_utf8_lossy(text)
                .lines()
                .nth(error.line().saturating_sub(1))
                .map(String::from);
            let position = line.map(|text| Position {
                line: error.line() as u32,
                column: error.column().max(1) as u32,
                length: 1,
                text,
            });
            Finding::new(Rule::Malformed, format!("{} is not a baseline: {error}", file.display()))
                .at(Location { position, ..Location::file(file) })
                .advise(Advice::RecordBaseline)
        })?;
        if stored.version != VERSION {
            let message = format!(
                "this baseline has version {}, and this mkfit reads {VERSION}",
                stored.version
            );
            return Err(Error::new(Rule::Unsupported, file, message));
        }
        let mut entries: HashMap<Place, Vec<Entry>> = HashMap::new();
        for entry in stored.findings {
            entries.entry(entry.place.clone()).or_default().push(entry);
        }
        Ok(Self { file: Some(file.into()), entries })
    }

    pub fn knows(&self, finding: &Finding) -> bool {
        if finding.rule.is_fatal() {
            return false;
        }
        let rules = [finding.rule].into_iter().chain(finding.former_rule);
        let mut entries = rules.flat_map(|rule| self.entries_for(finding, rule));
        self.is_recording() || entries.any(|entry| entry.covers(finding))
    }

    /// The first release put what `pack` and `append` found on a whole file: the input, or the output.
    fn entries_for(&self, finding: &Finding, rule: Rule) -> impl Iterator<Item = &Entry> {
        let place = Place::of(finding, rule);
        let files = [finding.file()].into_iter().chain(finding.former_file.as_deref());
        let on_file = |file| Place { file: file_name(file), node: None, ..place.clone() };
        let former: Vec<Place> = files.map(on_file).collect();
        let at = |place: Place| self.entries.get(&place).into_iter().flatten();
        at(place).chain(former.into_iter().flat_map(at).filter(|entry| entry.subject.is_none()))
    }

    /// JSON with one sorted finding a line, which keeps its diffs small.
    pub fn serialize(findings: &[Finding]) -> String {
        let entries: BTreeSet<Entry> = findings.iter().map(Entry::of).collect();
        let lines: Vec<String> =
            entries.iter().map(|entry| format!("\n{}", serde_json::json!(entry))).collect();
        format!("{{\"version\":{VERSION},\"findings\":[{}\n]}}\n", lines.join(","))
    }
}
