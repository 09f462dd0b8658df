//! `mkfit diff`.

use std::path::PathBuf;

use serde_json::{json, Value};

use super::global::Global;
use super::Reply;
use crate::diagnostic::{printable, Report, Result};
use crate::ops;
use crate::tree::compare::Change;

/// Compare two images or two DTBs by meaning; exit 1 if they differ
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mkfit diff alpha.dtb beta.dtb")]
pub struct Args {
    /// The older file
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The newer file
    #[arg(value_name = "B")]
    second: PathBuf,
}

fn verb(change: &Change) -> &'static str {
    match (&change.before, &change.after) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    }
}

pub fn run(args: &Args, _global: &Global, _report: &mut Report) -> Result<Reply> {
    let differences = ops::diff::run(&args.first, &args.second)?;
    let mut lines = Vec::new();
    for (image, change) in &differences.changes {
        let place = image.as_ref().map(|image| format!("in {image}: ")).unwrap_or_default();
        let property =
            change.property.as_ref().map(|property| format!(": {property}")).unwrap_or_default();
        lines.push(format!("{:<8}{place}{}{property}", verb(change), change.path));
        let values = [('-', &change.before), ('+', &change.after)]
            .into_iter()
            .filter(|_| change.property.is_some());
        lines.extend(values.filter_map(|(sign, value)| {
            Some(format!("      {sign} {}", value.as_ref().filter(|value| !value.is_empty())?))
        }));
    }
    lines.extend(differences.notes.iter().map(|note| format!("note: {note}")));
    let changes = differences.changes.iter().map(|(image, change)| {
        json!({ "change": verb(change), "image": image, "node": change.path, "property": change.property, "before": change.before, "after": change.after })
    });
    let text: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
    let fields = json!({ "changes": changes.collect::<Value>(), "notes": differences.notes });
    Ok(Reply { differs: !differences.changes.is_empty(), ..Reply::new(text, fields) })
}
