//! `mkfit explain --log`: each message of a failed boot, with its causes below it.

use std::path::Path;

use serde_json::{json, Value};

use super::wrap::wrap;
use crate::cli::advice;
use crate::cli::reply::Reply;
use crate::diagnostic::render::json;
use crate::diagnostic::{counted, printable, Finding, Result, Rule};
use crate::ops::explain::{self, Boot, Examination, Kind, Need, Sighting, Verdict};
use crate::ops::verify::Request;

/// Up to this many causes of a message are also described.
const FEW_CAUSES: usize = 3;
const MOST_FINDINGS: usize = 4;
const LABEL_WIDTH: usize = 13;

pub fn run(path: &Path, image: Option<&Path>, request: Request) -> Result<Reply> {
    let log = explain::read_log(path)?;
    let mut examined =
        image.map(|image| explain::examine(image, &log.boot, request)).transpose()?;
    examined.iter_mut().for_each(|it| it.report.word_advice(advice::for_commands));
    let (name, examined) = (printable(&path.to_string_lossy()).into_owned(), examined.as_ref());

    let mut parts: Vec<String> =
        log.sightings.iter().map(|it| message(&name, it, examined)).collect();
    let messages = log.sightings.iter().map(|sighting| fields(sighting, examined));
    let mut document =
        json!({ "log": path.to_string_lossy(), "messages": messages.collect::<Value>() });
    if parts.is_empty() {
        parts.push(format!("{name} holds no message of a failed boot that mkfit knows.\n"));
    } else if examined.is_none() {
        parts.push("Name the image too, and mkfit says which of these causes holds.\n".into());
    }
    if let (Some(image), Some(examined)) = (image, examined) {
        let is_other = |finding: &&Finding| {
            !log.sightings.iter().any(|it| it.message.rules.contains(&finding.rule))
        };
        let others: Vec<&Finding> = examined.report.findings().iter().filter(is_other).collect();
        parts.insert(0, heading(image, examined));
        if !others.is_empty() {
            parts.push(format!("Also found in the image:\n{}", findings("", &others)));
        }
        document["image"] = json!(image.to_string_lossy());
        document["other_findings"] = others.into_iter().map(json::finding).collect();
    }
    Ok(Reply::new(parts.join("\n"), document))
}

fn heading(image: &Path, examined: &Examination) -> String {
    let Boot { loader, release, address, configurations } = &examined.boot;
    let facts = [
        loader.map(|loader| loader.name().to_string()),
        release.map(|release| format!("release {release}")),
        address.map(|address| format!("the image at {address:#x}")),
        (!configurations.is_empty())
            .then(|| format!("configuration `{}`", configurations.join("#"))),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let mut text = format!("Checked {}", image.display());
    if !facts.is_empty() {
        text += &format!(" with what the log shows: {facts}");
    }
    if let Some(name) = &examined.unknown_configuration {
        text += &format!(". It has no configuration `{name}`, so the board booted another image");
    }
    format!("{}.\n", printable(&text))
}

fn message(log: &str, sighting: &Sighting, examined: Option<&Examination>) -> String {
    let mut text = format!("{log}:{}: {}", sighting.line, sighting.text);
    if sighting.message.kind == Kind::LastWords {
        text += " (and nothing after it)";
    }
    if sighting.count > 1 {
        text += &format!(" ({})", counted(sighting.count, "time"));
    }
    let rules = sighting.message.rules;
    text.push('\n');
    text += &examined.map_or_else(|| candidates(rules), |examined| verdicts(rules, examined));
    let is_settled =
        examined.is_some_and(|it| rules.iter().any(|&rule| it.verdict(rule) == Verdict::Holds));
    match sighting.message.outside {
        Some(cause) if !is_settled => text + &labelled("or else", cause),
        _ => text,
    }
}

/// A label, and text that keeps to its right.
fn labelled(label: &str, text: &str) -> String {
    let indent = format!("\n{:LABEL_WIDTH$}", "");
    let text = wrap(&printable(text), LABEL_WIDTH).replace('\n', &indent);
    format!("{:LABEL_WIDTH$}{text}\n", format!("  {label}"))
}

fn names(rules: &[Rule]) -> String {
    rules.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", ")
}

