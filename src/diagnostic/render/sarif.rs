//! Findings as SARIF 2.1.0, which code-scanning services read.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{json, Value};

use crate::diagnostic::{Finding, Location, Severity};

pub fn render(findings: &[Finding]) -> String {
    let rules: BTreeMap<_, _> =
        findings.iter().map(|finding| (finding.rule.name(), finding.rule)).collect();
    let rules = rules.values().map(|rule| {
        json!({
            "id": rule.name(),
            "fullDescription": { "text": rule.explanation() },
            "defaultConfiguration": { "level": Severity::usual(*rule).name() },
        })
    });
    super::json::document(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "mkfit", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(result).collect::<Value>(),
        }],
    }))
}

fn result(finding: &Finding) -> Value {
    let lines: Vec<&str> =
        [&finding.message].into_iter().chain(&finding.help).map(String::as_str).collect();
    let mut result = json!({
        "ruleId": finding.rule.name(),
        "level": finding.severity.name(),
        "message": { "text": lines.join("\n") },
        "locations": [place(&finding.location, finding.node())],
        "occurrenceCount": finding.seen_in.len().max(1),
    });
    if let Some(related) = &finding.related {
        let mut other = place(&related.location, Some(&related.node));
        other["message"] = json!({ "text": related.note });
        result["relatedLocations"] = json!([other]);
    }
    result
}

fn place(location: &Location, node: Option<&str>) -> Value {
    let mut place = json!({});
    if !location.file.as_os_str().is_empty() {
        place["physicalLocation"] = json!({ "artifactLocation": { "uri": uri(&location.file) } });
    }
    if let Some(position) = &location.position {
        place["physicalLocation"]["region"] =
            json!({ "startLine": position.line, "startColumn": position.column });
    }
    if let Some(node) = node {
        place["logicalLocations"] = json!([{ "fullyQualifiedName": node }]);
    }
    place
}

fn uri(path: &Path) -> String {
    let mut uri = String::from(if path.is_absolute() { "file://" } else { "" });
    for &byte in path.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri.push_str(&format!("%{byte:02X}"));
        }
    }
    uri
}
