//! The options that every subcommand takes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;

use crate::check;
use crate::diagnostic::{did_you_mean, rule, Baseline, Error, Policy, Report, Result};
use crate::payload::{read_file, write_file, Output, Payload};

const MAX_BASELINE: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// How to report; sarif and junit are for check and verify
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,
    /// Fail on warnings too
    #[arg(long, global = true)]
    pub strict: bool,
    /// Silence a rule
    #[arg(long, global = true, value_name = "RULE", value_delimiter = ',', value_parser = allowed_rule)]
    allow: Vec<String>,
    /// Turn a rule on, or off with no-RULE, as with dtc
    #[arg(short = 'W', global = true, value_name = "RULE", value_parser = switch)]
    switches: Vec<(String, bool)>,
    /// Make a rule's warnings errors
    #[arg(long, global = true, value_name = "RULE", value_delimiter = ',', value_parser = rule_name)]
    deny: Vec<String>,
    /// Report only findings that FILE does not list; if there is no FILE, record them there
    #[arg(long, global = true, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the baseline afresh
    #[arg(long, global = true, requires = "baseline")]
    update_baseline: bool,
    /// Threads to use [default: one per core]
    #[arg(short, long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Show how long each phase took
    #[arg(long, global = true)]
    pub timings: bool,
}

impl Global {
    /// Sets up the threads, and gives the run's policy.
    pub fn start(&self, reports_to_ci: bool) -> Result<Policy> {
        if matches!(self.format, Format::Sarif | Format::Junit) && !reports_to_ci {
            return Err(Error::usage(
                "--format sarif and --format junit are for `check` and `verify`",
            ));
        }
        if let Some(jobs) = self.jobs {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.into());
            pool.build_global()
                .map_err(|error| Error::usage(format!("cannot start {jobs} threads: {error}")))?;
        }
        let baseline = match &self.baseline {
            Some(path) if path.exists() && !self.update_baseline => {
                Some(Baseline::parse(&read_file(path, MAX_BASELINE)?, path)?)
            }
            Some(path) => {
                // Better to fail now than after other outputs are replaced.
                refuse_other_file(path)?;
                Output::create(path, 0)?;
                Some(Baseline::recording())
            }
            None => None,
        };
        let silenced = self.allow.iter().map(|name| (name.clone(), false));
        Ok(Policy {
            strict: self.strict,
            lenient: false,
            switches: self.switches.iter().cloned().chain(silenced).collect(),
            promoted: self.deny.clone(),
            baseline: baseline.map(Arc::new),
        })
    }

    pub fn record_baseline(&self, report: &Report) -> Result<()> {
        match (&self.baseline, &report.policy().baseline) {
            (Some(path), Some(baseline)) if baseline.is_recording() && !report.failed() => {
                refuse_other_file(path)?;
                write_file(path, Baseline::serialize(report.known()).as_bytes())
            }
            _ => Ok(()),
        }
    }
}

/// A baseline replaces only a baseline, never an input or an output that was given the same name.
fn refuse_other_file(path: &Path) -> Result<()> {
    if path.is_file() && !matches!(Payload::open(path)?.read(0, 1)?[..], [] | [b'{']) {
        return Err(Error::new(
            &rule::IO,
            path,
            format!("{} is not a baseline, and would be lost", path.display()),
        ));
    }
    Ok(())
}

pub fn rule_name(name: &str) -> Result<String, String> {
    check::rule_named(name).map(|rule| rule.name.into()).ok_or_else(|| {
        let hint = did_you_mean(name, check::rules().map(|rule| rule.name));
        format!(
            "no rule has this name; {}",
            hint.as_deref().unwrap_or("`mkfit explain` lists them")
        )
    })
}

fn allowed_rule(name: &str) -> Result<String, String> {
    if check::rule_named(name).is_some_and(|rule| rule.fatal) {
        return Err("mkfit cannot go on past this kind of error, so it cannot be allowed".into());
    }
    rule_name(name)
}

fn switch(word: &str) -> Result<(String, bool), String> {
    match word.strip_prefix("no-").or(word.strip_prefix("no_")) {
        Some(name) if check::rule_named(word).is_none() => Ok((rule_name(name)?, false)),
        _ => Ok((rule_name(word)?, true)),
    }
}
