//! The options that every subcommand takes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;

use crate::diagnostic::{did_you_mean, Baseline, Error, Level, Policy, Report, Result, Rule};
use crate::payload::threads;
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
    allow: Vec<Rule>,
    /// Turn a rule on, or off with no-RULE, as with dtc
    #[arg(short = 'W', long = "warn", global = true, value_name = "RULE", value_parser = switch)]
    switches: Vec<(Rule, Level)>,
    /// Make a rule's warnings errors
    #[arg(long, global = true, value_name = "RULE", value_delimiter = ',', value_parser = rule_name)]
    deny: Vec<Rule>,
    /// Report only findings that FILE does not list; if there is no FILE, record them there
    #[arg(long, global = true, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the baseline afresh
    #[arg(long, global = true, requires = "baseline")]
    update_baseline: bool,
    /// Take the project's settings from FILE [default: mkfit.toml, here or in a folder above]
    #[arg(long, global = true, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Read no settings
    #[arg(long, global = true, conflicts_with = "settings")]
    pub no_settings: bool,
    /// The most threads to use [default: one per core]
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
        threads::start_on_demand(self.jobs.map(usize::from));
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
        let mut levels = self.switches.clone();
        levels.extend(self.allow.iter().map(|&rule| (rule, Level::Off)));
        levels.extend(self.deny.iter().map(|&rule| (rule, Level::Error)));
        let baseline = baseline.map(Arc::new);
        Ok(Policy { strict: self.strict, levels, baseline, ..Policy::default() })
    }

    /// A released mkfit took these, so they cannot be refused as `--allow` is.
    pub fn note_idle_switches(&self, report: &mut Report) {
        for (rule, _) in
            self.switches.iter().filter(|(rule, level)| rule.is_fatal() && *level == Level::Off)
        {
            report.note(
                format!(
                    "-W no-{} has no effect: mkfit cannot go on past such an error",
                    rule.name()
                ),
                &[],
            );
        }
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
            Rule::Io,
            path,
            format!("{} is not a baseline, and would be lost", path.display()),
        ));
    }
    Ok(())
}

pub fn rule_name(name: &str) -> Result<Rule, String> {
    Rule::named(name).ok_or_else(|| {
        let hint = did_you_mean(name, Rule::ALL.iter().map(|rule| rule.name()));
        format!(
            "no rule has this name; {}",
            hint.as_deref().unwrap_or("`mkfit explain` lists them")
        )
    })
}

fn allowed_rule(name: &str) -> Result<Rule, String> {
    let rule = rule_name(name)?;
    if rule.is_fatal() {
        return Err("mkfit cannot go on past this kind of error, so it cannot be allowed".into());
    }
    Ok(rule)
}

pub fn switch(word: &str) -> Result<(Rule, Level), String> {
    match word.strip_prefix("no-").or(word.strip_prefix("no_")) {
        Some(name) if Rule::named(word).is_none() => Ok((rule_name(name)?, Level::Off)),
        _ => Ok((rule_name(word)?, Level::On)),
    }
}
