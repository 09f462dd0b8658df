//! Which flags are settings, where they stand in the file, and which commands take them.

use clap::{Arg, ArgAction, Command};

use crate::cli::board;

/// The stand-ins must behave as the tools that they replace, and `generate` needs no project.
pub const WITHOUT_SETTINGS: [&str; 2] = ["compat", "generate"];
pub const LEVELS: [&str; 3] = ["allow", "warn", "deny"];
/// A flag adds to these, and its folders are searched first.
pub const FOLDERS: [&str; 2] = ["include", "bindings"];
/// How sources are read, which is the same for every command that reads one.
const OF_SOURCES: [&str; 4] = ["include", "define", "symbols", "bindings"];

/// These name one run's inputs and outputs, or belong to one image.
const OF_ONE_RUN: &[&str] = &[
    "append",
    "appended",
    "bl31",
    "board",
    "config",
    "default",
    "depfile",
    "description",
    "drop-key",
    "dtb",
    "emit-its",
    "export-digests",
    "help",
    "import-signatures",
    "initramfs",
    "kernel",
    "opensbi",
    "out-dir",
    "output",
    "overlay",
    "rootfs",
    "script",
    "tee",
    "u-boot",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Top,
    Build,
    Verify,
    Compile,
}

impl Table {
    pub const NAMED: [Self; 3] = [Self::Build, Self::Verify, Self::Compile];

    pub fn name(self) -> &'static str {
        ["", "build", "verify", "compile"][self as usize]
    }

    /// The commands whose flags are its keys.
    fn owners(self) -> &'static [&'static str] {
        match self {
            Self::Top | Self::Verify => &["verify"],
            Self::Build => &["pack", "build", "sign"],
            Self::Compile => &["compile"],
        }
    }

    fn is_read_by(self, command: &str, flag: &Arg) -> bool {
        let is_of_sources = is_one_of(flag, &OF_SOURCES);
        match (self, command) {
            (Self::Top, _)
            | (Self::Build, "append" | "edit")
            | (Self::Verify, "check" | "explain") => true,
            (Self::Build, "check" | "inspect" | "get" | "diff") | (Self::Compile, _)
                if is_of_sources =>
            {
                true
            }
            _ => self.owners().contains(&command),
        }
    }

    /// The flags that are its keys, each once. `parser` must be built.
    pub fn flags(self, parser: &Command) -> Vec<&Arg> {
        let top = if self == Self::Top { Vec::new() } else { Self::Top.flags(parser) };
        let belongs = |flag: &&Arg| match self {
            Self::Top => {
                flag.get_help_heading() == Some(board::HEADING)
                    || is_one_of(flag, &LEVELS)
                    || key(flag) == "strict"
            }
            _ => {
                !flag.is_global_set()
                    && !is_of_one_run(flag)
                    && !top.iter().any(|it| is_same(it, flag))
            }
        };
        let mut flags: Vec<&Arg> = Vec::new();
        for flag in self.all_flags(parser).filter(belongs) {
            if flags.iter().all(|known| key(known) != key(flag)) {
                flags.push(flag);
            }
        }
        flags
    }

    /// Also those that are no settings.
    pub fn all_flags(self, parser: &Command) -> impl Iterator<Item = &Arg> {
        let owners = self.owners().iter().filter_map(|name| parser.find_subcommand(name));
        owners.flat_map(Command::get_arguments).filter(|flag| flag.get_long().is_some())
    }
}

pub fn key(flag: &Arg) -> &str {
    flag.get_long().unwrap_or_default()
}

pub fn is_one_of(flag: &Arg, keys: &[&str]) -> bool {
    keys.contains(&key(flag))
}

pub fn is_list(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append)
}

pub fn is_switch(flag: &Arg) -> bool {
    !flag.get_action().takes_values()
}

/// The fallback's flags have the names of some of `pack`'s, and other meanings.
fn is_of_one_run(flag: &Arg) -> bool {
    is_one_of(flag, OF_ONE_RUN) || flag.get_help_heading() == Some("Fallback")
}

/// `--reserve` is memory to one command and a count to another.
fn is_same(one: &Arg, other: &Arg) -> bool {
    key(one) == key(other) && one.get_value_names() == other.get_value_names()
}

/// The command's own flag for a setting, if it takes that.
pub fn taken_by<'a>(command: &'a Command, table: Table, setting: &Arg) -> Option<&'a Arg> {
    let flag =
        command.get_arguments().find(|flag| is_same(flag, setting) && !is_of_one_run(flag))?;
    table.is_read_by(command.get_name(), flag).then_some(flag)
}
