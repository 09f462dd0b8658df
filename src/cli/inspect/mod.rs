//! `mkfit inspect`.

mod listing;
mod memory_map;

use std::path::PathBuf;

use serde_json::{json, Value};

use super::global::Global;
use super::{values, Reply};
use crate::check::fit::content::Board;
use crate::diagnostic::{counted, printable, Report, Result};
use crate::ops::inspect::{describe, Request};
use crate::ops::open::{self, Opened};
use crate::tree::Tree;

/// Show what an image holds
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit inspect image.itb
  mkfit inspect image.itb --config conf-1
  mkfit inspect image.itb --compatible example,alpha")]
pub struct Args {
    /// A FIT, a DTB, a legacy image, or a kernel with an appended DTB
    image: PathBuf,
    /// Show one configuration, and draw its memory map
    #[arg(long = "config", value_name = "NAME", conflicts_with = "compatible")]
    configuration: Option<String>,
    /// Say which configuration U-Boot picks on this board; repeat it, most specific string first
    #[arg(long, value_name = "STRING")]
    compatible: Vec<String>,
    /// Where in RAM the FIT itself lies, for the memory map
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    fit_address: Option<u64>,
}

pub fn run(args: &Args, _global: &Global, _report: &mut Report) -> Result<Reply> {
    let is_plain = args.configuration.is_none() && args.compatible.is_empty();
    let (text, mut fields) = match open::built(&args.image)? {
        Opened::Fit(built) => {
            let request = Request {
                configuration: args.configuration.clone(),
                compatible: args.compatible.clone(),
                fit_address: args.fit_address,
            };
            let fit = describe(&built, &request)?;
            let text = match (&fit.choice, &fit.memory_map) {
                (Some(choice), _) => listing::choice(choice),
                (_, Some(spans)) => {
                    format!("{}\n{}", listing::whole(&fit), memory_map::draw(spans))
                }
                _ => listing::whole(&fit),
            };
            (text, with_format("fit", json!(fit)))
        }
        Opened::DeviceTree(tree) if is_plain => device_tree(&tree),
        Opened::Fallback(fallback) if is_plain => fallback.describe()?,
        other => return Err(other.is_no_fit(&args.image)),
    };
    fields["file"] = json!(args.image.to_string_lossy());
    Ok(Reply::new(text, fields))
}

fn with_format(format: &str, mut fields: Value) -> Value {
    fields["format"] = json!(format);
    fields
}

fn device_tree(tree: &Tree) -> (String, Value) {
    let Board { model, compatible, .. } = Board::of(tree);
    let mut text = format!("Device tree, {}\n", counted(tree.node_count(), "node"));
    text.extend(model.iter().map(|model| format!("Model:       {}\n", printable(model))));
    text.extend(
        compatible.first().map(|_| format!("Compatible:  {}\n", printable(&compatible.join(" ")))),
    );
    (text, with_format("dtb", json!({ "model": model, "compatible": compatible })))
}
