//! The list of subcommands. Help, man pages and completions all come from it.

use clap::{CommandFactory, Parser, Subcommand};

use super::global::Global;
use super::reply::Reply;
use super::{
    append, build, check, compat, compile, decompile, diff, edit, explain, extract, generate, get,
    inspect, key, overlay, pack, sign, verify,
};
use crate::diagnostic::{Report, Result};

#[derive(Parser)]
#[command(name = "mkfit", version, about, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

macro_rules! commands {
    ($($variant:ident: $module:ident,)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($variant(Box<$module::Args>),)*
            Compat(compat::Args),
            Generate(generate::Args),
        }

        impl Command {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => stringify!($module),)*
                    Self::Compat(_) => "compat",
                    Self::Generate(_) => "generate",
                }
            }

            pub fn run(&self, global: &Global, report: &mut Report) -> Result<Reply> {
                match self {
                    $(Self::$variant(args) => $module::run(args, global, report),)*
                    Self::Generate(args) => generate::run(args, Cli::command()),
                    Self::Compat(_) => unreachable!("a stand-in has its own output and exit codes"),
                }
            }
        }
    };
}

commands! {
    Build: build,
    Pack: pack,
    Append: append,
    Compile: compile,
    Decompile: decompile,
    Overlay: overlay,
    Check: check,
    Sign: sign,
    Key: key,
    Verify: verify,
    Inspect: inspect,
    Get: get,
    Edit: edit,
    Extract: extract,
    Diff: diff,
    Explain: explain,
}

impl Command {
    pub fn reports_to_ci(&self) -> bool {
        matches!(self, Self::Check(_) | Self::Verify(_))
    }
}
