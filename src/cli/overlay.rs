//! `mkfit overlay`.

use std::path::PathBuf;

use serde_json::json;

use super::global::Global;
use super::Reply;
use crate::diagnostic::{Report, Result};
use crate::ops::overlay;
use crate::payload::{refuse_overwriting, write_file};

/// Apply compiled overlays to a DTB, as U-Boot and fdtoverlay do
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mkfit overlay board.dtb rtc.dtbo display.dtbo -o board-full.dtb"
)]
pub struct Args {
    /// The DTB to start from, compiled with -@
    base: PathBuf,
    /// The overlays, in the order in which they apply
    #[arg(required = true, value_name = "OVERLAY")]
    overlays: Vec<PathBuf>,
    /// The DTB to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let blob = overlay::run(&args.base, &args.overlays, report)?;
    refuse_overwriting(
        &args.output,
        args.overlays.iter().chain([&args.base]).map(PathBuf::as_path),
    )?;
    write_file(&args.output, &blob)?;
    Ok(Reply::quiet(json!({ "output": args.output.to_string_lossy(), "size": blob.len() })))
}
