//! What a subcommand has to say, and how that reaches the user.

use std::process::ExitCode;

use serde_json::{json, Value};

use super::global::{Format, Global};
use super::terminal;
use crate::diagnostic::render::{json, junit, sarif};
use crate::diagnostic::{counted, rule, Report, Result};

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

/// Prints the result and the findings, and picks the exit code.
pub fn deliver(
    result: Result<Reply>,
    mut report: Report,
    command: &str,
    global: &Global,
) -> ExitCode {
    let reply = report.absorb(result).unwrap_or_default();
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
    if let Some(baseline) = report.policy().baseline.as_ref().filter(|_| !report.known().is_empty())
    {
        let verb = if baseline.is_recording() { "now records" } else { "sets aside" };
        terminal::remark(&format!(
            "the baseline {verb} {}",
            counted(report.known().len(), "finding")
        ));
    }
    for (phase, time) in report.timings().iter().filter(|_| global.timings) {
        terminal::remark(&format!("{phase:<16}{:>9.1} ms", time.as_secs_f64() * 1e3));
    }
    if report.findings().iter().any(|finding| finding.rule() == rule::USAGE.name) {
        return ExitCode::from(2);
    }
    ExitCode::from(u8::from(!(ok && printed)))
}

fn document(command: &str, ok: bool, fields: Value, report: &Report) -> Value {
    let mut document = json!({ "command": command, "ok": ok });
    if let (Some(document), Value::Object(fields)) = (document.as_object_mut(), fields) {
        document.extend(fields);
    }
    document["findings"] = report.findings().iter().map(json::finding).collect();
    document
}
