//! What the stand-ins for U-Boot's tools share: their policy, their exit code, and the fallback.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::getopt::{self, Parsed, Spec};
use crate::check;
use crate::diagnostic::{rule, Error, Finding, IoContext, Policy, Report, Result};

/// The release whose behaviour is followed. It is one word, since builds take the line's last.
pub const VERSION: &str = "2026.10-mkfit";

const STRICT: &str = "MKFIT_STRICT";
const FALLBACK: &str = "MKFIT_FALLBACK";
/// The rules that speak of something which mkfit lacks, and which the original may have.
const LACKS: [&str; 3] = ["unsupported", "unsupported-node", "unknown-algorithm"];

/// One run of a stand-in.
pub struct Call {
    pub report: Report,
    /// The exit code if the run fails.
    pub failure: u8,
    /// The standard input is used up, so no other program can take the call over.
    pub has_read_stdin: bool,
}

impl Call {
    pub fn run(
        tool: &str,
        arguments: &[OsString],
        specs: &[Spec],
        work: fn(&Parsed, &mut Self) -> Result<()>,
    ) -> u8 {
        let strict = env::var_os(STRICT).is_some_and(|value| !value.is_empty() && value != "0");
        let report = Report::new(Policy { lenient: !strict, ..Policy::default() });
        let mut call = Self { report, failure: 1, has_read_stdin: false };
        let outcome = getopt::parse(arguments, specs)
            .map_err(|error| lacking(error.findings[0].message.clone()))
            .and_then(|flags| work(&flags, &mut call));
        call.report.absorb(outcome);
        let lacks = call.report.findings().iter().any(|finding| LACKS.contains(&finding.rule()));
        let may_hand_on = lacks && call.report.failed() && !call.has_read_stdin;
        let outcome = match fallback(tool).filter(|_| may_hand_on) {
            Some(program) => hand_on(&program, tool, arguments),
            None => Ok(()),
        };
        super::conclude(outcome, call.report, call.failure)
    }

    /// Changes the policy for the findings to come.
    pub fn adjust(&mut self, change: impl FnOnce(&mut Policy)) {
        let mut policy = self.report.policy().clone();
        change(&mut policy);
        let earlier = std::mem::replace(&mut self.report, Report::new(policy));
        self.report.merge(earlier, None);
    }

    /// For the empty image that Yocto signs to get a key into U-Boot: nobody will boot that.
    pub fn skip_boot_rules(&mut self) {
        let off = check::fit::RULES.iter().map(|rule| (rule.name.into(), false));
        self.adjust(|policy| policy.switches.extend(off));
    }
}

/// Refuses what the original may be able to do.
pub fn lacking(message: impl Into<String>) -> Error {
    let help = format!("{FALLBACK}=/path/to/mkimage hands such a call on to U-Boot's own tools");
    Finding::new(&rule::UNSUPPORTED, message).help(help).into()
}

/// The variable names mkimage; its sister tools lie beside it.
fn fallback(tool: &str) -> Option<PathBuf> {
    let mkimage = PathBuf::from(env::var_os(FALLBACK).filter(|path| !path.is_empty())?);
    if tool == "mkimage" {
        return Some(mkimage);
    }
    let (before, after) = mkimage.file_name()?.to_str()?.rsplit_once("mkimage")?;
    Some(mkimage.with_file_name(format!("{before}{tool}{after}")))
}

/// Returns only on failure. Should the program lead back to mkfit, that finds no fallback, and refuses.
fn hand_on(program: &Path, tool: &str, arguments: &[OsString]) -> Result<()> {
    let mut command = Command::new(program);
    if program.file_name() == Some(OsStr::new("mkfit")) {
        command.arg0(tool);
    }
    Err(command.args(arguments).env_remove(FALLBACK).exec()).reading(program)
}

/// An option's value, which must be text.
pub fn text(flags: &Parsed, letter: char) -> Result<Option<&str>> {
    let problem = || Error::usage(format!("the value of -{letter} is not UTF-8"));
    flags.last(letter).map(|word| word.to_str().ok_or_else(problem)).transpose()
}
