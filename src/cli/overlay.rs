//! `mkfit overlay`.

use std::path::PathBuf;

use serde_json::json;

use super::global::Global;
use super::reply::Reply;
use super::source::SourceArgs;
use crate::diagnostic::{Report, Result};
use crate::ops::inputs::files_of_checks;
use crate::ops::overlay;
use crate::payload::Outputs;

/// Apply overlays to a DTB, as U-Boot and fdtoverlay do
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mkfit overlay board.dtb rtc.dtbo display.dtbo -o board-full.dtb"
)]
pub struct Args {
    /// The DTB to start from, compiled with -@, or its source
    base: PathBuf,
    /// The overlays or their sources, in the order in which they apply
    #[arg(required = true, value_name = "OVERLAY")]
    overlays: Vec<PathBuf>,
    /// The DTB to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let (mut inputs, options) = (vec![args.base.clone()], args.source.options());
    let blob = overlay::run_on_sources(&args.base, &args.overlays, options, &mut inputs, report)?;
    let inputs = inputs
        .iter()
        .chain(&args.overlays)
        .map(PathBuf::as_path)
        .chain(files_of_checks(None, report));
    Outputs::made_from(inputs).write_and_commit(&args.output, blob.as_slice())?;
    Ok(Reply::quiet(json!({ "output": args.output.to_string_lossy(), "size": blob.len() })))
}
