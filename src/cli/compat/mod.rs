//! Stand-ins for the tools that mkfit replaces, with their flags, output and exit codes.
//!
//! mkfit becomes one of them when it is called under that tool's name, or as `mkfit compat TOOL`;
//! its own parser then never sees the arguments. Each tool has a file, which reads its flags with
//! `getopt` and states them as data for the same code that mkfit's commands use. All that is
//! peculiar to an original stays in this folder. `call` is what the stand-ins for U-Boot's tools
//! share: faults that the original lets pass are only warnings unless `MKFIT_STRICT` is set, and a
//! call that mkfit cannot serve goes on to `MKFIT_FALLBACK`. `listing` prints an image as they do.
//! `libfdt` and `dtschema` are what the tools of those two packages share.

mod call;
mod dt_mk_schema;
mod dt_validate;
mod dtc;
mod dtschema;
mod dumpimage;
mod exit;
mod fdt_add_pubkey;
mod fdtget;
mod fdtoverlay;
mod fdtput;
mod fit_check_sign;
mod getopt;
mod libfdt;
mod listed;
mod listing;
mod mkimage;
mod names;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use crate::diagnostic::{listed, Error, IoContext, Report, Result};
use crate::payload::threads;

/// A stand-in takes the arguments after its name.
type Tool = fn(&[OsString]) -> ExitCode;

/// Each tool's name, and whether Yocto also calls it with `uboot-` in front.
const TOOLS: [(&str, Tool, bool); 10] = [
    ("mkimage", mkimage::run, true),
    ("dumpimage", dumpimage::run, true),
    ("fit_check_sign", fit_check_sign::run, true),
    ("fdt_add_pubkey", fdt_add_pubkey::run, true),
    ("dtc", dtc::run, false),
    ("fdtoverlay", fdtoverlay::run, false),
    ("fdtget", fdtget::run, false),
    ("fdtput", fdtput::run, false),
    ("dt-validate", dt_validate::run, false),
    ("dt-mk-schema", dt_mk_schema::run, false),
];

/// Stand in for mkimage, dtc, dt-validate or one of their sister tools
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mkfit compat mkimage -f image.its image.itb\n  mkfit compat --install bin"
)]
pub struct Args {
    /// Make a link to mkfit in DIR under each tool's name
    #[arg(long, value_name = "DIR", conflicts_with = "call")]
    install: Option<PathBuf>,
    /// The tool's name, then its own arguments: mkimage, dumpimage, fit_check_sign, fdt_add_pubkey, dtc, fdtoverlay, fdtget, fdtput, dt-validate or dt-mk-schema
    #[arg(value_name = "TOOL", required_unless_present = "install", trailing_var_arg = true)]
    call: Vec<OsString>,
}

/// Runs a stand-in if mkfit was called under a tool's name, or as `mkfit compat TOOL`.
pub fn run_if_called_as_tool(words: &[OsString]) -> Option<ExitCode> {
    // This comes before mkfit's own parser, which would take a tool's `-W` or `-h` for its own.
    call(words).or_else(|| match words {
        [_, command, rest @ ..] if command == "compat" => call(rest),
        _ => None,
    })
}

fn call(words: &[OsString]) -> Option<ExitCode> {
    let (program, arguments) = words.split_first()?;
    let name = Path::new(program).file_name()?.to_str()?;
    // Cross prefixes and `uboot-` both end in a hyphen.
    let is_prefix = |prefix: &str| prefix.is_empty() || prefix.ends_with('-');
    let (_, tool, _) =
        TOOLS.iter().find(|tool| name.strip_suffix(tool.0).is_some_and(is_prefix))?;
    threads::start_on_demand(None);
    Some(tool(arguments))
}

pub fn run(args: Args) -> ExitCode {
    match args.install {
        Some(folder) => exit::conclude(install(&folder), Report::default(), 1).into(),
        None => call(&args.call).unwrap_or_else(|| {
            let message = format!(
                "there is no such stand-in; there are {}",
                listed(TOOLS.map(|tool| tool.0), TOOLS.len())
            );
            exit::conclude(Err(Error::usage(message)), Report::default(), 2).into()
        }),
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
