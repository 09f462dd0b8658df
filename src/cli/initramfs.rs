//! The options that name an initramfs.

use std::path::PathBuf;

use super::values;
use crate::ops::inputs::Initramfs;
use crate::payload::compress::Compression;

#[derive(clap::Args)]
pub struct InitramfsArgs {
    /// An initramfs, or a folder to make one of; several are joined
    #[arg(long, value_name = "FILE|DIR", num_args = 1..)]
    initramfs: Vec<PathBuf>,
    /// Compress what is made of a folder, for Linux to unpack: gzip, lzma, zstd, bzip2 or lzo
    #[arg(long, value_name = "ALGO", value_parser = compression, requires = "initramfs")]
    compress_initramfs: Option<Compression>,
}

impl InitramfsArgs {
    pub fn initramfs(&self) -> Initramfs {
        Initramfs { paths: self.initramfs.clone(), compression: self.compress_initramfs }
    }
}

fn compression(word: &str) -> Result<Compression, String> {
    match values::compression(word)? {
        Compression::Lz4 => Err(
            "Linux reads only the legacy lz4 format; give a file from `lz4 -l`, or choose another"
                .into(),
        ),
        other => Ok(other),
    }
}
