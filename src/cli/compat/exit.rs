//! How a stand-in's run ends.

use std::process::ExitCode;

use crate::cli::{advice, terminal};
use crate::diagnostic::{printable, Report, Result};

/// Prints the findings and gives the exit code, which is `failure` if the run failed.
pub fn conclude(result: Result<()>, mut report: Report, failure: u8) -> u8 {
    report.absorb(result);
    report.word_advice(advice::for_stand_ins);
    terminal::print_findings(report.findings());
    if report.failed() {
        failure
    } else {
        0
    }
}

/// For a tool that may fail with a line in its original's words.
pub fn conclude_or_complain(outcome: Result<Option<String>>) -> ExitCode {
    if let Ok(Some(complaint)) = &outcome {
        terminal::remark(&printable(complaint));
        return ExitCode::FAILURE;
    }
    conclude(outcome.map(drop), Report::default(), 1).into()
}
