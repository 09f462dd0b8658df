//! The flags that take a number.

use crate::cli::compat::call::text;
use crate::cli::compat::getopt::Parsed;
use crate::diagnostic::{Error, Result};

/// Hex, with or without `0x`. An unset variable in a recipe gives an empty word, which is 0.
pub fn hex(flags: &Parsed, letter: char) -> Result<Option<u64>> {
    let Some(word) = text(flags, letter)? else { return Ok(None) };
    let lower = word.trim_start().to_ascii_lowercase();
    let digits = if lower.is_empty() { "0" } else { lower.strip_prefix("0x").unwrap_or(&lower) };
    let problem = |_| Error::usage(format!("-{letter} needs a number in hex, not `{word}`"));
    u64::from_str_radix(digits, 16).map(Some).map_err(problem)
}

/// The low 32 bits, which are all that mkimage keeps of an address.
pub fn cell(flags: &Parsed, letter: char) -> Result<Option<u32>> {
    Ok(hex(flags, letter)?.map(|number| number as u32))
}
