//! Reads arguments as GNU `getopt_long` does, since that is what recipes were written against.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use crate::diagnostic::{Error, Result};

/// A tool's option: its letter, its long name, and whether it takes a value.
pub type Spec = (char, &'static str, bool);

#[derive(Debug, Default)]
pub struct Parsed {
    /// In the order given; the value is empty for an option that takes none.
    pub options: Vec<(char, OsString)>,
    pub operands: Vec<OsString>,
}

impl Parsed {
    pub fn has(&self, letter: char) -> bool {
        self.last(letter).is_some()
    }

    pub fn all(&self, letter: char) -> impl Iterator<Item = &OsStr> {
        self.options
            .iter()
            .filter(move |option| option.0 == letter)
            .map(|option| option.1.as_os_str())
    }

    pub fn last(&self, letter: char) -> Option<&OsStr> {
        self.all(letter).last()
    }
}

/// Options may be bundled, abbreviated, and mixed with operands.
pub fn parse(arguments: &[OsString], specs: &[Spec]) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let mut value = |given: Option<&[u8]>, name: &str| match given {
            Some(bytes) => Ok(OsStr::from_bytes(bytes).to_owned()),
            None => words
                .next()
                .cloned()
                .ok_or_else(|| Error::usage(format!("option {name} needs a value"))),
        };
        match word.as_bytes() {
            b"--" => parsed.operands.extend(words.by_ref().cloned()),
            [b'-', b'-', long @ ..] => {
                let mut parts = long.splitn(2, |&byte| byte == b'=');
                let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
                let option = match (long_option(&name, specs)?, parts.next()) {
                    ((letter, _, true), given) => (letter, value(given, &format!("--{name}"))?),
                    ((letter, _, false), None) => (letter, OsString::new()),
                    _ => return Err(Error::usage(format!("option --{name} takes no value"))),
                };
                parsed.options.push(option);
            }
            [b'-', letters @ ..] if !letters.is_empty() => {
                for (place, &byte) in letters.iter().enumerate() {
                    let letter = char::from(byte);
                    let spec = specs.iter().find(|spec| spec.0 == letter);
                    if spec.ok_or_else(|| Error::usage(format!("unknown option -{letter}")))?.2 {
                        let rest = Some(&letters[place + 1..]).filter(|rest| !rest.is_empty());
                        parsed.options.push((letter, value(rest, &format!("-{letter}"))?));
                        break;
                    }
                    parsed.options.push((letter, OsString::new()));
                }
            }
            _ => parsed.operands.push(word.clone()),
        }
    }
    Ok(parsed)
}

fn long_option(name: &str, specs: &[Spec]) -> Result<Spec> {
    let matches: Vec<&Spec> = specs.iter().filter(|spec| spec.1.starts_with(name)).collect();
    match (matches.iter().find(|spec| spec.1 == name), matches.as_slice()) {
        (Some(spec), _) | (None, [spec]) => Ok(**spec),
        (None, []) => Err(Error::usage(format!("unknown option --{name}"))),
        (None, _) => Err(Error::usage(format!("option --{name} is ambiguous"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_every_spelling() {
        let specs = [('q', "quiet", false), ('o', "out", true), ('O', "out-format", true)];
        let words = ["in", "-qqoa", "--out=b", "--out-f", "c", "-", "--", "-q"].map(OsString::from);
        let parsed = parse(&words, &specs).unwrap();
        assert_eq!(parsed.all('q').count(), 2);
        assert_eq!(parsed.all('o').collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(parsed.last('O').unwrap(), "c");
        assert_eq!(parsed.operands, ["in", "-", "-q"]);
        assert!(parse(&["-z".into()], &specs).unwrap_err().to_string().contains("-z"));
    }
}
