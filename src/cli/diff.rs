//! `mkfit diff`.

use std::path::PathBuf;

use serde_json::{json, Value};

use super::global::Global;
use super::reply::Reply;
use super::source::SourceArgs;
use crate::diagnostic::{printable, Report, Result};
use crate::ops::diff::{self, Differences, FileChange, KernelChange};

/// Compare two FITs, uImages or device trees by meaning; exit 1 if they differ
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit diff old.itb new.itb
  mkfit diff board.dts vendor.dtb -I include")]
pub struct Args {
    /// The older file, built or a source
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The newer file
    #[arg(value_name = "B")]
    second: PathBuf,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let differences = diff::run([&args.first, &args.second], &args.source.options(), report)?;
    let text: String =
        lines(&differences).iter().map(|it| format!("{}\n", printable(it))).collect();
    Ok(Reply { differs: !differences.changes.is_empty(), ..Reply::new(text, fields(&differences)) })
}

fn verb(before: &Option<String>, after: &Option<String>) -> &'static str {
    match (before, after) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    }
}

fn values<'a>(
    before: &'a Option<String>,
    after: &'a Option<String>,
) -> impl Iterator<Item = String> + 'a {
    [('-', before), ('+', after)].into_iter().filter_map(|(sign, value)| {
        value
            .as_ref()
            .filter(|value| !value.is_empty())
            .map(|value| format!("      {sign} {value}"))
    })
}

fn lines(differences: &Differences) -> Vec<String> {
    let mut lines = Vec::new();
    for (image, change) in &differences.changes {
        let (path, before, after) = (&change.path, &change.before, &change.after);
        let place = image.as_ref().map(|image| format!("in {image}: ")).unwrap_or_default();
        let property =
            change.property.as_ref().map(|property| format!(": {property}")).unwrap_or_default();
        lines.push(format!("{:<8}{place}{path}{property}", verb(before, after)));
        if change.property.is_some() {
            lines.extend(values(before, after));
        }
    }
    lines.extend(differences.kernels.iter().map(kernel));
    for FileChange { image, path, before, after } in &differences.files {
        lines.push(format!("{:<8}in {image}: {path}", verb(before, after)));
        if before.is_some() && after.is_some() {
            lines.extend(values(before, after));
        }
    }
    lines.extend(differences.notes.iter().map(|note| format!("note: {note}")));
    lines
}

fn kernel(KernelChange { image, before, after }: &KernelChange) -> String {
    let [old, new] = [before, after].map(|version| match version {
        Some(version) => format!("Linux {version}"),
        None => "a kernel that shows no version".into(),
    });
    if before == after {
        return format!("note: `{image}` is still {old}");
    }
    format!("changed in {image}: {old} became {new}")
}

fn fields(differences: &Differences) -> Value {
    let changes = differences.changes.iter().map(|(image, change)| {
        let (before, after) = (&change.before, &change.after);
        json!({ "change": verb(before, after), "image": image, "node": change.path, "property": change.property, "before": before, "after": after })
    });
    let files = differences.files.iter().map(|FileChange { image, path, before, after }| {
        json!({ "change": verb(before, after), "image": image, "path": path, "before": before, "after": after })
    });
    let kernels = differences.kernels.iter().map(|KernelChange { image, before, after }| {
        json!({ "image": image, "before": before, "after": after })
    });
    json!({
        "changes": changes.collect::<Value>(),
        "kernels": kernels.collect::<Value>(),
        "files": files.collect::<Value>(),
        "notes": differences.notes,
    })
}
