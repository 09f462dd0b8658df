//! `mkfit pack`.

use std::path::PathBuf;

use super::global::Global;
use super::image::{self, ImageArgs};
use super::initramfs::InitramfsArgs;
use super::reply::Reply;
use super::source::SourceArgs;
use super::values;
use crate::content::{Arch, Unpack};
use crate::diagnostic::{Error, Report, Result};
use crate::ops::pack::{
    self, BoardFiles, Bootloader, Contents, Linux, Load, Program, Request, NAME,
};
use crate::payload::compress::Compression;
use crate::payload::digest::Algorithm;

/// Build a kernel's FIT or the bootloader's from loose files, with no source
///
/// The architecture, the compression and any addresses are read from the files. Each board gets a
/// configuration, which U-Boot can pick by its `compatible`, and SPL by its name.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit pack --kernel Image --dtb dtbs/ --initramfs rootfs/ --load 0x40400000 -o image.itb
  mkfit pack --kernel Image --board clock=alpha.dts+rtc.dtso --dtb-load auto -o image.itb
  mkfit pack --u-boot u-boot-nodtb.bin@0x40200000 --bl31 bl31.elf --dtb alpha.dts -o u-boot.itb")]
#[command(group = clap::ArgGroup::new("program").args(["kernel", "u_boot"]).required(true))]
#[command(group = clap::ArgGroup::new("trees").args(["dtb", "board"]).multiple(true))]
#[command(group = clap::ArgGroup::new("overlaid").args(["overlay", "board"]).multiple(true))]
pub struct Args {
    /// The image to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// DTBs, their sources, or folders of either
    #[arg(long, value_name = "PATH", num_args = 1..)]
    dtb: Vec<PathBuf>,
    /// A board with overlays of its own; may be repeated
    #[arg(long, value_name = "[NAME=]BASE+OVERLAY…", value_parser = board_files)]
    board: Vec<BoardFiles>,
    /// Overlays for the loader to apply to every board
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "trees")]
    overlay: Vec<PathBuf>,
    /// Apply the overlays now, so that the loader need not
    #[arg(long, requires = "overlaid")]
    merge_overlays: bool,
    /// Where U-Boot puts the kernel's DTB
    #[arg(long, value_name = "ADDRESS|auto", value_parser = load, requires = "trees")]
    dtb_load: Option<Load>,
    /// Compress the kernel or U-Boot, and the DTBs: gzip, lzma, lz4, zstd, bzip2, lzo or none
    #[arg(long, value_name = "ALGO", value_parser = values::compression)]
    compress: Option<Compression>,
    /// The architecture of a program that has no header
    #[arg(long, value_parser = values::architecture)]
    arch: Option<Arch>,
    /// Each configuration's name, with {name} for its board's
    #[arg(long, value_name = "PATTERN", default_value = "conf-{name}", value_parser = name_pattern)]
    config_name: String,
    /// The default configuration [default: the first board's]
    #[arg(long, value_name = "NAME")]
    default: Option<String>,
    /// The image's description
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The hash of each payload
    #[arg(long, value_name = "ALGO", default_value = "sha256", value_parser = values::hash)]
    hash: Algorithm,
    /// Also write the source from which `mkfit build` makes the same image
    #[arg(long, value_name = "FILE")]
    emit_its: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    image: ImageArgs,
    #[command(flatten)]
    linux: LinuxArgs,
    #[command(flatten)]
    bootloader: BootloaderArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A kernel's image")]
struct LinuxArgs {
    /// A zImage, an Image, a bzImage or an ELF file; it may be compressed, or in a uImage
    #[arg(long, value_name = "FILE")]
    kernel: Option<PathBuf>,
    /// Where U-Boot puts the kernel [default: the kernel's own address, else kernel_noload]
    #[arg(long, value_name = "ADDRESS|auto", value_parser = load)]
    load: Option<Load>,
    /// Where the kernel starts [default: the load address, or the kernel's own entry]
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    entry: Option<u64>,
    #[command(flatten)]
    initramfs: InitramfsArgs,
    /// Where U-Boot puts the initramfs
    #[arg(long, value_name = "ADDRESS|auto", value_parser = load, requires = "initramfs")]
    initramfs_load: Option<Load>,
    /// Set the kernel's command line, in each DTB's /chosen
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    cmdline: Option<String>,
    /// Add a U-Boot script, as the image `script`
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Add a root file system, as a loadable; implies --align 4K
    #[arg(long, value_name = "FILE")]
    rootfs: Option<PathBuf>,
    /// Give the root file system a dm-verity hash tree
    #[arg(long, requires = "rootfs")]
    verity: bool,
}

