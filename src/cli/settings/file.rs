//! Reads a settings file, and checks all of it, whichever command is run.

use std::error::Error as _;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use clap::{Arg, Command, ValueHint};
use toml::de::{DeTable, DeValue};
use toml::Spanned;

use super::keys::{is_list, is_switch, key, Table};
use crate::diagnostic::{
    decode, did_you_mean, listed, Error, Finding, Location, Position, Result, Rule,
};
use crate::payload::read_file;
use crate::sign::exposed::{holds_private_key, mentions_pin};

const MAX_SIZE: u64 = 1 << 20;

pub struct Setting {
    pub table: Table,
    pub key: String,
    pub flag: Arg,
    /// As they would be typed. A switch that is on has one, which is empty.
    pub values: Vec<OsString>,
    pub location: Location,
}

impl Setting {
    pub fn arguments(&self) -> Vec<OsString> {
        let argument = |value: &OsString| {
            let equals = if is_switch(&self.flag) { "" } else { "=" };
            let mut word = OsString::from(format!("--{}{equals}", self.key));
            word.push(value);
            word
        };
        self.values.iter().map(argument).collect()
    }

    pub fn fault(&self, problem: &str) -> Finding {
        Finding::new(Rule::BadSetting, format!("`{}` {problem}", self.key))
            .at(self.location.clone())
    }

    pub fn names_files(&self) -> bool {
        self.flag.get_value_hint() == ValueHint::AnyPath
    }
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    parser: &'a Command,
    settings: Vec<Setting>,
    findings: Vec<Finding>,
}

/// The settings in the file's order.
pub fn read(path: &Path, parser: &Command) -> Result<Vec<Setting>> {
    let text = String::from_utf8_lossy(&decode(&read_file(path, MAX_SIZE)?)).into_owned();
    if text.split(['"', '\'', '\n']).any(holds_private_key) {
        let message = format!("{} holds a private key, so it is not shown", path.display());
        let finding = Finding::new(Rule::BadSetting, message).in_file(path);
        return Err(finding.help("give the name of the key's file, not its content").into());
    }
    let mut reader =
        Reader { path, text: &text, parser, settings: Vec::new(), findings: Vec::new() };
    let top = DeTable::parse(&text).map_err(|error| {
        let message = format!("{} is not TOML: {}", path.display(), error.message());
        Finding::new(Rule::BadSetting, message).at(reader.locate(error.span().unwrap_or_default()))
    })?;
    reader.table(Table::Top, top.get_ref());
    let Reader { mut settings, mut findings, .. } = reader;
    settings.sort_by_key(|setting| setting.location.line());
    findings.sort_by_key(Finding::line);
    if !findings.is_empty() {
        return Err(Error { findings });
    }
    Ok(settings)
}

