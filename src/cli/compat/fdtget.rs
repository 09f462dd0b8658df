//! Stands in for `fdtget`.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use super::dtc::{named, VERSION};
use super::exit;
use super::getopt::{self, Spec};
use super::libfdt::{complaint, find, Format, NOT_FOUND};
use crate::cli::terminal;
use crate::diagnostic::{printable, Error, Result};
use crate::dtb;
use crate::payload::Payload;
use crate::tree::big_endian;

const USAGE: &str = "Usage: fdtget [-t TYPE] [-d DEFAULT] FILE [NODE PROPERTY]...
       fdtget -p|-l [-d DEFAULT] FILE [NODE]...

mkfit's stand-in for fdtget 1.7.2. TYPE is s, i, u, x or r, perhaps after b, hh, h or l.
";

const SPECS: [Spec; 6] = [
    ('t', "type", true),
    ('p', "properties", false),
    ('l', "list", false),
    ('d', "default", true),
    ('h', "help", false),
    ('V', "version", false),
];

pub fn run(arguments: &[OsString]) -> ExitCode {
    let mut out = Vec::new();
    let outcome = answer(arguments, &mut out);
    // Scripts get the bytes as they are; only a terminal is protected from them.
    if std::io::stdout().is_terminal() {
        let lines: Vec<String> =
            String::from_utf8_lossy(&out).split('\n').map(|it| printable(it).into()).collect();
        out = lines.join("\n").into();
    }
    exit::conclude_or_complain(terminal::print(&out).and(outcome))
}

/// Gives fdtget's own words for the first question that has no answer.
fn answer(arguments: &[OsString], out: &mut Vec<u8>) -> Result<Option<String>> {
    let flags = getopt::parse(arguments, &SPECS)?;
    if flags.has('h') || flags.has('V') {
        out.extend(if flags.has('h') { USAGE } else { VERSION }.bytes());
        return Ok(None);
    }
    let format = Format::of(&flags)?;
    let listing =
        flags.options.iter().map(|option| option.0).rfind(|&letter| "pl".contains(letter));
    let step = if listing.is_some() { 1 } else { 2 };
    let (file, questions) = match flags.operands.split_first() {
        Some((file, questions)) if questions.len() % step == 0 => (file, questions),
        _ => return Err(Error::usage("fdtget needs a file, then pairs of a node and a property")),
    };
    if questions.is_empty() {
        return Ok(None);
    }
    let file = named(Some(file)).unwrap_or(Path::new("/dev/stdin"));
    // Read as an image, since people ask this of large FITs too.
    let tree = dtb::read_image(&Payload::open(file)?, file)?.tree;
    for question in questions.chunks(step) {
        let (path, name) = (question[0].to_string_lossy(), question[step - 1].to_string_lossy());
        let missing = match (find(&tree, &path), listing) {
            (Err(code), _) => complaint(&path, code),
            (Ok(node), Some(letter)) => {
                let names: Vec<_> = if letter == 'p' {
                    tree[node].properties.iter().map(|property| &property.name).collect()
                } else {
                    tree[node].children().iter().map(|&child| &tree[child].name).collect()
                };
                out.extend(names.iter().flat_map(|name| name.bytes().chain([b'\n'])));
                continue;
            }
            (Ok(node), None) => match tree[node].value(&name) {
                None => complaint(&name, NOT_FOUND),
                Some(value) => match show(&value.load()?, format, out) {
                    Ok(()) => continue,
                    Err(problem) => return Ok(Some(problem.into())),
                },
            },
        };
        match flags.last('d') {
            Some(default) => out.extend([default.as_bytes(), b"\n"].concat()),
            None => return Ok(Some(missing)),
        }
    }
    Ok(None)
}

fn show(
    bytes: &[u8],
    Format { width, letter }: Format,
    out: &mut Vec<u8>,
) -> Result<(), &'static str> {
    let strings = bytes.strip_suffix(&[0]).map(|text| text.split(|&byte| byte == 0));
    let is_text =
        |text: &[u8]| !text.is_empty() && text.iter().all(|byte| matches!(byte, b' '..=b'~'));
    let width = width.unwrap_or(if bytes.len() % 4 == 0 { 4 } else { 1 });
    match (letter, strings) {
        _ if bytes.is_empty() => {}
        (Some(b'r'), _) => out.extend_from_slice(bytes),
        (Some(b's'), None) => return Err("Unterminated string"),
        (_, Some(strings))
            if letter == Some(b's') || (letter.is_none() && strings.clone().all(is_text)) =>
        {
            out.extend(strings.collect::<Vec<_>>().join(&b' '));
        }
        _ if bytes.len() % width != 0 => {
            return Err("Property length must be a multiple of selected data size")
        }
        _ => {
            for (index, number) in bytes.chunks(width).enumerate() {
                let number = big_endian(number) as u32;
                if index > 0 {
                    out.push(b' ');
                }
                let _ = match letter {
                    Some(b'x') => write!(out, "{number:x}"),
                    Some(b'u') => write!(out, "{number}"),
                    _ => write!(out, "{}", number as i32),
                };
            }
        }
    }
    out.push(b'\n');
    Ok(())
}
