//! The options that name an architecture, a system, a type or a compression.

use super::call::{lacking, text};
use super::getopt::Parsed;
use super::listing;
use crate::content::{Arch, ImageType, Os};
use crate::diagnostic::{did_you_mean, Result};
use crate::payload::compress::Compression;
use crate::uimage;

/// The value of `-A`, `-O`, `-T` or `-C`, if it was given.
pub fn named<T>(flags: &Parsed, letter: char, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(word) = text(flags, letter)? else { return Ok(None) };
    parse(word).map(Some).ok_or_else(|| {
        let (what, known) = known(letter);
        let mut error = lacking(format!("mkfit knows no {what} `{word}` (-{letter})"));
        let names = || known.iter().map(|entry| entry.0);
        let all = || format!("there are {}", names().collect::<Vec<_>>().join(", "));
        error.findings[0].help.insert(0, did_you_mean(word, names()).unwrap_or_else(all));
        error
    })
}

/// What `-T list` prints.
pub fn type_list() -> String {
    let rows = known('T').1.into_iter().map(|(name, title)| format!("\t{name:15}  {title}\n"));
    format!("\nInvalid image type, supported are:\n{}", rows.collect::<String>())
}

/// What an option names, and each name with its title.
fn known(letter: char) -> (&'static str, Vec<(&'static str, String)>) {
    let is_made = |kind: &&ImageType| uimage::uses_header(**kind) || **kind == ImageType::FlatDt;
    let types = ImageType::ALL.iter().filter(is_made);
    let compression = |it: &Compression| (it.name(), listing::compression(Some(*it)));
    let (what, mut known): (_, Vec<_>) = match letter {
        'A' => {
            ("architecture", Arch::ALL.iter().map(|it| (it.name(), it.title().into())).collect())
        }
        'O' => ("system", Os::ALL.iter().map(|it| (it.name(), it.title().into())).collect()),
        'T' => ("image type", types.map(|it| (it.name(), it.title().into())).collect()),
        _ => ("compression", Compression::ALL.iter().map(compression).collect()),
    };
    known.sort();
    (what, known)
}
