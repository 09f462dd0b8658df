//! The command line: a file per subcommand, and `compat/` with a file per replaced tool.
//!
//! `main` first looks whether mkfit was called as another tool. Otherwise `command` parses the
//! arguments, `settings` adds those of `mkfit.toml`, and `global` turns the options of every command
//! into a `Policy`. A subcommand's file has its `Args` and a `run`, which states them as a request
//! to `ops` and returns a `Reply`.
//! `reply` prints that and the findings in the chosen format, and picks the exit code; `advice`
//! puts the core's advice in terms of flags. Options that several subcommands share have a file for
//! each group: `bindings`, `board`, `image`, `initramfs`, `signing`, `source` and `unpack`.

mod advice;
mod append;
mod bindings;
mod board;
mod build;
mod check;
mod command;
mod compat;
mod compile;
mod decompile;
mod diff;
mod edit;
mod explain;
mod extract;
mod generate;
mod get;
mod global;
mod image;
mod initramfs;
mod inspect;
mod key;
mod overlay;
mod pack;
mod process;
mod reply;
mod secrets;
mod settings;
mod sign;
mod signing;
mod source;
mod table;
mod terminal;
mod unpack;
mod values;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::diagnostic::{Policy, Report};
use command::{Cli, Command};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    process::keep_freed_memory();
    process::clean_up_on_signals();
    let words: Vec<_> = std::env::args_os().collect();
    if let Some(finding) = secrets::misplaced(&words) {
        terminal::print_findings(&[finding]);
        return ExitCode::from(2);
    } else if let Some(code) = compat::run_if_called_as_tool(&words) {
        return code;
    }
    let mut parser = Cli::command();
    let mut matches = parser.try_get_matches_from_mut(&words).unwrap_or_else(|error| error.exit());
    let settings = settings::apply(&mut parser, &words, &mut matches);
    let Cli { global, command } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Command::Compat(args) = command {
        return compat::run(args);
    }
    let mut report = Report::default();
    let progress = terminal::ProgressBar::start();
    let result = settings.and_then(|settings| {
        let policy = global.start(command.reports_to_ci())?;
        report = Report::new(Policy { settings: settings.file.clone(), ..policy });
        global.note_idle_switches(&mut report);
        let result = command.run(&global, &mut report);
        let reply = report.absorb(result);
        let recorded = global.record_baseline(&report);
        let reply = report.absorb(recorded).and(reply);
        report.add_help(|finding| settings.behind(finding));
        Ok(reply.unwrap_or_default())
    });
    drop(progress);
    reply::deliver(result, report, command.name(), &global)
}
