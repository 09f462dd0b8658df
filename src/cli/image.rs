//! The options that `build` and `pack` share.

use std::path::PathBuf;

use serde_json::{json, Value};

use super::bindings::BindingArgs;
use super::board::BoardArgs;
use super::signing::SigningArgs;
use super::unpack::UnpackArgs;
use super::values;
use crate::content::Unpack;
use crate::diagnostic::Result;
use crate::fit::Layout;
use crate::ops::assemble::{Assembled, ImageOptions};

#[derive(clap::Args)]
pub struct ImageArgs {
    /// Put the payloads after the tree, not inside it
    #[arg(short = 'E', long)]
    external: bool,
    /// Pad the tree and each payload to a multiple of N bytes; implies --external
    #[arg(long, value_name = "N", value_parser = values::size)]
    align: Option<u64>,
    /// Put the first payload at this offset in the file; implies --external
    #[arg(long, value_name = "N", value_parser = values::size)]
    position: Option<u64>,
    /// The image's time, in seconds since 1970 [default: SOURCE_DATE_EPOCH, else now]
    #[arg(long, value_name = "SECONDS", value_parser = values::cell)]
    pub timestamp: Option<u32>,
    /// List every file that was read in FILE, for make or ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    #[command(flatten)]
    bindings: BindingArgs,
    #[command(flatten)]
    signing: SigningArgs,
    #[command(flatten)]
    pub unpack: UnpackArgs,
    #[command(flatten)]
    pub board: BoardArgs,
}

impl ImageArgs {
    /// `unpack` is the command's default.
    pub fn options(&self, unpack: Unpack) -> Result<ImageOptions> {
        Ok(ImageOptions {
            layout: Layout {
                external: self.external,
                alignment: self.align,
                position: self.position,
            },
            signing: self.signing.options()?,
            target: self.board.target()?,
            unpack: self.unpack.or(unpack),
            bindings: self.bindings.dirs.clone(),
            timestamp: self.timestamp,
            depfile: self.depfile.clone(),
        })
    }
}

/// The JSON fields of a command that wrote a FIT.
pub fn fields(output: &std::path::Path, image: Assembled) -> Value {
    json!({
        "output": output.to_string_lossy(),
        "size": image.size,
        "image_count": image.images,
        "configuration_count": image.configurations,
        "signature_count": image.signatures,
    })
}
