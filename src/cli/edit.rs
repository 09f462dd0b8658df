//! `mkfit edit`.

use std::path::PathBuf;

use serde_json::json;

use super::board::BoardArgs;
use super::global::Global;
use super::reply::Reply;
use super::signing::SigningArgs;
use super::source::SourceArgs;
use super::unpack::UnpackArgs;
use super::values;
use crate::content::Unpack;
use crate::diagnostic::{Report, Result};
use crate::ops::assemble::ImageOptions;
use crate::ops::edit::{self, Change, Request};
use crate::tree::Place;

/// Change a DTB or a FIT, and leave all else as it was
///
/// A place is /path/property, &label/property or alias/property. For a DTB inside an image, put
/// IMAGE: in front. Hashes are renewed and the rules run. A signature that the edit breaks is made
/// again with the key given, or the edit is refused.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit edit alpha.dtb --set '&i2c0/status=\"okay\"'
  mkfit edit image.itb --set 'fdt-alpha:/chosen/bootargs=\"quiet\"' -k keys
  mkfit edit image.itb --replace kernel=Image --remove-config beta -o new.itb")]
pub struct Args {
    /// A FIT, a DTB, or a u-boot.bin that ends in one
    file: PathBuf,
    /// Where the result goes [default: in place]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// New signatures' time, in seconds since 1970 [default: SOURCE_DATE_EPOCH, else now]
    #[arg(long, value_name = "SECONDS", value_parser = values::cell)]
    timestamp: Option<u32>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    changes: ChangeArgs,
    #[command(flatten)]
    signing: SigningArgs,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    board: BoardArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Changes, which are made in this order; each may be repeated")]
#[group(required = true, multiple = true)]
struct ChangeArgs {
    /// Remove a configuration, and the images that only it uses
    #[arg(long, value_name = "NAME")]
    remove_config: Vec<String>,
    /// Give an image other data, in the compression that it has
    #[arg(long, value_name = "IMAGE=FILE", value_parser = replacement)]
    replace: Vec<Change>,
    /// Add a DTB or its source, with a configuration like the default one
    #[arg(long, value_name = "[NAME=]FILE", value_parser = new_board)]
    add_board: Vec<Change>,
    /// Apply an overlay or its source to a DTB
    #[arg(long, value_name = "[IMAGE=]FILE", value_parser = overlay)]
    overlay: Vec<Change>,
    /// Delete a property or a node
    #[arg(long, value_name = "PLACE", value_parser = Place::parse)]
    delete: Vec<Place>,
    /// Set a property, in source syntax; a place that ends in / adds a node
    #[arg(long, value_name = "PLACE[=VALUE]", value_parser = assignment)]
    set: Vec<Change>,
}

/// A folder's name may hold a `=` too.
fn named_file(text: &str) -> (Option<String>, PathBuf) {
    match text.split_once('=') {
        Some((name, file)) if !name.contains('/') => (Some(name.into()), file.into()),
        _ => (None, text.into()),
    }
}

fn replacement(text: &str) -> Result<Change, String> {
    let (image, file) = named_file(text);
    Ok(Change::Replace { image: image.ok_or("name the image too, as in kernel=Image")?, file })
}

fn new_board(text: &str) -> Result<Change, String> {
    let (name, file) = named_file(text);
    Ok(Change::AddBoard { name: name.as_deref().map(values::node_name).transpose()?, file })
}

fn overlay(text: &str) -> Result<Change, String> {
    let (image, file) = named_file(text);
    Ok(Change::Overlay { image, file })
}

fn assignment(text: &str) -> Result<Change, String> {
    let (place, value) =
        text.split_once('=').map_or((text, None), |(place, value)| (place, Some(value)));
    let value = value.map(|value| value.trim().trim_end_matches(';').to_owned());
    Ok(Change::Set { place: Place::parse(place.trim())?, value })
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let ChangeArgs { remove_config, replace, add_board, overlay, delete, set } = &args.changes;
    let removed: Vec<Change> =
        remove_config.iter().cloned().map(Change::RemoveConfiguration).collect();
    let deleted: Vec<Change> = delete.iter().cloned().map(Change::Delete).collect();
    let request = Request {
        file: args.file.clone(),
        output: args.output.as_ref().unwrap_or(&args.file).clone(),
        changes: [&removed, replace, add_board, overlay, &deleted, set]
            .into_iter()
            .flatten()
            .cloned()
            .collect(),
        source: args.source.options_at(args.timestamp),
    };
    let options = ImageOptions {
        signing: args.signing.options()?,
        target: args.board.target()?,
        unpack: args.unpack.or(Unpack::Auto),
        timestamp: args.timestamp,
        ..ImageOptions::default()
    };
    let edited = edit::run(&request, &options, report)?;
    let output = request.output.to_string_lossy();
    Ok(Reply::quiet(
        json!({ "output": output, "size": edited.size, "signature_count": edited.signatures }),
    ))
}
