//! `mkfit check`.

use std::path::PathBuf;

use serde_json::json;

use super::bindings::BindingArgs;
use super::global::Global;
use super::Reply;
use crate::diagnostic::{Report, Result};
use crate::ops;

/// Run the rules on files, and write nothing
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mkfit check board.dtb --bindings linux/Documentation/devicetree/bindings"
)]
pub struct Args {
    /// The files to check
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    bindings: BindingArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    ops::check::check(&args.files, &args.bindings.dirs, report)?;
    Ok(Reply::quiet(json!({ "checked": args.files.len() })))
}
