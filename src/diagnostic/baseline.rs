//! A record of known findings, so that only new ones fail.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{rule, Error, Finding, Location, Position, Result};

const VERSION: u32 = 1;

#[derive(Debug, Default)]
pub struct Baseline {
    /// While a baseline is being recorded, every finding counts as known.
    recording: bool,
    entries: BTreeSet<Entry>,
}

/// Holds no line and no folder, so that it outlives edits and moves of the checkout.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    file: String,
    node: Option<String>,
    rule: String,
    binding: Option<String>,
    message: String,
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    findings: BTreeSet<Entry>,
}

impl Entry {
    fn of(finding: &Finding) -> Self {
        Self {
            file: finding.file().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            node: finding.node.clone(),
            rule: finding.rule.name.into(),
            binding: finding.binding.clone(),
            message: finding.message.clone(),
        }
    }
}

impl Baseline {
    pub fn recording() -> Self {
        Self { recording: true, ..Self::default() }
    }

    pub fn is_recording(&self) -> bool {
        self.recording
    }

    pub fn parse(text: &[u8], file: &Path) -> Result<Self> {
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
            Finding::new(&rule::MALFORMED, format!("{} is not a baseline: {error}", file.display()))
                .at(Location { position, ..Location::file(file) })
                .help("record it again with --update-baseline")
        })?;
        if stored.version != VERSION {
            let message = format!(
                "this baseline has version {}, and this mkfit reads {VERSION}",
                stored.version
            );
            return Err(Error::new(&rule::UNSUPPORTED, file, message));
        }
        Ok(Self { recording: false, entries: stored.findings })
    }

    pub fn knows(&self, finding: &Finding) -> bool {
        !finding.rule.fatal && (self.recording || self.entries.contains(&Entry::of(finding)))
    }

    /// JSON with one sorted finding a line, which keeps its diffs small.
    pub fn serialize(findings: &[Finding]) -> String {
        let entries: BTreeSet<Entry> = findings.iter().map(Entry::of).collect();
        let lines: Vec<String> =
            entries.iter().map(|entry| format!("\n{}", serde_json::json!(entry))).collect();
        format!("{{\"version\":{VERSION},\"findings\":[{}\n]}}\n", lines.join(","))
    }
}
