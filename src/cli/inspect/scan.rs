//! `mkfit inspect --scan`: a line for each image in a flash dump.

use std::path::Path;

use serde_json::{json, Value};

use crate::cli::reply::Reply;
use crate::cli::table::Table;
use crate::diagnostic::{printable, size, Report, Result};
use crate::ops::scan::{self, Format, Found, State};
use crate::payload::Payload;

pub fn run(path: &Path, report: &mut Report) -> Result<Reply> {
    let dump = Payload::open(path)?;
    let all = scan::run(&dump, path, report)?;
    let mut table = Table::new(["Offset", "Format", "Size", "State", "Description"]);
    let (mut problems, mut list) = (String::new(), Vec::new());
    for found in &all {
        let (name, title) = match found.format {
            Format::Fit => ("fit", "FIT"),
            Format::Uimage => ("uimage", "uImage"),
            Format::Dtb => ("dtb", "DTB"),
        };
        let (offset, problem) = (format!("{:#010x}", found.offset), problem(found, dump.len()));
        problems.extend(problem.iter().map(|it| format!("{offset}: {}\n", printable(it))));
        let description = found.title.clone().unwrap_or_default();
        table.row([offset, title.into(), size(found.size), found.state.name().into(), description]);
        list.push(json!({
            "offset": found.offset,
            "format": name,
            "size": found.size,
            "state": found.state.name(),
            "description": found.title,
            "problem": problem,
        }));
    }
    let text = table.render() + if problems.is_empty() { "" } else { "\n" } + &problems;
    Ok(Reply::new(text, json!({ "file": path.to_string_lossy(), "found": Value::from(list) })))
}

fn problem(found: &Found, dump_size: u64) -> Option<String> {
    match &found.state {
        State::Whole | State::Unchecked => None,
        State::Damaged(cause) => Some(cause.clone()),
        State::Cut => {
            let present = dump_size - found.offset;
            Some(format!("the dump ends after {present} of its {} bytes", found.size))
        }
    }
}
