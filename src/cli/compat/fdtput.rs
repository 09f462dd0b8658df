//! Stands in for `fdtput`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use super::dtc::{named, VERSION};
use super::exit;
use super::getopt::{self, Parsed, Spec};
use super::libfdt::{child, complaint, find, steps, Format, BAD_PATH, EXISTS, NOT_FOUND};
use crate::cli::terminal;
use crate::diagnostic::{printable, Error, Result, Rule};
use crate::dtb::{self, ImageTree, WriteOptions};
use crate::fit::format::{DATA_OFFSET, DATA_POSITION};
use crate::payload::{Output, Payload, Turn};
use crate::tree::{NodeId, Origin, Tree, MAX_DEPTH};

const USAGE: &str = "Usage: fdtput [-p] [-v] [-t TYPE] FILE NODE PROPERTY [VALUE]...
       fdtput -c [-p] FILE [NODE]...
       fdtput -r FILE [NODE]...
       fdtput -d FILE NODE [PROPERTY]...

mkfit's stand-in for fdtput 1.7.2. It sets a property, creates nodes (-c), removes nodes (-r) or
deletes properties (-d); -p creates missing parents. TYPE is s, i, u or x, perhaps after b, hh, h or l.
";

const SPECS: [Spec; 8] = [
    ('c', "create", false),
    ('r', "remove", false),
    ('d', "delete", false),
    ('p', "auto-path", false),
    ('t', "type", true),
    ('v', "verbose", false),
    ('h', "help", false),
    ('V', "version", false),
];

