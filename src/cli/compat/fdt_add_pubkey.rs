//! Stands in for `fdt_add_pubkey`.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::diagnostic::{Error, Report};

pub fn run(_arguments: &[OsString]) -> ExitCode {
    super::finish(
        Err(Error::usage("the stand-in for fdt_add_pubkey is not built yet")),
        Report::default(),
        1,
    )
}
