//! `mkfit inspect`.
//!
//! The file's content decides what is shown. For a FIT, `ops::inspect` gives one description, which
//! is the JSON as it stands; `listing` makes tables of it, and `memory_map` draws the RAM of the
//! configuration that `--config` names. A DTB, a uImage or a kernel with its DTB gets a few lines.
//! `wiring` is `--pins` and `--gpios`, and `scan` is for a flash dump.

mod listing;
mod memory_map;
mod scan;
mod wiring;

use std::path::PathBuf;

use serde_json::{json, Value};

use super::board::BoardArgs;
use super::global::Global;
use super::reply::Reply;
use super::source::SourceArgs;
use super::unpack::UnpackArgs;
use crate::content::{Board, Unpack};
use crate::diagnostic::{counted, printable, Report, Result};
use crate::ops::inspect::fallback;
use crate::ops::inspect::fit::{describe, describe_source, Description, Request};
use crate::ops::inspect::wiring::Request as WiringRequest;
use crate::ops::open::{self, Input, Opened};
use crate::tree::Tree;

/// Show what an image holds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit inspect image.itb
  mkfit inspect image.itb --config conf-1
  mkfit inspect image.itb --compatible example,alpha
  mkfit inspect board.dts --pins --gpios")]
pub struct Args {
    /// A FIT, a DTB, a legacy image, or a kernel with an appended DTB; or the source of a FIT or a DTB
    image: PathBuf,
    /// Show one configuration, or board#overlay, with the loader's steps and the memory map
    #[arg(long = "config", value_name = "NAME", conflicts_with = "compatible")]
    configuration: Option<String>,
    /// Say which configuration U-Boot picks on this board; repeat it, most specific string first
    #[arg(long, value_name = "STRING")]
    compatible: Vec<String>,
    /// Take the file as a flash dump, and list the FITs, uImages and DTBs in it
    #[arg(long, conflicts_with_all = ["configuration", "compatible", "lists", "SourceArgs", "UnpackArgs", "BoardArgs"])]
    scan: bool,
    #[command(flatten)]
    wiring: wiring::Args,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    board: BoardArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    if args.wiring.is_wanted() {
        let (file, configuration) = (&args.image, args.configuration.as_deref());
        let request = WiringRequest { file, configuration, source: args.source.options() };
        return wiring::run(&args.wiring, &request, report);
    }
    if args.scan {
        return scan::run(&args.image, report);
    }
    let is_plain = args.configuration.is_none() && args.compatible.is_empty();
    let finds_versions = args.unpack.or(Unpack::All) != Unpack::Heads;
    let request = Request {
        configuration: args.configuration.clone(),
        compatible: args.compatible.clone(),
        target: args.board.target()?,
        unpack: args.unpack.or(Unpack::Heads),
        finds_versions,
    };
    let (text, mut fields) = match open::any(&args.image, &args.source.options(), report)? {
        Input::ImageSource(tree) => image(&describe_source(&tree, &request)?),
        Input::Built(Opened::Fit(built)) => image(&describe(&built, &request)?),
        Input::Built(Opened::DeviceTree(tree)) if is_plain => device_tree(&tree),
        Input::Built(Opened::Fallback(file)) if is_plain => {
            fallback::describe(&file, finds_versions)?
        }
        Input::Built(other) => return Err(other.is_no_fit(&args.image)),
    };
    fields["file"] = json!(args.image.to_string_lossy());
    Ok(Reply::new(text, fields))
}

fn image(fit: &Description) -> (String, Value) {
    let text = match (&fit.choice, &fit.memory_map) {
        (Some(choice), _) => listing::choice(choice),
        (_, Some(spans)) => {
            format!("{}\n{}{}", listing::whole(fit), steps(fit), memory_map::draw(spans))
        }
        _ => listing::whole(fit),
    };
    (text, with_format("fit", json!(fit)))
}

fn steps(fit: &Description) -> String {
    let Some(walk) = &fit.walk else { return String::new() };
    let mut text = format!("Steps of {}\n", walk.loader);
    for (index, step) in walk.steps.iter().enumerate() {
        text += &format!("{:>3}. {}\n", index + 1, printable(&step.text));
    }
    for fault in &walk.faults {
        text += &format!("  !  {}\n", printable(fault));
    }
    text + "\n"
}

fn with_format(format: &str, mut fields: Value) -> Value {
    fields["format"] = json!(format);
    fields
}

fn device_tree(tree: &Tree) -> (String, Value) {
    let Board { model, compatible, .. } = Board::of(tree);
    let mut text = format!("Device tree, {}\n", counted(tree.node_count(), "node"));
    if let Some(model) = &model {
        text += &format!("Model:       {}\n", printable(model));
    }
    if !compatible.is_empty() {
        text += &format!("Compatible:  {}\n", printable(&compatible.join(" ")));
    }
    (text, with_format("dtb", json!({ "model": model, "compatible": compatible })))
}
