//! `mkfit explain`, and `docs/rules.md`, both from the rule table.

use serde_json::{json, Value};

use super::global::{rule_name, Global};
use super::table::Table;
use super::Reply;
use crate::check;
use crate::diagnostic::{Report, Result, Rule};

const LINE_WIDTH: usize = 80;

/// Say what a rule finds and why it matters, or list all rules
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mkfit explain load-overlap")]
pub struct Args {
    /// The name in a finding's brackets
    #[arg(value_parser = rule_name)]
    rule: Option<String>,
    /// Print all rules as the manual's page
    #[arg(long, hide = true, conflicts_with = "rule")]
    markdown: bool,
}

pub fn run(args: &Args, _global: &Global, _report: &mut Report) -> Result<Reply> {
    let chosen = args.rule.as_deref().and_then(check::rule_named);
    let text = match chosen {
        Some(rule) => one(rule),
        None if args.markdown => markdown(),
        None => check::catalog().map(|(topic, rules)| list(topic, &rules)).join("\n"),
    };
    let rules = check::rules()
        .filter(|rule| chosen.is_none_or(|chosen| chosen.name == rule.name))
        .map(|rule| {
            json!({
                "name": rule.name,
                "severity": rule.severity.name(),
                "on_by_default": rule.on_by_default,
                "can_be_allowed": !rule.fatal,
                "explanation": rule.explanation,
                "console": rule.console,
            })
        });
    Ok(Reply::new(text, json!({ "rules": rules.collect::<Value>() })))
}

fn standing(rule: &Rule) -> String {
    let note = match (rule.fatal, rule.on_by_default) {
        (true, _) => ", cannot be allowed",
        (_, false) => ", off unless -W turns it on",
        _ => "",
    };
    format!("{}{note}", rule.severity.name())
}

fn one(rule: &Rule) -> String {
    let console =
        rule.console.map(|message| format!("\nThe board would have printed:\n    {message}\n"));
    format!(
        "{} ({})\n\n{}\n{}",
        rule.name,
        standing(rule),
        wrap(rule.explanation),
        console.unwrap_or_default()
    )
}

fn list(topic: &str, rules: &[&Rule]) -> String {
    let mut table = Table::new([topic, ""]);
    rules.iter().for_each(|rule| table.row([format!("  {}", rule.name), standing(rule)]));
    table.render()
}

fn markdown() -> String {
    let mut page = String::from("# Rules\n\n`mkfit explain --markdown` writes this page from the rule table. [Checking](checking.md) says how to use the rules.\n");
    for (topic, rules) in check::catalog() {
        page += &format!("\n## {topic}\n\n| Rule | Severity | What it finds | The board would have printed |\n|---|---|---|---|\n");
        for rule in rules {
            let console = rule.console.map_or("".into(), |message| format!("`{message}`"));
            page += &format!(
                "| `{}` | {} | {} | {console} |\n",
                rule.name,
                standing(rule),
                rule.explanation.replace('|', "\\|")
            );
        }
    }
    page
}

fn wrap(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < LINE_WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines.join("\n")
}