fn candidates(rules: &[Rule]) -> String {
    let (first, rest) = rules.split_at(rules.len().min(FEW_CAUSES));
    let describe = |(index, rule): (usize, &Rule)| {
        let label = if index == 0 { "cause" } else { "or" };
        labelled(label, &format!("{}: {}", rule.name(), rule.explanation()))
    };
    let mut text: String = first.iter().enumerate().map(describe).collect();
    if !rest.is_empty() {
        text += &labelled("or", &names(rest));
    }
    text
}

fn words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Holds => "holds",
        Verdict::MayHold => "may hold",
        Verdict::NotFound => "not found",
        Verdict::Unchecked(_) => "unchecked",
    }
}

fn reason(need: Need) -> &'static str {
    match need {
        Need::ReadableImage => "the image cannot be read",
        Need::Keys => "give the board's control DTB or a certificate with --key",
        Need::UbootConfig => "give the board's .config with --uboot-config",
        Need::Signing => "these show only while an image is signed",
    }
}

fn verdicts(rules: &[Rule], examined: &Examination) -> String {
    let with = |verdict| -> Vec<Rule> {
        rules.iter().copied().filter(|&rule| examined.verdict(rule) == verdict).collect()
    };
    let mut text = String::new();
    for verdict in [Verdict::Holds, Verdict::MayHold] {
        for rule in with(verdict) {
            text += &findings(words(verdict), &findings_of(rule, examined));
        }
    }
    let absent = with(Verdict::NotFound);
    if !absent.is_empty() {
        text += &labelled(words(Verdict::NotFound), &names(&absent));
    }
    for need in [Need::ReadableImage, Need::Keys, Need::UbootConfig, Need::Signing] {
        let (verdict, unchecked) = (Verdict::Unchecked(need), with(Verdict::Unchecked(need)));
        if !unchecked.is_empty() {
            text += &labelled(words(verdict), &format!("{}: {}", names(&unchecked), reason(need)));
        }
    }
    text
}

fn findings_of(rule: Rule, examined: &Examination) -> Vec<&Finding> {
    examined.report.findings().iter().filter(|finding| finding.rule == rule).collect()
}

/// With no label, each shows its severity.
fn findings(label: &str, findings: &[&Finding]) -> String {
    let mut text = String::new();
    for finding in findings.iter().take(MOST_FINDINGS) {
        let label = if label.is_empty() { finding.severity.name() } else { label };
        text += &labelled(label, &format!("{}: {}", finding.rule.name(), finding.message));
        text.extend(finding.help.iter().map(|help| labelled("", &format!("help: {help}"))));
    }
    if let Some(more @ 1..) = findings.len().checked_sub(MOST_FINDINGS) {
        text += &labelled("", &format!("and {more} more, which --format json lists"));
    }
    text
}

fn fields(sighting: &Sighting, examined: Option<&Examination>) -> Value {
    let cause = |&rule: &Rule| {
        let mut cause = json!({ "rule": rule.name(), "explanation": rule.explanation() });
        if let Some(examined) = examined {
            let verdict = examined.verdict(rule);
            cause["verdict"] = words(verdict).replace(' ', "-").into();
            cause["findings"] =
                findings_of(rule, examined).into_iter().map(json::finding).collect();
            if let Verdict::Unchecked(need) = verdict {
                cause["reason"] = reason(need).into();
            }
        }
        cause
    };
    json!({
        "line": sighting.line,
        "text": sighting.text,
        "count": sighting.count,
        "causes": sighting.message.rules.iter().map(cause).collect::<Value>(),
        "outside_cause": sighting.message.outside,
    })
}
