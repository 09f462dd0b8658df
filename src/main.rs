use std::process::ExitCode;

fn main() -> ExitCode {
    mkfit::run_command_line()
}
