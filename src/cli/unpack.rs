//! The option that says how far payloads are unpacked.

use clap::ValueEnum;

use crate::content::Unpack;

#[derive(Clone, Copy, ValueEnum)]
enum Depth {
    /// Everything
    All,
    /// Everything, but only the head of a ramdisk stored in more than 8 MiB
    Auto,
    /// Only heads and trailers
    None,
}

#[derive(clap::Args)]
pub struct UnpackArgs {
    /// How far to unpack payloads to check them [default: auto for build, sign and edit, none for inspect, else all]
    #[arg(long, value_enum, value_name = "DEPTH", help_heading = "Checks")]
    unpack: Option<Depth>,
}

impl UnpackArgs {
    pub fn or(&self, default: Unpack) -> Unpack {
        match self.unpack {
            Some(Depth::All) => Unpack::All,
            Some(Depth::Auto) => Unpack::Auto,
            Some(Depth::None) => Unpack::Heads,
            None => default,
        }
    }
}
