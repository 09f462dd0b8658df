//! `mkfit append`, and the options that it shares with `build --appended`.

use std::path::{Path, PathBuf};

use serde_json::{json, Value};

use super::board::BoardArgs;
use super::global::Global;
use super::image::ImageArgs;
use super::initramfs::InitramfsArgs;
use super::reply::Reply;
use super::source::SourceArgs;
use super::unpack::UnpackArgs;
use super::values;
use crate::appended::{self, Wrapper, Written};
use crate::content::{Arch, Bank, Unpack};
use crate::diagnostic::{Error, Report, Result};
use crate::dts;
use crate::ops::append::{self, Options, Request};
use crate::ops::build_appended;
use crate::payload::clock;
use crate::payload::compress::Compression;

/// Join a kernel and its DTB, for a bootloader that passes no device tree
///
/// On ARM and MIPS the DTB goes where the kernel looks for it. On PowerPC, arm64 and RISC-V the
/// file starts with a few instructions that hand it to the kernel.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mkfit append --kernel zImage --dtb board.dtb --uimage --load 0x8000 -o uImage"
)]
pub struct Args {
    /// A zImage, an Image, an ELF file or a flat kernel; it may be compressed, or in a uImage
    #[arg(long, value_name = "FILE")]
    kernel: PathBuf,
    /// The board's DTB, or its source
    #[arg(long, value_name = "FILE")]
    dtb: PathBuf,
    /// Apply an overlay to the DTB first
    #[arg(long, value_name = "FILE", num_args = 1..)]
    overlay: Vec<PathBuf>,
    #[command(flatten)]
    initramfs: InitramfsArgs,
    /// The architecture of a kernel that has no header
    #[arg(long, value_parser = values::architecture)]
    arch: Option<Arch>,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The time in a uImage's header [default: SOURCE_DATE_EPOCH, else now]
    #[arg(long, value_name = "SECONDS", value_parser = values::cell)]
    timestamp: Option<u32>,
    /// List every file that was read in FILE, for make or ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    fallback: FallbackArgs,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    board: BoardArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Fallback")]
#[group(id = "fallback")]
struct FallbackArgs {
    /// Give the file a legacy uImage header
    #[arg(long, conflicts_with = "multi")]
    uimage: bool,
    /// Make a legacy multi-file image of kernel, initramfs and DTB
    #[arg(long)]
    multi: bool,
    /// On ARM and MIPS, make the DTB the third file of --multi, for a U-Boot that knows device trees
    #[arg(long, requires = "multi")]
    separate_dtb: bool,
    /// Write the initramfs here, as a legacy ramdisk image
    #[arg(long, value_name = "FILE", conflicts_with = "multi")]
    ramdisk_output: Option<PathBuf>,
    /// Set the kernel's command line, in /chosen
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    cmdline: Option<String>,
    /// Set the DTB's memory; repeat it for more banks
    #[arg(long, value_name = "SIZE[@ADDRESS]", value_parser = bank)]
    memory: Vec<Bank>,
    /// Where the file is loaded
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    load: Option<u64>,
    /// Where it is started [default: the load address, or the kernel's own entry]
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    entry: Option<u64>,
    /// The name in the uImage's header, cut to 32 bytes
    #[arg(long)]
    name: Option<String>,
    /// Compress the kernel with what it carries [default: as the kernel came, in a uImage or on MIPS]
    #[arg(long, value_name = "ALGO", value_parser = values::compression)]
    compress: Option<Compression>,
    /// What the kernel takes in RAM with its bss, where its file does not say
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    kernel_memory: Option<u64>,
    /// Another magic number for the header, as some vendors' loaders want
    #[arg(long, value_name = "NUMBER", value_parser = values::cell)]
    magic: Option<u32>,
}

/// The options of `build` that the fallback cannot honour.
const FOR_FIT_ONLY: [&str; 5] = ["external", "align", "position", "SigningArgs", "BindingArgs"];

/// For `build` to flatten.
#[derive(clap::Args)]
#[command(next_help_heading = "Fallback", mut_group("fallback", |group| group.requires("appended")))]
pub struct AppendedArgs {
    /// Build the fallback for a bootloader without FIT or device tree support
    #[arg(long, conflicts_with_all = FOR_FIT_ONLY)]
    pub appended: bool,
    /// The configuration to build [default: the default one, or each if OUT is a folder]
    #[arg(long, value_name = "NAME", requires = "appended")]
    config: Option<String>,
    #[command(flatten)]
    fallback: FallbackArgs,
}

fn bank(text: &str) -> Result<Bank, String> {
    let (size, address) =
        text.split_once('@').map_or((text, None), |(size, address)| (size, Some(address)));
    let size = Some(values::size(size)?).filter(|&size| size >= 1 << 20);
    let size = size.ok_or("a size is in bytes, unless it ends in K, M or G, as in 256M")?;
    Ok(Bank { size, address: address.map(values::address).transpose()? })
}

impl FallbackArgs {
    fn has_header(&self) -> bool {
        self.uimage || self.multi || self.ramdisk_output.is_some()
    }

