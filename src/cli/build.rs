//! `mkfit build`.

use std::path::PathBuf;

use super::append::{self, AppendedArgs};
use super::global::Global;
use super::image::{self, ImageArgs};
use super::reply::Reply;
use super::source::SourceArgs;
use crate::content::Unpack;
use crate::diagnostic::{Report, Result};
use crate::ops;

/// Build a FIT image from an .its, and refuse one that would not boot
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit build image.its
  mkfit build image.its -o signed.itb -k keys -K u-boot.dtb
  mkfit build image.its --appended --uimage -o uImage")]
pub struct Args {
    /// The image's source
    #[arg(value_name = "ITS")]
    its: PathBuf,
    /// Where the image goes [default: the source's name with .itb]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    image: ImageArgs,
    #[command(flatten)]
    fallback: AppendedArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    if args.fallback.appended {
        let source = args.source.options_at(args.image.timestamp);
        return append::run_from_source(
            &args.its,
            &args.output,
            source,
            &args.image,
            &args.fallback,
            report,
        );
    }
    let output = args.output.clone().unwrap_or_else(|| ops::build::default_output(&args.its));
    let built = ops::build::run(
        &args.its,
        &output,
        &args.source.options(),
        &args.image.options(Unpack::Auto)?,
        report,
    )?;
    Ok(Reply::quiet(image::fields(&output, built)))
}
