//! Findings as JSON; `schemas/output.schema.json` describes it.

use serde_json::{json, Value};

use crate::diagnostic::{Finding, Location};

pub fn finding(finding: &Finding) -> Value {
    let mut object = json!({
        "rule": finding.rule.name(),
        "severity": finding.severity.name(),
        "message": finding.message,
    });
    add_place(&mut object, &finding.location);
    for (field, text) in [("node", &finding.node), ("binding", &finding.binding)] {
        if let Some(text) = text {
            object[field] = json!(text);
        }
    }
    for (field, list) in [("help", &finding.help), ("seen_in", &finding.seen_in)] {
        if !list.is_empty() {
            object[field] = json!(list);
        }
    }
    let trail = finding.location.trail.iter().map(|(how, location)| {
        json!({ "how": how, "file": location.file.to_string_lossy(), "line": location.line() })
    });
    if !finding.location.trail.is_empty() {
        object["trail"] = trail.collect();
    }
    if let Some(related) = &finding.related {
        object["related"] = json!({ "message": related.note, "node": related.node });
        add_place(&mut object["related"], &related.location);
    }
    object["count"] = json!(finding.seen_in.len().max(1));
    object
}

fn add_place(object: &mut Value, location: &Location) {
    object["file"] = json!(location.file.to_string_lossy());
    if let Some(position) = &location.position {
        object["line"] = json!(position.line);
        object["column"] = json!(position.column);
    }
}

/// A whole document. JSON lets C1 controls and direction marks pass, but terminals act on them.
pub fn document(value: &Value) -> String {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                text.push_str(&format!("\\u{:04x}", c as u32))
            }
            _ => text.push(c),
        }
    }
    text
}
