//! `mkfit generate`: man pages and shell completions, for packagers.

use std::path::PathBuf;

use clap_complete::Shell;
use serde_json::Value;

use super::reply::Reply;
use crate::diagnostic::{IoContext, Result};

/// Write man pages to DIR/man and shell completions to DIR/completions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mkfit generate share")]
pub struct Args {
    /// The folder to fill
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<Reply> {
    let (man, completions) = (args.folder.join("man"), args.folder.join("completions"));
    std::fs::create_dir_all(&man)
        .and_then(|()| clap_mangen::generate_to(command.clone(), &man))
        .writing(&man)?;
    std::fs::create_dir_all(&completions).writing(&completions)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut command, "mkfit", &completions)
            .writing(&completions)?;
    }
    Ok(Reply::quiet(Value::Null))
}
