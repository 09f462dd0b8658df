//! Findings as SARIF 2.1.0, which code-scanning services read.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{json, Value};

use crate::diagnostic::Finding;

pub fn render(findings: &[Finding]) -> String {
    let rules: BTreeMap<_, _> =
        findings.iter().map(|finding| (finding.rule.name, finding.rule)).collect();
    let rules = rules.values().map(|rule| {
        json!({
            "id": rule.name,
            "fullDescription": { "text": rule.explanation },
            "defaultConfiguration": { "level": rule.severity.name() },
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
    let mut location = json!({});
    if !finding.file().as_os_str().is_empty() {
        location["physicalLocation"] =
            json!({ "artifactLocation": { "uri": uri(finding.file()) } });
    }
    if let Some(position) = &finding.location.position {
        location["physicalLocation"]["region"] =
            json!({ "startLine": position.line, "startColumn": position.column });
    }
    if let Some(node) = &finding.node {
        location["logicalLocations"] = json!([{ "fullyQualifiedName": node }]);
    }
    let lines: Vec<&str> =
        [&finding.message].into_iter().chain(&finding.help).map(String::as_str).collect();
    json!({
        "ruleId": finding.rule.name,
        "level": finding.severity.name(),
        "message": { "text": lines.join("\n") },
        "locations": [location],
        "occurrenceCount": finding.seen_in.len().max(1),
    })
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
