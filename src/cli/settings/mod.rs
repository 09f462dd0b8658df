//! `mkfit.toml`, which says once what is true of a project.
//!
//! Its keys are flags, so clap's description of the commands is all that defines them (`keys`).
//! `file` reads and checks the whole file. Here each setting that the command takes, and that its
//! flags leave open, becomes further arguments; clap then parses the longer command line. `blame`
//! names the settings that a finding rests on.

mod blame;
mod file;
mod keys;
#[cfg(test)]
mod schema;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, FromArgMatches};

use super::board::BoardArgs;
use super::global::switch;
use crate::diagnostic::{Finding, Result, Rule};
use file::Setting;

const NAME: &str = "mkfit.toml";

/// What a run has taken from the file.
#[derive(Default)]
pub struct Applied {
    pub file: Option<PathBuf>,
    settings: Vec<Setting>,
}

impl Applied {
    /// A line of help, if the finding may rest on a setting.
    pub fn behind(&self, finding: &Finding) -> Option<String> {
        blame::help(finding, self.file.as_deref()?, &self.settings)
    }
}

/// `matches` are those of `words`, and become those of the words and the settings together.
pub fn apply(
    parser: &mut Command,
    words: &[OsString],
    matches: &mut ArgMatches,
) -> Result<Applied> {
    let typed = matches.clone();
    let Some((name, given)) = typed.subcommand() else { return Ok(Applied::default()) };
    let Some(path) = find(name, given) else { return Ok(Applied::default()) };
    parser.build();
    let mut settings = file::read(&path, parser)?;
    let command = parser.find_subcommand(name).expect("it has just been parsed").clone();
    settings.retain_mut(|setting| leave_open(setting, &command, given));
    let mut line = CommandLine { parser, words, added: Vec::new() };
    settings.retain(|setting| line.agrees_with_flags(setting));
    for setting in &settings {
        line.added.extend(setting.arguments());
        *matches = line.parse(&[]).ok_or_else(|| setting.fault("contradicts another setting"))?;
    }
    // These are facts of a kernel's image, and would be false alarms on the bootloader's.
    if settings.iter().any(|setting| ["fit-address", "reserve"].contains(&setting.key.as_str())) {
        if let Some(for_u_boot) = line.parse(&["--loader=u-boot".into()]) {
            *matches = for_u_boot;
        }
    }
    Ok(Applied { file: Some(path), settings })
}

/// The path is relative, like the others in findings and depfiles.
fn find(command: &str, given: &ArgMatches) -> Option<PathBuf> {
    let explains_rule = command == "explain" && !given.contains_id("log");
    if keys::WITHOUT_SETTINGS.contains(&command) || explains_rule || given.get_flag("no_settings") {
        return None;
    } else if let Some(named) = given.get_one::<PathBuf>("settings") {
        return Some(named.clone());
    }
    let depth = std::env::current_dir().ok()?.ancestors().count();
    (0..depth).map(|up| Path::new(&"../".repeat(up)).join(NAME)).find(|path| path.is_file())
}

/// Drops what the flags have settled, and says whether anything is left.
fn leave_open(setting: &mut Setting, command: &Command, given: &ArgMatches) -> bool {
    let Some(flag) = keys::taken_by(command, setting.table, &setting.flag) else { return false };
    let typed = |flag: &Arg| {
        let id = flag.get_id().as_str();
        let is_typed = given.value_source(id) == Some(ValueSource::CommandLine);
        let values = given.get_raw(id).into_iter().flatten().filter(move |_| is_typed);
        values.map(|value| value.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let key = setting.key.as_str();
    if keys::LEVELS.contains(&key) {
        let rule = |word: &str| switch(word).ok().map(|(rule, _)| rule);
        let levels = command.get_arguments().filter(|it| keys::is_one_of(it, &keys::LEVELS));
        let settled: Vec<_> = levels.flat_map(typed).map(|word| rule(&word)).collect();
        setting.values.retain(|value| !settled.contains(&rule(&value.to_string_lossy())));
    } else if key == "define" {
        let name = |word: &str| word.split(['=', '(']).next().map(String::from);
        let settled: Vec<_> = typed(flag).iter().map(|word| name(word)).collect();
        setting.values.retain(|value| !settled.contains(&name(&value.to_string_lossy())));
    } else if key == "compress" && given.try_contains_id("u_boot").unwrap_or(false) {
        // What suits the kernel may hang SPL.
        return false;
    } else if !keys::FOLDERS.contains(&key) && !typed(flag).is_empty() {
        return false;
    }
    !setting.values.is_empty()
}

struct CommandLine<'a> {
    parser: &'a mut Command,
    words: &'a [OsString],
    added: Vec<OsString>,
}

impl CommandLine<'_> {
    /// Asked before any is added. A setting for `--initramfs` does not fit a call without that.
    fn agrees_with_flags(&mut self, setting: &Setting) -> bool {
        self.parse(&setting.arguments()).is_some()
    }

    /// `None` if the options cannot go together.
    fn parse(&mut self, more: &[OsString]) -> Option<ArgMatches> {
        let end = self.words.iter().position(|word| word == "--").unwrap_or(self.words.len());
        let (options, operands) = self.words.split_at(end);
        let words = [options, &self.added, more, operands].concat();
        let matches = self.parser.try_get_matches_from_mut(words).ok()?;
        let (name, given) = matches.subcommand()?;
        let has_board =
            self.parser.find_subcommand(name)?.get_arguments().any(|it| it.get_id() == "loader");
        let target =
            has_board.then(|| BoardArgs::from_arg_matches(given).map(|board| board.target()));
        let is_contradiction = matches!(target, Some(Ok(Err(error))) if error.is(Rule::Usage));
        (!is_contradiction).then_some(matches)
    }
}
