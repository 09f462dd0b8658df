//! The command line: a file per subcommand, and `compat/` with a file per replaced tool.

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
mod explain;
mod extract;
mod generate;
mod global;
mod image;
mod inspect;
mod overlay;
mod pack;
mod process;
mod reply;
mod sign;
mod signing;
mod source;
mod table;
mod terminal;
mod values;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use crate::diagnostic::Report;
use command::{Cli, Command};
use reply::Reply;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    process::clean_up_on_signals();
    if let Some(code) = compat::run_if_called_as_tool() {
        return code;
    }
    let Cli { global, command } = Cli::parse();
    if let Command::Compat(args) = command {
        return compat::run(args);
    }
    let mut report = Report::default();
    let progress = terminal::ProgressBar::start();
    let result = global.start(command.reports_to_ci()).and_then(|policy| {
        report = Report::new(policy);
        let result = command.run(&global, &mut report);
        global.record_baseline(&report).and(result)
    });
    drop(progress);
    reply::deliver(result, report, command.name(), &global)
}
