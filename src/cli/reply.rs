//! What a subcommand has to say, and how that reaches the user.

use std::process::ExitCode;

use serde_json::{json, Value};

use super::global::{Format, Global};
use super::{advice, terminal};
use crate::diagnostic::render::{json, junit, sarif};
use crate::diagnostic::{
    counted, printable, Finding, Note, Report, Result, Rule, Severity, Unchecked,
};

const MOST_UNCHECKED: usize = 8;

#[derive(Default)]
pub struct Reply {
    /// Goes to stdout as it is, so text from a file must have passed `printable`.
    pub text: Vec<u8>,
    /// An object whose fields join the document of `--format json`.
    pub json: Value,
    /// Exits 1 with no finding, as `diff` does.
    pub differs: bool,
}

impl Reply {
    pub fn new(text: impl Into<Vec<u8>>, json: Value) -> Self {
        Self { text: text.into(), json, differs: false }
    }

    /// For a command that says nothing on success, as a compiler does.
    pub fn quiet(json: Value) -> Self {
        Self { json, ..Self::default() }
    }
}

/// A line for each check that could not be made.
pub fn unchecked(report: &Report) -> String {
    let mut text = String::new();
    for Unchecked { subject, reason, advice } in report.unchecked().iter().take(MOST_UNCHECKED) {
        let remedy = advice
            .and_then(advice::for_commands)
            .map_or(String::new(), |words| format!("; {words}"));
        text += &format!("Not checked: {}, since {reason}{remedy}\n", printable(subject));
    }
    if let Some(more @ 1..) = report.unchecked().len().checked_sub(MOST_UNCHECKED) {
        text += &format!("Not checked: {more} more, which --format json lists\n");
    }
    text
}

/// Prints the result and the findings, and picks the exit code.
pub fn deliver(
    result: Result<Reply>,
    mut report: Report,
    command: &str,
    global: &Global,
) -> ExitCode {
    let reply = report.absorb(result).unwrap_or_default();
    report.word_advice(advice::for_commands);
    let ok = !report.failed() && !reply.differs;
    let output = match global.format {
        Format::Text => reply.text,
        Format::Json => json::document(&document(command, ok, reply.json, &report)).into(),
        Format::Sarif => sarif::render(report.findings()).into(),
        Format::Junit => {
            junit::render(&format!("mkfit {command}"), report.findings(), global.strict).into()
        }
    };
    let printed = report.absorb(terminal::print(&output)).is_some();
    if global.format != Format::Json || !printed {
        terminal::print_findings(report.findings());
    }
    if ok {
        report.notes().iter().for_each(print_note);
    }
    print_baseline_count(&report);
    if global.timings {
        for (phase, time) in report.timings() {
            terminal::remark(&format!("{phase:<16}{:>9.1} ms", time.as_secs_f64() * 1e3));
        }
    }
    if report.has(Rule::Usage) {
        return ExitCode::from(2);
    }
    ExitCode::from(u8::from(!(ok && printed)))
}

fn print_baseline_count(report: &Report) {
    let Some(baseline) = &report.policy().baseline else { return };
    if report.known().is_empty() {
        return;
    }
    let verb = if baseline.is_recording() { "now records" } else { "sets aside" };
    let findings = counted(report.known().len(), "finding");
    terminal::remark(&format!("the baseline {verb} {findings}"));
    // A mistyped path records a new one too, so what would have failed the run is named.
    if baseline.is_recording() {
        let fails =
            |finding: &&Finding| report.policy().strict || finding.severity == Severity::Error;
        for finding in report.known().iter().filter(fails) {
            let line = format!(
                "  {}: {}: {}",
                finding.file().display(),
                finding.rule.name(),
                finding.message
            );
            terminal::remark(&printable(&line));
        }
    }
}

/// Notes are not findings: nothing is known to be wrong, so `--strict` passes.
fn print_note(Note { text, advice }: &Note) {
    let mut parts = vec![printable(text).to_string()];
    parts.extend(advice.iter().copied().filter_map(advice::for_commands));
    terminal::remark(&format!("note: {}", parts.join("; ")));
}

fn document(command: &str, ok: bool, fields: Value, report: &Report) -> Value {
    let mut document = json!({ "command": command, "ok": ok });
    if let (Some(document), Value::Object(fields)) = (document.as_object_mut(), fields) {
        document.extend(fields);
    }
    if !report.unchecked().is_empty() {
        let fields = |it: &Unchecked| json!({ "subject": it.subject, "reason": it.reason });
        document["unchecked"] = report.unchecked().iter().map(fields).collect();
    }
    document["findings"] = report.findings().iter().map(json::finding).collect();
    document
}
