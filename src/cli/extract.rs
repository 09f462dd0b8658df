//! `mkfit extract`.

use std::path::PathBuf;

use serde_json::{json, Value};

use super::global::Global;
use super::reply::Reply;
use crate::diagnostic::{Report, Result};
use crate::ops::extract::{self, Recipe};

/// Write out every payload, and an image.its that builds the same image again
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit extract image.itb -o parts
  mkfit extract flash.bin --scan -o images")]
pub struct Args {
    /// A FIT, a legacy image, or a kernel with an appended DTB
    image: PathBuf,
    /// The folder for the files, each named after its image node
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Extract from a damaged image too
    #[arg(long)]
    ignore_hashes: bool,
    /// Take the file as a flash dump, and write each FIT, uImage and DTB in it, named by its offset
    #[arg(long)]
    scan: bool,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let files = if args.scan {
        extract::from_dump(&args.image, &args.output, args.ignore_hashes, report)?
    } else {
        extract::run(&args.image, &args.output, args.ignore_hashes, build_command, report)?
    };
    Ok(Reply::quiet(
        json!({ "files": files.iter().map(|file| file.to_string_lossy()).collect::<Value>() }),
    ))
}

fn build_command(Recipe { source, timestamp, layout, is_signed }: Recipe) -> String {
    let words = [
        Some(format!("mkfit build {source}")),
        timestamp.map(|time| format!("--timestamp {time}")),
        layout.external.then(|| "--external".into()),
        layout.alignment.map(|unit| format!("--align {unit:#x}")),
        layout.position.map(|position| format!("--position {position:#x}")),
        is_signed.then(|| "-k KEYDIR".into()),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