enum Edit<'a> {
    Set { path: &'a str, name: &'a str, value: Vec<u8> },
    Create(Vec<&'a str>),
    Remove(Vec<&'a str>),
    Delete { path: &'a str, names: Vec<&'a str> },
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    exit::conclude_or_complain(put(arguments))
}

/// Gives fdtput's own words for an edit that the tree does not allow.
fn put(arguments: &[OsString]) -> Result<Option<String>> {
    let flags = getopt::parse(arguments, &SPECS)?;
    if flags.has('h') || flags.has('V') {
        terminal::print(if flags.has('h') { USAGE } else { VERSION }.as_bytes())?;
        return Ok(None);
    }
    let Some((file, words)) = flags.operands.split_first() else {
        return Err(Error::usage("fdtput needs a file"));
    };
    let (edit, file) = (Edit::of(&flags, words)?, named(Some(file)));
    let _turn = file.map(Turn::take).transpose()?;
    let mut tree = read(file.unwrap_or(Path::new("/dev/stdin")))?;
    if let Err(complaint) = edit.apply(&mut tree, flags.has('p')) {
        return Ok(Some(complaint));
    }
    let blob = dtb::write(&tree, &WriteOptions::default())?;
    file.map_or_else(|| terminal::print(&blob), |file| replace(file, &blob))?;
    Ok(None)
}

/// Reads it as an image, so that the tokens which a FIT's signatures cover stay as they are.
fn read(file: &Path) -> Result<Tree> {
    let payload = Payload::open(file)?;
    let ImageTree { tree, header, .. } = dtb::read_image(&payload, file)?;
    let is_external = |node| tree[node].has(DATA_OFFSET) || tree[node].has(DATA_POSITION);
    if payload.len() > header.total_size.into() && tree.walk().any(is_external) {
        let message = "fdtput writes only the tree, so this FIT's external data would be lost";
        return Err(Error::new(Rule::Unsupported, file, message));
    }
    Ok(tree)
}

fn replace(file: &Path, blob: &[u8]) -> Result<()> {
    Output::replacing(file, &blob.into())?.commit()
}

fn text(word: &OsString) -> Result<&str> {
    word.to_str().ok_or_else(|| Error::usage(format!("the name {word:?} is not UTF-8")))
}

impl<'a> Edit<'a> {
    fn of(flags: &Parsed, words: &'a [OsString]) -> Result<Self> {
        let format = Format::of(flags)?;
        if format.letter == Some(b'r') {
            return Err(Error::usage("fdtput's -t takes s, i, u or x; r is for fdtget"));
        }
        let texts = |words: &'a [OsString]| words.iter().map(text).collect::<Result<Vec<_>>>();
        let mode = flags.options.iter().map(|option| option.0).rfind(|&it| "crd".contains(it));
        Ok(match (mode, words) {
            (Some('c'), paths) => Self::Create(texts(paths)?),
            (Some('r'), paths) => Self::Remove(texts(paths)?),
            (Some(_), [path, names @ ..]) => {
                Self::Delete { path: text(path)?, names: texts(names)? }
            }
            (None, [path, name, values @ ..]) => {
                let value = encode(values, format, flags.has('v'))?;
                Self::Set { path: text(path)?, name: text(name)?, value }
            }
            _ => return Err(Error::usage("fdtput needs a file, a node and a property")),
        })
    }

    fn apply(self, tree: &mut Tree, with_parents: bool) -> Result<(), String> {
        match self {
            Self::Set { path, name, value } => {
                if with_parents {
                    create_with_parents(tree, path)?;
                }
                let node = existing(tree, path)?;
                tree[node].set_first(name, value);
                Ok(())
            }
            Self::Create(paths) if with_parents => {
                paths.iter().try_for_each(|path| create_with_parents(tree, path))
            }
            Self::Create(paths) => paths.iter().try_for_each(|path| create(tree, path)),
            Self::Remove(paths) => paths.iter().try_for_each(|path| remove(tree, path)),
            Self::Delete { path, names } => names.iter().try_for_each(|name| {
                let node = existing(tree, path)?;
                tree[node].remove(name).map(drop).ok_or_else(|| complaint(path, NOT_FOUND))
            }),
        }
    }
}

fn existing(tree: &Tree, path: &str) -> Result<NodeId, String> {
    find(tree, path).map_err(|code| complaint(path, code))
}

/// libfdt puts a new node before its siblings.
fn add_first(tree: &mut Tree, parent: NodeId, name: &str) -> Result<NodeId, String> {
    if tree.lineage(parent).count() > MAX_DEPTH {
        return Err(complaint(name, &format!("more than {MAX_DEPTH} levels of nodes")));
    }
    let node = tree.add_child(parent, name, Origin::default());
    tree.children_mut(parent).rotate_right(1);
    Ok(node)
}

fn create(tree: &mut Tree, path: &str) -> Result<(), String> {
    let (parent, name) = match path.rsplit_once('/') {
        None | Some((_, "")) => return Err(complaint(path, BAD_PATH)),
        Some(("", name)) => (NodeId::ROOT, name),
        Some((parent, name)) => (existing(tree, parent)?, name),
    };
    if child(tree, parent, name).is_some() {
        return Err(complaint(name, EXISTS));
    }
    add_first(tree, parent, name).map(drop)
}

/// The path starts at the root, even where its first name is an alias.
fn create_with_parents(tree: &mut Tree, path: &str) -> Result<(), String> {
    let mut node = NodeId::ROOT;
    for name in steps(path) {
        node = child(tree, node, name).map_or_else(|| add_first(tree, node, name), Ok)?;
    }
    Ok(())
}

fn remove(tree: &mut Tree, path: &str) -> Result<(), String> {
    let node = existing(tree, path)?;
    if node == NodeId::ROOT {
        return Err(complaint(path, BAD_PATH));
    }
    tree.detach(node);
    Ok(())
}

fn encode(words: &[OsString], format: Format, is_verbose: bool) -> Result<Vec<u8>> {
    let (mut value, mut lines) = (Vec::new(), vec!["Decoding value:".to_string()]);
    let width = format.width.unwrap_or(4);
    for word in words {
        let shown = word.to_string_lossy();
        if format.letter == Some(b's') {
            value.extend(word.as_bytes().iter().chain(&[0]));
            lines.push(format!("\tstring: '{}'", printable(&shown)));
        } else {
            let number = number(&shown, format.letter, width)?;
            value.extend(&number.to_be_bytes()[4 - width..]);
            lines.push(format!("\t{}: {}", ["byte", "short", "int"][width / 2], number as i32));
        }
    }
    if is_verbose {
        terminal::remark(&format!("{}\nValue size {}", lines.join("\n"), value.len()));
    }
    Ok(value)
}

/// Reads the start of a word as C's `scanf` does. Recipes may rest on that, so a loss is only noted.
fn number(word: &str, letter: Option<u8>, width: usize) -> Result<u32> {
    let signed = word.trim_start();
    let (radix, text) = radix_and_digits(signed.strip_prefix(['-', '+']).unwrap_or(signed), letter);
    let digits: Vec<u32> = text.chars().map_while(|digit| digit.to_digit(radix)).collect();
    if digits.is_empty() {
        return Err(Error::usage(format!(
            "`{word}` is not a number; -t s is for text, -t x for hex"
        )));
    }
    let most = if matches!(letter, Some(b'u' | b'x')) { u64::MAX } else { i64::MAX as u64 };
    let size = digits.iter().fold(0u64, |size, &digit| {
        size.saturating_mul(radix.into()).saturating_add(digit.into()).min(most)
    });
    let number = if signed.starts_with('-') { size.wrapping_neg() } else { size } as u32;
    let largest = u32::MAX >> (32 - 8 * width);
    if digits.len() < text.len() || size > largest.into() {
        let hint = if text.starts_with("0x") { "; hex needs -t x or -t i" } else { "" };
        let (word, stored) = (printable(word), number & largest);
        terminal::remark(&format!("note: `{word}` is stored as {stored}, as fdtput does{hint}"));
    }
    Ok(number)
}

fn radix_and_digits(text: &str, letter: Option<u8>) -> (u32, &str) {
    match (letter, text.strip_prefix("0x").or(text.strip_prefix("0X"))) {
        (Some(b'x' | b'i'), Some(digits)) => (16, digits),
        (Some(b'x'), None) => (16, text),
        (Some(b'i'), None) if text.starts_with('0') => (8, text),
        _ => (10, text),
    }
}
