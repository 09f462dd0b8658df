//! What the stand-ins for dt-schema's tools share.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::exit;
use super::getopt::{self, Parsed, Spec};
use crate::bindings::{installed_core, Bindings};
use crate::cli::terminal;
use crate::diagnostic::{Report, Result};
use crate::payload::read_file;

/// The release whose behaviour is followed.
const VERSION: &str = "2026.9\n";
const MAX_ARGUMENT_FILE: u64 = 16 << 20;

/// Wrong usage exits 2, as Python's parser has it.
pub fn run(
    arguments: &[OsString],
    specs: &[Spec],
    usage: &str,
    work: fn(&Parsed, &mut Report) -> Result<()>,
) -> ExitCode {
    let mut report = Report::default();
    let flags = match with_files(arguments).and_then(|words| getopt::parse(&words, specs)) {
        Ok(flags) => flags,
        Err(error) => return exit::conclude(Err(error), report, 2).into(),
    };
    let outcome = if flags.has('h') || flags.has('V') {
        terminal::print(if flags.has('h') { usage } else { VERSION }.as_bytes())
    } else {
        work(&flags, &mut report)
    };
    exit::conclude(outcome, report, 1).into()
}

/// `@FILE` stands for the lines of that file.
fn with_files(arguments: &[OsString]) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    for word in arguments {
        let Some(file) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            words.push(word.clone());
            continue;
        };
        let text = read_file(Path::new(file), MAX_ARGUMENT_FILE)?;
        let lines = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        words.extend(lines.map(|line| OsString::from_vec(line.into())));
    }
    Ok(words)
}

/// With no files or folders, the core schemas alone apply.
pub fn load(mut paths: Vec<PathBuf>, report: &mut Report) -> Result<Bindings> {
    if paths.is_empty() {
        paths.extend(installed_core()?);
    }
    Bindings::load(&paths, report)
}
