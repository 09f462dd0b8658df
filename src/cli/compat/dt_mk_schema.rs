//! Stands in for `dt-mk-schema`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use super::dtschema;
use super::getopt::{Parsed, Spec};
use crate::cli::terminal;
use crate::diagnostic::{Error, Report, Result};
use crate::payload::Outputs;

const USAGE: &str = "Usage: dt-mk-schema [-j] [-u] [-o OUTFILE] [FILE|FOLDER|@LIST]...

mkfit's stand-in for dt-mk-schema 2026.9. With or without -j, it writes a form that only mkfit's
dt-validate reads.
";

const SPECS: [Spec; 5] = [
    ('o', "outfile", true),
    ('j', "json", false),
    ('u', "useronly", false),
    ('h', "help", false),
    ('V', "version", false),
];

pub fn run(arguments: &[OsString]) -> ExitCode {
    dtschema::run(arguments, &SPECS, USAGE, prepare)
}

fn prepare(flags: &Parsed, report: &mut Report) -> Result<()> {
    if !flags.has('o') && std::io::stdout().is_terminal() {
        return Err(Error::usage("the output is not text; name a file with -o"));
    }
    // Makefiles list them in the disk's order, which must not decide between two bindings.
    let mut paths: Vec<PathBuf> = flags.operands.iter().map(PathBuf::from).collect();
    paths.sort();
    let bindings = dtschema::load(paths, report)?;
    let bytes = bindings.prepare()?;
    match flags.last('o') {
        Some(file) => Outputs::made_from(bindings.files()).write_and_commit(file.as_ref(), bytes),
        None => terminal::print(&bytes),
    }
}
