//! `mkfit extract`.

use std::path::PathBuf;

use serde_json::{json, Value};

use super::global::Global;
use super::Reply;
use crate::diagnostic::{Report, Result};
use crate::ops;

/// Write out every payload, and an image.its that builds the same image again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mkfit extract image.itb -o parts")]
pub struct Args {
    /// A FIT, a legacy image, or a kernel with an appended DTB
    image: PathBuf,
    /// The folder for the files, each named after its image node
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Extract from a damaged image too
    #[arg(long)]
    ignore_hashes: bool,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let files = ops::extract::run(&args.image, &args.output, args.ignore_hashes, report)?;
    Ok(Reply::quiet(
        json!({ "files": files.iter().map(|file| file.to_string_lossy()).collect::<Value>() }),
    ))
}
