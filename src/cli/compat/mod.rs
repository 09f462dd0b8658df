//! Stand-ins for the tools that mkfit replaces.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

pub fn run_if_called_as_tool() -> Option<ExitCode> {
    None
}

pub fn run(_args: Args) -> ExitCode {
    super::terminal::remark("`compat` is not built yet");
    ExitCode::from(2)
}