    /// A released mkfit took these, so they cannot be refused.
    fn note_idle_options(&self, report: &mut Report) {
        for (flag, is_given) in [("--name", self.name.is_some()), ("--magic", self.magic.is_some())]
        {
            if is_given && !self.has_header() {
                report.note(format!("{flag} has no effect without --uimage or --multi"), &[]);
            }
        }
    }

    fn options(&self, timestamp: Option<u32>, output: Option<&Path>) -> Result<appended::Options> {
        if self.ramdisk_output.is_some() && self.ramdisk_output.as_deref() == output {
            return Err(Error::usage("--ramdisk-output and -o name the same file"));
        }
        Ok(appended::Options {
            wrapper: match (self.uimage, self.multi, self.separate_dtb) {
                (true, ..) => Wrapper::Uimage,
                (_, true, true) => Wrapper::MultiWithDtb,
                (_, true, false) => Wrapper::Multi,
                _ => Wrapper::None,
            },
            command_line: self.cmdline.clone(),
            memory: self.memory.clone(),
            load: self.load,
            entry: self.entry,
            name: self.name.clone(),
            compression: self.compress,
            kernel_memory: self.kernel_memory,
            magic: self.magic,
            ramdisk_output: self.ramdisk_output.clone(),
            time: if self.has_header() { clock::build_time(timestamp)? } else { 0 },
        })
    }
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    args.fallback.note_idle_options(report);
    let request = Request {
        kernel: args.kernel.clone(),
        arch: args.arch,
        dtb: args.dtb.clone(),
        overlays: args.overlay.clone(),
        initramfs: args.initramfs.initramfs(),
        source: args.source.options_at(args.timestamp),
        options: Options {
            file: args.fallback.options(args.timestamp, Some(&args.output))?,
            target: args.board.target()?,
            unpack: args.unpack.or(Unpack::All),
            depfile: args.depfile.clone(),
        },
        output: args.output.clone(),
    };
    Ok(reply(&[append::run(&request, report)?]))
}

/// `build --appended`.
pub fn run_from_source(
    its: &Path,
    output: &Option<PathBuf>,
    source: dts::Options,
    image: &ImageArgs,
    args: &AppendedArgs,
    report: &mut Report,
) -> Result<Reply> {
    args.fallback.note_idle_options(report);
    let request = build_appended::Request {
        its: its.into(),
        source,
        configuration: args.config.clone(),
        output: output.clone(),
        options: Options {
            file: args.fallback.options(image.timestamp, output.as_deref())?,
            target: image.board.target()?,
            unpack: image.unpack.or(Unpack::Auto),
            depfile: image.depfile.clone(),
        },
    };
    Ok(reply(&build_appended::run(&request, report)?))
}

fn reply(all: &[Written]) -> Reply {
    let describe = |written: &Written| {
        json!({
            "output": written.fallback.path.to_string_lossy(),
            "size": written.bytes.len(),
            "method": written.method.map_or("multi", |method| method.name()),
            "load": written.load,
            "entry": written.entry,
            "needs": written.needs,
        })
    };
    Reply::quiet(json!({ "outputs": all.iter().map(describe).collect::<Value>() }))
}
