//! `mkfit sign`.

use std::path::PathBuf;

use super::board::BoardArgs;
use super::global::Global;
use super::reply::Reply;
use super::signing::SigningArgs;
use super::unpack::UnpackArgs;
use super::{image, values};
use crate::content::Unpack;
use crate::diagnostic::{Error, Report, Result};
use crate::ops::assemble::ImageOptions;
use crate::ops::{self};
use crate::sign::DetachedSigning;

/// Sign a built image, keeping its layout and the signatures that it has
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit sign image.itb -k keys -K u-boot.dtb
  mkfit sign image.itb --drop-key dev --key prod.key
  mkfit sign image.itb --export-digests to-sign")]
pub struct Args {
    /// The FIT to sign
    image: PathBuf,
    /// Where the signed image goes [default: in place]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Sign only this configuration and its images; may be repeated
    #[arg(long = "config", value_name = "NAME")]
    configurations: Vec<String>,
    /// Take away the signatures by this key; a key that is given signs in their place
    #[arg(long, value_name = "NAME", conflicts_with_all = ["export_digests", "import_signatures"])]
    drop_key: Vec<String>,
    /// Change nothing, and write the digests to be signed elsewhere into DIR
    #[arg(long, value_name = "DIR", conflicts_with_all = ["import_signatures", "output", "control_dtb"])]
    export_digests: Option<PathBuf>,
    /// Take the signatures made elsewhere from DIR; -k or --key then names public keys
    #[arg(long, value_name = "DIR")]
    import_signatures: Option<PathBuf>,
    /// The signatures' time, in seconds since 1970 [default: SOURCE_DATE_EPOCH, else now]
    #[arg(long, value_name = "SECONDS", value_parser = values::cell)]
    timestamp: Option<u32>,
    #[command(flatten)]
    signing: SigningArgs,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    board: BoardArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let mut signing = args.signing.options()?;
    signing.configurations.clone_from(&args.configurations);
    signing.dropped_keys.clone_from(&args.drop_key);
    signing.detached = args
        .export_digests
        .clone()
        .map(DetachedSigning::ExportDigests)
        .or(args.import_signatures.clone().map(DetachedSigning::ImportSignatures));
    if !signing.signs() && args.drop_key.is_empty() {
        return Err(Error::usage("`sign` needs -k KEYDIR, --key FILE or --export-digests DIR"));
    }
    let options = ImageOptions {
        signing,
        target: args.board.target()?,
        unpack: args.unpack.or(Unpack::Auto),
        timestamp: args.timestamp,
        ..ImageOptions::default()
    };
    let output = args.export_digests.as_ref().or(args.output.as_ref()).unwrap_or(&args.image);
    Ok(Reply::quiet(image::fields(output, ops::sign::run(&args.image, output, &options, report)?)))
}
