//! `mkfit check`.

use std::path::PathBuf;

use serde_json::json;

use super::bindings::BindingArgs;
use super::board::BoardArgs;
use super::global::Global;
use super::reply::{self, Reply};
use super::source::SourceArgs;
use super::unpack::UnpackArgs;
use crate::content::Unpack;
use crate::diagnostic::{Report, Result};
use crate::ops::check::{self, Request};

/// Run the rules on any source or image, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit check image.its board.dts
  mkfit check board.dtb --bindings linux/Documentation/devicetree/bindings")]
pub struct Args {
    /// Sources, DTBs, FITs, legacy images, or kernels with an appended DTB
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    bindings: BindingArgs,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    board: BoardArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let request = Request {
        files: args.files.clone(),
        source: args.source.options(),
        bindings: args.bindings.dirs.clone(),
        target: args.board.target()?,
        unpack: args.unpack.or(Unpack::All),
    };
    check::run(&request, report)?;
    Ok(Reply::new(reply::unchecked(report), json!({ "checked": args.files.len() })))
}
