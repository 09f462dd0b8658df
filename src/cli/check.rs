//! `mkfit check`.

use super::global::Global;
use super::Reply;
use crate::diagnostic::{Error, Report, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _global: &Global, _report: &mut Report) -> Result<Reply> {
    Err(Error::usage("`check` is not built yet"))
}
