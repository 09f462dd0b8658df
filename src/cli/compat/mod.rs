//! Stand-ins for the tools that mkfit replaces, with their flags, output and exit codes.

mod call;
mod dtc;
mod dumpimage;
mod fdt_add_pubkey;
mod fdtget;
mod fdtoverlay;
mod fit_check_sign;
mod getopt;
mod listed;
mod listing;
mod mkimage;
mod names;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use super::terminal;
use crate::diagnostic::{listed, Error, IoContext, Report, Result};

/// A stand-in takes the arguments after its name.
type Tool = fn(&[OsString]) -> ExitCode;

/// Each tool's name, and whether Yocto also calls it with `uboot-` in front.
const TOOLS: [(&str, Tool, bool); 7] = [
    ("mkimage", mkimage::run, true),
    ("dumpimage", dumpimage::run, true),
    ("fit_check_sign", fit_check_sign::run, true),
    ("fdt_add_pubkey", fdt_add_pubkey::run, true),
    ("dtc", dtc::run, false),
    ("fdtoverlay", fdtoverlay::run, false),
    ("fdtget", fdtget::run, false),
];

/// Stand in for mkimage, dumpimage, fit_check_sign, fdt_add_pubkey, dtc, fdtoverlay or fdtget
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mkfit compat mkimage -f image.its image.itb\n  mkfit compat --install bin"
)]
pub struct Args {
    /// Make a link to mkfit in DIR under each tool's name
    #[arg(long, value_name = "DIR", conflicts_with = "call")]
    install: Option<PathBuf>,
    /// The tool's name, then its own arguments
    #[arg(value_name = "TOOL", required_unless_present = "install", trailing_var_arg = true)]
    call: Vec<OsString>,
}

/// Runs a stand-in if mkfit was called under a tool's name, or as `mkfit compat TOOL`.
pub fn run_if_called_as_tool() -> Option<ExitCode> {
    // This comes before mkfit's own parser, which would take a tool's `-W` or `-h` for its own.
    let words: Vec<OsString> = env::args_os().collect();
    call(&words).or_else(|| call(words.get(2..).filter(|_| words[1] == "compat")?))
}

fn call(words: &[OsString]) -> Option<ExitCode> {
    let (program, arguments) = words.split_first()?;
    let name = Path::new(program).file_name()?.to_str()?;
    // Cross prefixes and `uboot-` both end in a hyphen.
    let (_, tool, _) = TOOLS.iter().find(|tool| name.rsplit('-').next() == Some(tool.0))?;
    Some(tool(arguments))
}

pub fn run(args: Args) -> ExitCode {
    match args.install {
        Some(folder) => finish(install(&folder), Report::default(), 1),
        None => call(&args.call).unwrap_or_else(|| {
            let message = format!(
                "there is no such stand-in; there are {}",
                listed(TOOLS.map(|tool| tool.0), TOOLS.len())
            );
            finish(Err(Error::usage(message)), Report::default(), 2)
        }),
    }
}

/// Prints the findings, and exits with `failure` if the run failed.
fn finish(result: Result<()>, report: Report, failure: u8) -> ExitCode {
    conclude(result, report, failure).into()
}

/// As `finish`, for a stand-in that goes on to say how it went.
fn conclude(result: Result<()>, mut report: Report, failure: u8) -> u8 {
    report.absorb(result);
    terminal::print_findings(report.findings());
    if report.failed() {
        failure
    } else {
        0
    }
}

fn install(folder: &Path) -> Result<()> {
    let program = env::current_exe().reading(Path::new("mkfit's own path"))?;
    let plain = TOOLS.iter().map(|tool| tool.0.to_string());
    let prefixed = TOOLS.iter().filter(|tool| tool.2).map(|tool| format!("uboot-{}", tool.0));
    let links: Vec<PathBuf> = plain.chain(prefixed).map(|name| folder.join(name)).collect();
    let is_ours = |link: &Path| {
        fs::read_link(link).is_ok_and(|target| target.file_name() == program.file_name())
    };
    if let Some(taken) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link))
    {
        return Err(io::Error::other(
            "something else has that name; use a folder of its own, first on PATH",
        ))
        .writing(taken);
    }
    fs::create_dir_all(folder).writing(folder)?;
    for link in &links {
        let _ = fs::remove_file(link);
        std::os::unix::fs::symlink(&program, link).writing(link)?;
    }
    Ok(())
}
