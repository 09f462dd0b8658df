//! The flags for dtc in one of U-Boot's makefiles. They differ by folder, release and vendor.
//!
//! Only as much of make is understood as those files use for `DTC_FLAGS`: conditions on options,
//! `$(CONFIG_X)` and `$(if …)`. Any other variable is empty.

use std::path::Path;

use crate::boot::UbootConfig;
use crate::diagnostic::Result;
use crate::dtb::WriteOptions;
use crate::payload::read_file;

const MAX_SIZE: u64 = 1 << 20;
/// Bounds the work on a line, and so its length after expansion.
const MOST_REFERENCES: usize = 64;

#[derive(Default)]
pub struct DtcFlags {
    pub layout: WriteOptions,
    pub symbols: bool,
}

pub fn dtc_flags(path: &Path, source: &Path, config: &UbootConfig) -> Result<DtcFlags> {
    let bytes = if path.is_file() { read_file(path, MAX_SIZE)? } else { Vec::new() };
    let text = String::from_utf8_lossy(&bytes).replace("\\\n", " ");
    let board = source.file_stem().unwrap_or_default().to_string_lossy();
    let mut flags = DtcFlags::default();
    let padding = format!("-p {}", config.text("SYS_DTC_PAD_BYTES").unwrap_or("0"));
    flags.add(&padding);
    for line in active_lines(&text, config) {
        let Some((name, value)) = line.split_once('=') else { continue };
        let name = name.trim_end_matches([' ', '\t', '+', ':', '?']);
        if name == "DTC_FLAGS" || name.strip_prefix("DTC_FLAGS_") == Some(&board) {
            flags.add(&expand(value, config));
        } else if name.ends_with("-dtbs") {
            // The first of such a list is a base that overlays are applied to.
            flags.symbols |= value.split_whitespace().next() == Some(&format!("{board}.dtb"));
        }
    }
    Ok(flags)
}

impl DtcFlags {
    /// Takes the flags that change the bytes.
    fn add(&mut self, text: &str) {
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            self.symbols |= word == "-@";
            let size = match word.get(..2) {
                Some("-R") => &mut self.layout.spare_reservations,
                Some("-p") => &mut self.layout.padding,
                Some("-S") => &mut self.layout.minimum_size,
                Some("-a") => &mut self.layout.alignment,
                _ => continue,
            };
            let value = if word.len() > 2 { Some(&word[2..]) } else { words.next() };
            *size = value.and_then(number).unwrap_or(*size);
        }
    }
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}

/// The lines whose conditions hold, without comments.
fn active_lines<'a>(text: &'a str, config: &UbootConfig) -> Vec<&'a str> {
    let (mut lines, mut conditions) = (Vec::new(), Vec::new());
    let mut failing = 0usize;
    for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()) {
        let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let closed = if matches!(word, "else" | "endif") { conditions.pop() } else { None };
        failing -= usize::from(closed == Some(false));
        let opened = match word {
            "ifdef" | "ifndef" => {
                Some(variable(rest.trim(), config).is_empty() == (word == "ifndef"))
            }
            "ifeq" | "ifneq" => Some(are_equal(rest, config) == (word == "ifeq")),
            "else" => closed.map(|held| !held),
            _ => None,
        };
        failing += usize::from(opened == Some(false));
        conditions.extend(opened);
        if failing == 0 {
            lines.push(line);
        }
    }
    lines
}

fn are_equal(pair: &str, config: &UbootConfig) -> bool {
    let pair = expand(pair, config);
    let sides = pair.trim().trim_matches(['(', ')']).split_once(',');
    sides.is_some_and(|(left, right)| left.trim() == right.trim().trim_matches('"'))
}

/// Replaces each `$(…)`, the innermost first.
fn expand(text: &str, config: &UbootConfig) -> String {
    let mut text = text.to_string();
    for _ in 0..MOST_REFERENCES {
        let Some((before, rest)) = text.rsplit_once("$(") else { break };
        let Some((inside, after)) = rest.split_once(')') else { break };
        let value = match inside.strip_prefix("if ").map(|list| list.split(',')) {
            Some(mut parts) => {
                let holds = parts.next().is_some_and(|condition| !condition.trim().is_empty());
                parts.nth(usize::from(!holds)).unwrap_or_default()
            }
            None => variable(inside, config),
        };
        text = [before, value, after].concat();
    }
    text
}

fn variable<'a>(name: &str, config: &'a UbootConfig) -> &'a str {
    name.strip_prefix("CONFIG_").and_then(|option| config.text(option)).unwrap_or_default()
}
