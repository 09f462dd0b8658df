//! `mkfit decompile`.

use std::path::PathBuf;

use serde_json::json;

use super::global::{Format, Global};
use super::reply::Reply;
use crate::diagnostic::{Report, Result};
use crate::ops::decompile;

/// Turn a DTB into readable source that compiles back to the same bytes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mkfit decompile board.dtb -o board.dts")]
pub struct Args {
    /// A DTB or a compiled overlay; - reads the standard input
    dtb: PathBuf,
    /// The source to write [default: the standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, global: &Global, report: &mut Report) -> Result<Reply> {
    let input =
        if args.dtb.as_os_str() == "-" { "/dev/stdin".as_ref() } else { args.dtb.as_path() };
    let output = args.output.as_deref().filter(|path| path.as_os_str() != "-");
    let text = decompile::run(input, output, report)?;
    Ok(match (output, global.format) {
        (Some(output), _) => Reply::quiet(json!({ "output": output.to_string_lossy() })),
        (None, Format::Json) => Reply::quiet(json!({ "source": String::from_utf8_lossy(&text) })),
        (None, _) => Reply::new(text, json!({})),
    })
}
