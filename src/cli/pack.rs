//! `mkfit pack`.

use std::path::PathBuf;

use super::append::print_notes;
use super::global::Global;
use super::image::{self, ImageArgs};
use super::source::SourceArgs;
use super::{values, Reply};
use crate::boot::Arch;
use crate::diagnostic::{did_you_mean, listed, Report, Result};
use crate::ops::pack::inputs::Initramfs;
use crate::ops::pack::{self, Request};
use crate::payload::compress::Compression;
use crate::payload::digest::Algorithm;

/// Build a FIT from a kernel, DTBs and an initramfs, with no source file
///
/// The architecture, the compression and any addresses are read from the kernel. Each board gets a
/// configuration, which U-Boot can pick by its `compatible`.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mkfit pack --kernel Image --dtb dtbs/ --initramfs rootfs/ --load 0x40400000 -o image.itb"
)]
pub struct Args {
    /// A zImage, an Image, a bzImage or an ELF file; it may be compressed, or in a uImage
    #[arg(long, value_name = "FILE")]
    kernel: PathBuf,
    /// DTBs, their sources, or folders of either
    #[arg(long, value_name = "PATH", num_args = 1..)]
    dtb: Vec<PathBuf>,
    #[command(flatten)]
    initramfs: InitramfsArgs,
    /// The image to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Compress the kernel and the DTBs: gzip, lzma, lz4, zstd, bzip2, lzo or none
    #[arg(long, value_name = "ALGO", value_parser = compression)]
    compress: Option<Compression>,
    /// Where U-Boot puts the kernel [default: the kernel's own address, else kernel_noload]
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    load: Option<u64>,
    /// Where the kernel starts [default: the load address, or the kernel's own entry]
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    entry: Option<u64>,
    /// Where U-Boot puts the DTB
    #[arg(long, value_name = "ADDRESS", value_parser = values::address, requires = "dtb")]
    dtb_load: Option<u64>,
    /// Where U-Boot puts the initramfs
    #[arg(long, value_name = "ADDRESS", value_parser = values::address, requires = "initramfs")]
    initramfs_load: Option<u64>,
    /// The architecture of a kernel that has no header
    #[arg(long, value_parser = architecture)]
    arch: Option<Arch>,
    /// Overlays for U-Boot to apply to every board
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "dtb")]
    overlay: Vec<PathBuf>,
    /// Apply the overlays now, so that U-Boot need not
    #[arg(long, requires = "overlay")]
    merge_overlays: bool,
    /// Set the kernel's command line, in each DTB's /chosen
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    cmdline: Option<String>,
    /// Add a U-Boot script, as the image `script`
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// The default configuration [default: the first board's]
    #[arg(long, value_name = "NAME")]
    default: Option<String>,
    /// The image's description
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The hash of each payload
    #[arg(long, value_name = "ALGO", default_value = "sha256", value_parser = hash)]
    hash: Algorithm,
    /// Also write the source from which `mkfit build` makes the same image
    #[arg(long, value_name = "FILE")]
    emit_its: Option<PathBuf>,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    image: ImageArgs,
}

#[derive(clap::Args)]
pub struct InitramfsArgs {
    /// An initramfs, or a folder to make one of; several are joined
    #[arg(long, value_name = "FILE|DIR", num_args = 1..)]
    initramfs: Vec<PathBuf>,
    /// Compress what is made of a folder, for Linux to unpack: gzip, lzma, zstd, bzip2 or lzo
    #[arg(long, value_name = "ALGO", value_parser = initramfs_compression, requires = "initramfs")]
    compress_initramfs: Option<Compression>,
}

impl InitramfsArgs {
    pub fn initramfs(&self) -> Initramfs {
        Initramfs { paths: self.initramfs.clone(), compression: self.compress_initramfs }
    }
}

fn unknown<'a>(word: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    let choices = format!("choose from {}", listed(names.clone(), usize::MAX));
    did_you_mean(word, names).map_or(choices.clone(), |hint| format!("{choices}; {hint}"))
}

pub fn compression(word: &str) -> Result<Compression, String> {
    Compression::parse(word)
        .ok_or_else(|| unknown(word, Compression::ALL.iter().map(|it| it.name())))
}

fn initramfs_compression(word: &str) -> Result<Compression, String> {
    match compression(word)? {
        Compression::Lz4 => {
            Err("Linux reads only the legacy lz4 format, which mkfit does not write".into())
        }
        other => Ok(other),
    }
}

pub fn architecture(word: &str) -> Result<Arch, String> {
    let arch = Arch::parse(word).filter(|&arch| arch != Arch::Invalid);
    arch.ok_or_else(|| unknown(word, Arch::ALL[1..].iter().map(|it| it.name())))
}

fn hash(word: &str) -> Result<Algorithm, String> {
    Algorithm::parse(word).ok_or_else(|| unknown(word, Algorithm::ALL.iter().map(|it| it.name())))
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let request = Request {
        kernel: args.kernel.clone(),
        arch: args.arch,
        dtbs: args.dtb.clone(),
        overlays: args.overlay.clone(),
        merge_overlays: args.merge_overlays,
        initramfs: args.initramfs.initramfs(),
        script: args.script.clone(),
        command_line: args.cmdline.clone(),
        compression: args.compress,
        load: args.load,
        entry: args.entry,
        dtb_load: args.dtb_load,
        initramfs_load: args.initramfs_load,
        hash: args.hash,
        description: args.description.clone(),
        default: args.default.clone(),
        source: args.source.options(),
        emit_its: args.emit_its.clone(),
        output: args.output.clone(),
    };
    let packed = pack::run(&request, &args.image.options()?, report)?;
    print_notes(&packed.notes);
    Ok(Reply::quiet(image::fields(&args.output, packed.image)))
}
