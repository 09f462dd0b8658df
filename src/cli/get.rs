//! `mkfit get`.

use std::path::PathBuf;

use serde_json::{json, Value};

use super::global::Global;
use super::reply::Reply;
use super::source::SourceArgs;
use crate::diagnostic::{printable, Advice, Error, Location, Report, Result};
use crate::dts::Change;
use crate::ops::get::{self, Answer, Content, Question, Request, Step};
use crate::tree::{self, show, Place};

/// Print a property or a node of a source, a DTB or an image
///
/// A place is /path/property, &label/property or alias/property. For a DTB inside an image, put
/// IMAGE: in front.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit get alpha.dtb /model
  mkfit get image.itb fdt-alpha:/chosen
  mkfit get alpha.dts '&i2c0/status' --history
  mkfit get image.itb --compatible example,uart")]
pub struct Args {
    /// A source, a DTB, a FIT, a uImage, or a program that ends in its DTB
    file: PathBuf,
    /// The node or the property
    #[arg(value_parser = Place::parse, default_value = "/")]
    place: Place,
    /// For scripts: strings one to a line, numbers in decimal, and of a node its members' names
    #[arg(long, conflicts_with_all = ["history", "compatible"])]
    raw: bool,
    /// Of a source: every assignment and deletion, in order, with its file and line
    #[arg(long, conflicts_with = "compatible")]
    history: bool,
    /// List the nodes, at the place or below it, that have this in their `compatible`
    #[arg(long, value_name = "STRING")]
    compatible: Option<String>,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let question = match &args.compatible {
        Some(string) => Question::Compatible(string.clone()),
        None if args.history => Question::History,
        None => Question::Content,
    };
    let request = Request {
        file: args.file.clone(),
        place: args.place.clone(),
        question,
        source: args.source.options(),
    };
    let answers = get::run(&request, report)?;
    let mut lines = Vec::new();
    for answer in &answers {
        match &answer.content {
            _ if args.history => lines.extend(answer.history.iter().flat_map(step_lines)),
            _ if args.compatible.is_some() => lines.push(place(answer)),
            Some(content) if args.raw => lines.extend(raw(answer, content)?),
            Some(content) => lines.extend(content.text.lines().map(String::from)),
            None => {}
        }
    }
    // A source's own text is safe already, and has tabs.
    let is_source = !args.history && !args.raw && args.compatible.is_none();
    let line =
        |line: &String| format!("{}\n", if is_source { line.into() } else { printable(line) });
    let text: String = lines.iter().map(line).collect();
    Ok(Reply::new(text, json!({ "matches": answers.iter().map(fields).collect::<Value>() })))
}

fn place(answer: &Answer) -> String {
    answer.image.iter().map(|image| format!("{image}:")).collect::<String>() + &answer.path
}

fn name(answer: &Answer) -> &str {
    answer.path.rsplit('/').next().unwrap_or_default()
}

fn raw(answer: &Answer, content: &Content) -> Result<Vec<String>> {
    let Some(value) = &content.value else { return Ok(content.members.clone()) };
    if value.is_on_disk() {
        return Err(Error::unmet(
            format!("{} is a payload", answer.path),
            &[Advice::ExtractPayload],
        ));
    }
    let words: Vec<String> = match (strings(answer, value), cells(value)) {
        _ if value.is_empty() => return Ok(Vec::new()),
        (Some(strings), _) => return Ok(strings),
        // A digest is no list of numbers, whatever its length.
        (_, Some(cells)) if !["value", "digest", "salt"].contains(&name(answer)) => {
            cells.iter().map(u32::to_string).collect()
        }
        _ => vec![hex::encode(value.bytes())],
    };
    Ok(vec![words.join(" ")])
}

fn strings(answer: &Answer, value: &tree::Value) -> Option<Vec<String>> {
    show::is_text(name(answer), value.bytes())
        .then(|| value.as_strings().map(String::from).collect())
}

fn cells(value: &tree::Value) -> Option<Vec<u32>> {
    (value.len() % 4 == 0 && !value.is_on_disk()).then(|| value.as_cells().collect())
}

fn line_of(location: &Location) -> String {
    format!("{}:{}", location.file.display(), location.line().unwrap_or(0))
}

fn statement(step: &Step) -> String {
    match &step.change {
        Change::Open => format!("{} {{ … }};", step.path),
        Change::Set { name, value } if value.is_empty() => format!("{name};"),
        Change::Set { name, value } => format!("{name} = {value};"),
        Change::DeleteProperty(name) => format!("/delete-property/ {name};"),
        Change::DeleteNode => format!("/delete-node/ &{{{}}};", step.path),
        Change::Omit => format!("/omit-if-no-ref/ &{{{}}};", step.path),
    }
}

fn step_lines(step: &Step) -> Vec<String> {
    let trail =
        step.location.trail.iter().map(|(phrase, it)| format!("    {phrase} {}", line_of(it)));
    [format!("{}: {}", line_of(&step.location), statement(step))].into_iter().chain(trail).collect()
}

fn fields(answer: &Answer) -> Value {
    let step = |step: &Step| {
        let action = match step.change {
            Change::Open => "open",
            Change::Set { .. } => "set",
            Change::DeleteProperty(_) | Change::DeleteNode | Change::Omit => "delete",
        };
        let trail = step.location.trail.iter();
        let trail = trail.map(
            |(how, it)| json!({ "how": how, "file": it.file.to_string_lossy(), "line": it.line() }),
        );
        let (file, line) = (step.location.file.to_string_lossy(), step.location.line());
        json!({ "action": action, "source": statement(step), "file": file, "line": line, "trail": trail.collect::<Value>() })
    };
    let content = answer.content.as_ref();
    let value = content.and_then(|content| content.value.as_ref());
    let kind = if value.is_some() {
        "property"
    } else if content.is_some() {
        "node"
    } else {
        "deleted"
    };
    json!({
        "image": answer.image,
        "path": answer.path,
        "kind": kind,
        "source": content.map(|content| &content.text),
        "strings": value.and_then(|value| strings(answer, value)),
        "cells": value.and_then(cells),
        "hex": value.filter(|value| !value.is_on_disk()).map(|value| hex::encode(value.bytes())),
        "file": content.map(|content| content.location.file.to_string_lossy()),
        "line": content.and_then(|content| content.location.line()),
        "history": answer.history.iter().map(step).collect::<Value>(),
    })
}
