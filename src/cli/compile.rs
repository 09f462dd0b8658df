//! `mkfit compile`.

use std::path::PathBuf;

use serde_json::json;

use super::bindings::BindingArgs;
use super::global::{Format, Global};
use super::reply::Reply;
use super::source::SourceArgs;
use super::values;
use crate::boot::UbootConfig;
use crate::diagnostic::{Error, Report, Result};
use crate::dtb::WriteOptions;
use crate::dts;
use crate::ops::compile::{self, Destination, Request};

/// Compile device tree sources to DTBs, with the C preprocessor built in
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit compile board.dts -I include -o board.dtb
  mkfit compile arch/arm64/boot/dts/*/*.dts --out-dir dtbs
  mkfit compile arch/arm/dts/board.dts --uboot-config .config")]
pub struct Args {
    /// .dts or .dtso files; - reads the standard input
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The DTB to write [default: beside the source, as .dtb or .dtbo]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write below DIR, keeping the paths below the sources' common parent
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    bindings: BindingArgs,
    /// Read FILE after each source, as if its last line included it; may be repeated
    #[arg(long, value_name = "FILE")]
    append: Vec<PathBuf>,
    /// Compile as U-Boot's makefiles do with this .config, appending the board's -u-boot.dtsi
    // Its value's name sets it apart from the board's fact, a setting that must not change a DTB.
    #[arg(long, value_name = "CONFIG")]
    uboot_config: Option<PathBuf>,
    /// The boot CPU in the header [default: the reg of the first CPU]
    #[arg(short, long, value_name = "CPU", value_parser = values::cell)]
    boot_cpu: Option<u32>,
    /// Add this much free space
    #[arg(short, long, value_name = "SIZE", value_parser = small_size)]
    pad: Option<u32>,
    /// Add free space up to this total size
    #[arg(short = 'S', long, value_name = "SIZE", value_parser = small_size, conflicts_with = "pad")]
    min_size: Option<u32>,
    /// Make the total size a multiple of this power of two
    #[arg(short, long, value_name = "SIZE", value_parser = alignment)]
    align: Option<u32>,
    /// Add this many empty memory reservations
    #[arg(short = 'R', long, value_name = "N", value_parser = values::cell)]
    reserve: Option<u32>,
    /// List the files that were read, for make or ninja
    #[arg(short, long, value_name = "FILE")]
    depfile: Option<PathBuf>,
}

fn small_size(text: &str) -> Result<u32, String> {
    values::size(text)?.try_into().map_err(|_| "it is too large".into())
}

fn alignment(text: &str) -> Result<u32, String> {
    Some(small_size(text)?)
        .filter(|size| size.is_power_of_two())
        .ok_or("it is not a power of two".into())
}

pub fn run(args: &Args, global: &Global, report: &mut Report) -> Result<Reply> {
    if global.format == Format::Json
        && args.output.as_ref().is_some_and(|file| file.as_os_str() == "-")
    {
        return Err(Error::usage("-o - and --format json cannot share stdout"));
    }
    let request = Request {
        sources: args.sources.clone(),
        destination: match (&args.output, &args.out_dir) {
            (Some(file), _) => Destination::File(file.clone()),
            (_, Some(folder)) => Destination::Folder(folder.clone()),
            _ => Destination::BesideSources,
        },
        options: dts::Options {
            boot_cpu: args.boot_cpu,
            appended: args.append.clone(),
            ..args.source.options()
        },
        layout: WriteOptions {
            spare_reservations: args.reserve.unwrap_or(0),
            padding: args.pad.unwrap_or(0),
            minimum_size: args.min_size.unwrap_or(0),
            alignment: args.align.unwrap_or(0),
        },
        uboot: args.uboot_config.as_deref().map(UbootConfig::open).transpose()?,
        bindings: args.bindings.dirs.clone(),
        depfile: args.depfile.clone(),
    };
    let outputs = compile::run(&request, report)?.into_iter().map(|written| {
        json!({
            "source": written.source.to_string_lossy(),
            "output": written.output.to_string_lossy(),
            "size": written.size,
        })
    });
    Ok(Reply::quiet(json!({ "outputs": outputs.collect::<Vec<_>>() })))
}
