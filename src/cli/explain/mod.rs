//! `mkfit explain`, and `docs/rules.md`, both from the rule table. `log` is for a console's log.

mod log;
mod wrap;

use std::path::{Path, PathBuf};

use serde_json::{json, Value};

use super::board::BoardArgs;
use super::global::{rule_name, Global};
use super::reply::Reply;
use super::table::Table;
use crate::diagnostic::{printable, Error, Report, Result, Rule, Severity, Standing};
use crate::ops::verify::Request;
use wrap::wrap;

/// Say what a rule finds and why it matters, list all rules, or explain a failed boot
#[derive(clap::Args)]
#[command(
    after_help = "Examples:
  mkfit explain load-overlap
  mkfit explain --log serial.txt image.itb",
    mut_group("BoardArgs", |group| group.requires_all(["log", "rule"]))
)]
pub struct Args {
    /// The name in a finding's brackets; with --log, the image that failed to boot
    #[arg(value_name = "RULE|IMAGE")]
    rule: Option<PathBuf>,
    /// Find the loader's messages in this console log, and name their causes
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// A certificate, a public key, or U-Boot's control DTB; may be repeated
    #[arg(long = "key", value_name = "FILE", requires_all = ["log", "rule"])]
    keys: Vec<PathBuf>,
    /// Print all rules as the manual's page
    #[arg(long, hide = true, conflicts_with_all = ["rule", "log"])]
    markdown: bool,
    #[command(flatten)]
    board: BoardArgs,
}

pub fn run(args: &Args, _global: &Global, _report: &mut Report) -> Result<Reply> {
    if let Some(path) = &args.log {
        let (keys, target) = (args.keys.clone(), args.board.target()?);
        return log::run(
            path,
            args.rule.as_deref(),
            Request { keys, target, ..Request::default() },
        );
    }
    let rule = args.rule.as_deref().map(named).transpose()?;
    let text = match rule {
        Some(rule) => one(rule),
        None if args.markdown => markdown(),
        None => topics().map(list).collect::<Vec<_>>().join("\n"),
    };
    let rules = if rule.is_some() { rule.as_slice() } else { Rule::ALL };
    Ok(Reply::new(text, json!({ "rules": rules.iter().copied().map(fields).collect::<Value>() })))
}

fn named(word: &Path) -> Result<Rule> {
    let name = word.to_string_lossy();
    rule_name(&name).map_err(|problem| {
        let hint = if word.is_file() { "; a console log comes after --log" } else { "" };
        Error::usage(format!("`{}`: {problem}{hint}", printable(&name)))
    })
}

fn topics() -> impl Iterator<Item = &'static [Rule]> {
    Rule::ALL.chunk_by(|one, next| one.topic() == next.topic())
}

fn fields(rule: Rule) -> Value {
    json!({
        "name": rule.name(),
        "severity": Severity::usual(rule).name(),
        "on_by_default": rule.standing() != Standing::Optional,
        "can_be_allowed": !rule.is_fatal(),
        "explanation": rule.explanation(),
        "console": rule.console(),
        "example": rule.example(),
    })
}

fn standing(rule: Rule) -> &'static str {
    match rule.standing() {
        Standing::Fatal => "error, cannot be allowed",
        Standing::Error => "error",
        Standing::Warning => "warning",
        Standing::Optional => "warning, off unless -W turns it on",
    }
}

fn one(rule: Rule) -> String {
    let mut text =
        format!("{} ({})\n\n{}\n", rule.name(), standing(rule), wrap(rule.explanation(), 0));
    if let Some(message) = rule.console() {
        text += &format!("\nThe board would have printed:\n    {message}\n");
    }
    text + &format!("\nExample:\n\n{}\n", rule.example())
}

fn list(rules: &[Rule]) -> String {
    let mut table = Table::new([rules[0].topic().title(), ""]);
    for &rule in rules {
        table.row([format!("  {}", rule.name()), standing(rule).into()]);
    }
    table.render()
}

fn markdown() -> String {
    let mut page = String::from("# Rules\n\n`mkfit explain --markdown` writes this page from the rule table. Each name leads to an example. [Checking](checking.md) says how to use the rules.\n");
    for rules in topics() {
        page += &format!("\n## {}\n\n", rules[0].topic().title());
        page += "| Rule | Severity | What it finds | The board would have printed |\n|---|---|---|---|\n";
        for &rule in rules {
            let (name, explanation) = (rule.name(), rule.explanation().replace('|', "\\|"));
            let console = rule.console().map_or("".into(), |message| format!("`{message}`"));
            let link = format!("[`{name}`](../rules/{name}.md)");
            page += &format!("| {link} | {} | {explanation} | {console} |\n", standing(rule));
        }
    }
    page
}