/// SPL puts the DTB where U-Boot looks for it, so that has no address either.
const OF_LINUX: [&str; 8] =
    ["kernel", "load", "entry", "dtb_load", "initramfs", "cmdline", "script", "rootfs"];

#[derive(clap::Args)]
#[command(next_help_heading = "The bootloader's image, for SPL")]
struct BootloaderArgs {
    /// U-Boot proper, raw or as an ELF file; implies --align 512
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = program, conflicts_with_all = OF_LINUX)]
    u_boot: Option<Program>,
    /// TF-A's BL31, raw or as an ELF file
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = program, conflicts_with_all = ["kernel", "opensbi"])]
    bl31: Option<Program>,
    /// OP-TEE: raw, an ELF file or a tee.bin
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = program, conflicts_with = "kernel")]
    tee: Option<Program>,
    /// OpenSBI's fw_dynamic, raw or as an ELF file
    #[arg(long, value_name = "FILE[@ADDRESS]", value_parser = program, conflicts_with = "kernel")]
    opensbi: Option<Program>,
}

fn load(text: &str) -> Result<Load, String> {
    if text == "auto" {
        return Ok(Load::Auto);
    }
    values::address(text).map(Load::At)
}

/// A folder's name may hold an `@` too.
fn program(text: &str) -> Result<Program, String> {
    match text.rsplit_once('@') {
        Some((path, address)) if !address.contains(['/', '.']) => {
            Ok(Program { path: path.into(), address: Some(values::address(address)?) })
        }
        _ => Ok(Program { path: text.into(), address: None }),
    }
}

fn name_pattern(text: &str) -> Result<String, String> {
    let problem = |problem| format!("{problem}, and {NAME} for the board's");
    values::node_name(&text.replace(NAME, "x")).map(|_| text.into()).map_err(problem)
}

/// A `+` divides only after a device tree's name, since folders such as `6.6+git` have one too.
fn board_files(text: &str) -> Result<BoardFiles, String> {
    let (name, files) = match text.split_once('=') {
        Some((name, files)) if !name.contains('/') => (Some(values::node_name(name)?), files),
        _ => (None, text),
    };
    let (mut paths, mut start) = (Vec::new(), 0);
    for (end, _) in files.match_indices('+') {
        let file = files[start..end].rsplit('/').next().unwrap_or_default();
        if file.to_lowercase().contains(".dt") {
            paths.push(PathBuf::from(&files[start..end]));
            start = end + 1;
        }
    }
    if start == files.len() {
        return Err("a file's name is missing at its end".into());
    }
    paths.push(files[start..].into());
    Ok(BoardFiles { name, base: paths.remove(0), overlays: paths })
}

impl Args {
    fn contents(&self) -> Result<Contents> {
        let (linux, BootloaderArgs { u_boot, bl31, tee, opensbi }) =
            (&self.linux, &self.bootloader);
        if let Some(u_boot) = u_boot.clone() {
            let (bl31, tee, opensbi) = (bl31.clone(), tee.clone(), opensbi.clone());
            return Ok(Contents::Bootloader(Bootloader { u_boot, bl31, tee, opensbi }));
        } else if linux.load == Some(Load::Auto) && linux.entry.is_some() {
            return Err(Error::usage("--load auto chooses the entry too, so leave out --entry"));
        }
        Ok(Contents::Linux(Linux {
            kernel: linux.kernel.clone().unwrap_or_default(),
            load: linux.load,
            entry: linux.entry,
            initramfs: linux.initramfs.initramfs(),
            initramfs_load: linux.initramfs_load,
            script: linux.script.clone(),
            rootfs: linux.rootfs.clone(),
            verity: linux.verity,
        }))
    }
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    if args.emit_its.as_ref() == Some(&args.output) {
        return Err(Error::usage("--emit-its and -o name the same file"));
    }
    let request = Request {
        contents: args.contents()?,
        arch: args.arch,
        dtbs: args.dtb.clone(),
        boards: args.board.clone(),
        overlays: args.overlay.clone(),
        merge_overlays: args.merge_overlays,
        command_line: args.linux.cmdline.clone(),
        compression: args.compress,
        dtb_load: args.dtb_load,
        hash: args.hash,
        description: args.description.clone(),
        configuration_name: args.config_name.clone(),
        default: args.default.clone(),
        source: args.source.options_at(args.image.timestamp),
        emit_its: args.emit_its.clone(),
        output: args.output.clone(),
    };
    let options = args.image.options(Unpack::All)?;
    if request.is_for_spl() && options.target.is_barebox() {
        return Err(Error::usage("--u-boot makes an image for U-Boot's SPL, not for barebox"));
    }
    let image = pack::run(&request, &options, report)?;
    Ok(Reply::quiet(image::fields(&args.output, image)))
}
