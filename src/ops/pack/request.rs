//! What `pack` is asked for.

use std::path::PathBuf;

use crate::content::Arch;
use crate::dts;
use crate::ops::inputs::Initramfs;
use crate::payload::compress::Compression;
use crate::payload::digest::Algorithm;

/// What stands for the board's name in `Request::configuration_name`.
pub const NAME: &str = "{name}";

#[derive(Clone)]
pub struct Request {
    pub contents: Contents,
    /// For a program that has no header.
    pub arch: Option<Arch>,
    /// DTBs, sources, and folders of either.
    pub dtbs: Vec<PathBuf>,
    pub boards: Vec<BoardFiles>,
    /// For every board.
    pub overlays: Vec<PathBuf>,
    /// Applies all overlays now, and not at boot.
    pub merge_overlays: bool,
    pub command_line: Option<String>,
    /// For the kernel or U-Boot, and the DTBs. By default the kernel keeps its own.
    pub compression: Option<Compression>,
    pub dtb_load: Option<Load>,
    pub hash: Algorithm,
    pub description: Option<String>,
    pub configuration_name: String,
    /// By default, the first board.
    pub default: Option<String>,
    pub source: dts::Options,
    pub emit_its: Option<PathBuf>,
    pub output: PathBuf,
}

#[derive(Clone)]
pub enum Contents {
    Linux(Linux),
    Bootloader(Bootloader),
}

#[derive(Clone)]
pub struct Linux {
    pub kernel: PathBuf,
    pub load: Option<Load>,
    pub entry: Option<u64>,
    pub initramfs: Initramfs,
    pub initramfs_load: Option<Load>,
    pub script: Option<PathBuf>,
    pub rootfs: Option<PathBuf>,
    /// Whether the root gets a dm-verity hash tree.
    pub verity: bool,
}

/// What SPL loads.
#[derive(Clone)]
pub struct Bootloader {
    pub u_boot: Program,
    pub bl31: Option<Program>,
    pub tee: Option<Program>,
    pub opensbi: Option<Program>,
}

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    pub address: Option<u64>,
}

/// A board with overlays of its own.
#[derive(Clone)]
pub struct BoardFiles {
    /// By default, its files' names joined.
    pub name: Option<String>,
    pub base: PathBuf,
    pub overlays: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    At(u64),
    Auto,
}

impl Request {
    pub fn is_for_spl(&self) -> bool {
        matches!(self.contents, Contents::Bootloader(_))
    }

    pub fn has_dtbs(&self) -> bool {
        !self.dtbs.is_empty() || !self.boards.is_empty()
    }

    /// Those that some board always gets, shared or its own.
    pub fn all_overlays(&self) -> impl Iterator<Item = &PathBuf> {
        self.boards.iter().flat_map(|board| &board.overlays).chain(&self.overlays)
    }
}