impl Reader<'_> {
    fn table(&mut self, table: Table, entries: &DeTable) {
        let flags = table.flags(self.parser);
        for (name, value) in entries {
            let (location, name) = (self.locate(name.span()), name.get_ref().as_ref());
            let inner =
                Table::NAMED.into_iter().find(|it| it.name() == name && table == Table::Top);
            if let (Some(inner), DeValue::Table(entries)) = (inner, value.get_ref()) {
                self.table(inner, entries);
            } else if let Some(&flag) = flags.iter().find(|flag| key(flag) == name) {
                let (key, flag) = (name.into(), flag.clone());
                let mut setting = Setting { table, key, flag, values: Vec::new(), location };
                match self.values(&setting, value) {
                    Ok(values) => setting.values = values,
                    Err(problem) => self.findings.push(setting.fault(&problem)),
                }
                self.settings.push(setting);
            } else {
                let finding =
                    Finding::new(Rule::BadSetting, format!("`{name}` is no setting here"));
                self.findings.push(finding.at(location).help(self.suggestion(table, name)));
            }
        }
    }

    fn suggestion(&self, table: Table, name: &str) -> String {
        let tables = || [Table::Top].into_iter().chain(Table::NAMED);
        let keys = |table: Table| table.flags(self.parser).into_iter().map(key);
        let place = |table: Table| match table {
            Table::Top => "at the top, before any table".into(),
            _ => format!("under [{}]", table.name()),
        };
        let homes: Vec<String> =
            tables().filter(|&it| keys(it).any(|key| key == name)).map(place).collect();
        if !homes.is_empty() {
            return format!("it goes {}", homes.join(" or "));
        } else if tables().any(|table| table.all_flags(self.parser).any(|flag| key(flag) == name)) {
            return format!("--{name} is about one run, so it goes on the command line");
        }
        let inner = Table::NAMED.map(Table::name).into_iter().filter(|_| table == Table::Top);
        let elsewhere =
            |it: Table| Some(format!("{} It goes {}", did_you_mean(name, keys(it))?, place(it)));
        did_you_mean(name, keys(table).chain(inner))
            .or_else(|| tables().find_map(elsewhere))
            .unwrap_or_else(|| "the keys are the long flags' names, and the tables are [build], [verify] and [compile]".into())
    }

    fn values(&self, setting: &Setting, value: &Spanned<DeValue>) -> Result<Vec<OsString>, String> {
        let flag = &setting.flag;
        let items = match value.get_ref() {
            DeValue::Boolean(is_on) if is_switch(flag) => {
                return Ok(vec![OsString::new(); usize::from(*is_on)])
            }
            _ if is_switch(flag) => return Err("is true or false, with no quotes".into()),
            DeValue::Array(items) if is_list(flag) => &items[..],
            DeValue::Array(_) => return Err("takes one value, not a list".into()),
            _ => std::slice::from_ref(value),
        };
        let mut values = Vec::new();
        for item in items {
            let text = match item.get_ref() {
                DeValue::String(text) => text.to_string(),
                DeValue::Integer(number) => typed(number.as_str(), number.radix()),
                _ => return Err("takes text in quotes, or a whole number".into()),
            };
            for word in text.split(|it| Some(it) == flag.get_value_delimiter()) {
                let is_uri = word.to_lowercase().starts_with("pkcs11:");
                if is_uri && !["key", "key-dir"].contains(&setting.key.as_str()) {
                    return Err("takes no token's URI".into());
                }
                validate(flag, word)?;
                let is_path = setting.names_files() && !is_uri;
                values.push(if is_path {
                    self.path.with_file_name("").join(word).into()
                } else {
                    word.into()
                });
            }
        }
        Ok(values)
    }

    /// A line that may hold a PIN is not shown.
    fn locate(&self, span: Range<usize>) -> Location {
        let before = self.text.get(..span.start).unwrap_or(self.text);
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let text = self.text[start..].lines().next().unwrap_or_default();
        let is_secret = mentions_pin(text.split_once('=').map_or(text, |(_, value)| value));
        let position = Position {
            line: before.matches('\n').count() as u32 + 1,
            column: before[start..].chars().count() as u32 + 1,
            length: self.text.get(span).map_or(0, |marked| marked.chars().count() as u32),
            text: if is_secret { String::new() } else { text.into() },
        };
        Location { position: Some(position), ..Location::file(self.path) }
    }
}

/// A number as a flag takes it.
fn typed(digits: &str, radix: u32) -> String {
    match u64::from_str_radix(digits, radix) {
        Ok(number) if radix != 10 => format!("{number:#x}"),
        _ if radix == 16 => format!("0x{digits}"),
        _ => digits.into(),
    }
}

/// Asks the flag's own parser. Its whole message would repeat the value, which may be a secret.
fn validate(flag: &Arg, word: &str) -> Result<(), String> {
    let alone = Arg::new("value").long("value").value_parser(flag.get_value_parser().clone());
    let parser = Command::new("mkfit").no_binary_name(true).arg(alone);
    let Err(error) = parser.try_get_matches_from([format!("--value={word}")]) else {
        return Ok(());
    };
    let choices = flag.get_possible_values();
    Err(match error.source() {
        Some(cause) => format!("has a wrong value: {cause}"),
        None if choices.is_empty() => "is empty".into(),
        None => format!("is one of {}", listed(choices.iter().map(|it| it.get_name()), 8)),
    })
}
