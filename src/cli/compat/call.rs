//! What the stand-ins for U-Boot's tools share: their policy, their exit code, and the fallback.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::exit;
use super::getopt::{self, Parsed, Spec};
use crate::content::Unpack;
use crate::diagnostic::{Error, Finding, IoContext, Level, Policy, Report, Result, Rule, Topic};

/// The release whose behaviour is followed. It is one word, since builds take the line's last.
pub const VERSION: &str = "2026.10-mkfit";

const STRICT: &str = "MKFIT_STRICT";
const FALLBACK: &str = "MKFIT_FALLBACK";
/// The rules that speak of something which mkfit lacks, and which the original may have.
const LACKS: [Rule; 3] = [Rule::Unsupported, Rule::UnsupportedNode, Rule::UnknownAlgorithm];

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
        // A node that nothing fills in must stop even a lenient run.
        let levels = vec![(Rule::UnknownAlgorithm, Level::On)];
        let report = Report::new(Policy { lenient: !strict, levels, ..Policy::default() });
        let mut call = Self { report, failure: 1, has_read_stdin: false };
        let outcome = getopt::parse(arguments, specs)
            .map_err(|error| lacking(error.findings[0].message.clone()))
            .and_then(|flags| work(&flags, &mut call));
        call.report.absorb(outcome);
        let lacks = LACKS.into_iter().any(|rule| call.report.has(rule));
        let may_hand_on = lacks && call.report.failed() && !call.has_read_stdin;
        let outcome = match fallback(tool) {
            Some(program) if may_hand_on => hand_on(&program, tool, arguments),
            _ => Ok(()),
        };
        exit::conclude(outcome, call.report, call.failure)
    }

    /// The originals look inside nothing, and a build must not wait for checks that only warn.
    pub fn unpack(&self) -> Unpack {
        if self.report.policy().lenient {
            Unpack::Heads
        } else {
            Unpack::All
        }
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
        let rules = Rule::ALL.iter().filter(|rule| {
            matches!(rule.topic(), Topic::Fit | Topic::Boot) && !LACKS.contains(rule)
        });
        self.adjust(|policy| policy.levels.extend(rules.map(|&rule| (rule, Level::Off))));
    }
}

/// Refuses what the original may be able to do.
pub fn lacking(message: impl Into<String>) -> Error {
    let help = format!("{FALLBACK}=/path/to/mkimage hands such a call on to U-Boot's own tools");
    Finding::new(Rule::Unsupported, message).help(help).into()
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
