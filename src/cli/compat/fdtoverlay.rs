//! Stands in for `fdtoverlay`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::dtc::{named, VERSION};
use super::exit;
use super::getopt::{self, Spec};
use crate::cli::terminal;
use crate::diagnostic::{printable, Error, Report, Result};
use crate::ops::overlay;
use crate::payload::{is_same_file, write_file, Turn};

const USAGE: &str = "Usage: fdtoverlay -i BASE -o OUTPUT [-v] OVERLAY...

mkfit's stand-in for fdtoverlay 1.7.2.
";

const SPECS: [Spec; 5] = [
    ('i', "input", true),
    ('o', "output", true),
    ('v', "verbose", false),
    ('h', "help", false),
    ('V', "version", false),
];

pub fn run(arguments: &[OsString]) -> ExitCode {
    let mut report = Report::default();
    let outcome = apply(arguments, &mut report);
    exit::conclude(outcome, report, 1).into()
}

fn apply(arguments: &[OsString], report: &mut Report) -> Result<()> {
    let flags = getopt::parse(arguments, &SPECS)?;
    if flags.has('h') || flags.has('V') {
        return terminal::print(if flags.has('h') { USAGE } else { VERSION }.as_bytes());
    }
    let (Some(base), Some(output), [_, ..]) =
        (flags.last('i'), flags.last('o'), &flags.operands[..])
    else {
        return Err(Error::usage("fdtoverlay needs -i BASE, -o OUTPUT and at least one overlay"));
    };
    if flags.has('v') {
        let overlays =
            flags.operands.iter().enumerate().map(|(n, it)| (format!("overlay[{n}]"), &**it));
        let lines =
            [("input ".into(), base), ("output".into(), output)].into_iter().chain(overlays);
        let lines =
            lines.map(|(role, file)| format!("{role} = {}\n", printable(&file.to_string_lossy())));
        terminal::print(lines.collect::<String>().as_bytes())?;
    }
    let input = |word| named(Some(word)).unwrap_or(Path::new("/dev/stdin"));
    let overlays: Vec<PathBuf> = flags.operands.iter().map(|word| input(word).into()).collect();
    // Recipes apply overlays in place, so the base may be the output.
    let is_in_place = is_same_file(input(base), output.as_ref());
    let _turn = is_in_place.then(|| Turn::take(input(base))).transpose()?;
    let blob = overlay::run(input(base), &overlays, report)?;
    named(Some(output)).map_or_else(|| terminal::print(&blob), |output| write_file(output, &blob))
}
