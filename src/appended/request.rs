//! What a fallback file is to hold, and what it is to look like.

use std::path::PathBuf;

use crate::content::{Bank, BoardDtb};
use crate::payload::compress::Compression;
use crate::payload::Payload;

/// The header that the file gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrapper {
    #[default]
    None,
    Uimage,
    Multi,
    /// A multi-file image whose DTB is its third part, even where the kernel could carry it.
    MultiWithDtb,
}

/// What holds for every file of a run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub wrapper: Wrapper,
    pub command_line: Option<String>,
    pub memory: Vec<Bank>,
    pub load: Option<u64>,
    pub entry: Option<u64>,
    pub name: Option<String>,
    /// By default, the kernel's own, where a loader can be told of it.
    pub compression: Option<Compression>,
    /// What the kernel takes in RAM, if its file does not say.
    pub kernel_memory: Option<u64>,
    pub magic: Option<u32>,
    /// Takes the initramfs, as a legacy ramdisk image.
    pub ramdisk_output: Option<PathBuf>,
    /// For a legacy header.
    pub time: u32,
}

/// What one file adds to the kernel.
pub struct Additions {
    pub board: BoardDtb,
    pub initramfs: Option<Payload>,
    /// What a source gives, for the options to override.
    pub load: Option<u64>,
    pub name: Option<String>,
    pub output: PathBuf,
}
