//! What `fdtget` and `fdtput` share: the types of `-t`, and libfdt's paths and error names.

use std::os::unix::ffi::OsStrExt;

use super::getopt::Parsed;
use crate::diagnostic::{Error, Result};
use crate::tree::{NodeId, Tree};

pub const NOT_FOUND: &str = "FDT_ERR_NOTFOUND";
pub const BAD_PATH: &str = "FDT_ERR_BADPATH";
pub const EXISTS: &str = "FDT_ERR_EXISTS";

/// What `-t` says: the bytes in a number, and the letter of the form.
#[derive(Clone, Copy, Default)]
pub struct Format {
    pub width: Option<usize>,
    pub letter: Option<u8>,
}

impl Format {
    pub fn of(flags: &Parsed) -> Result<Self> {
        let Some(word) = flags.last('t') else { return Ok(Self::default()) };
        let (width, letter) = match *word.as_bytes() {
            [b'h', b'h', letter] | [b'b', letter] => (Some(1), letter),
            [b'h', letter] => (Some(2), letter),
            [b'l', letter] => (Some(4), letter),
            [letter] => (None, letter),
            _ => (None, 0),
        };
        match letter {
            b's' | b'i' | b'u' | b'x' | b'r' => Ok(Self { width, letter: Some(letter) }),
            _ => Err(Error::usage("-t takes s, i, u, x or r, perhaps after b, hh, h or l")),
        }
    }
}

/// The tools' own line for a failure, which scripts look for.
pub fn complaint(name: &str, code: &str) -> String {
    format!("Error at '{name}': {code}")
}

pub fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

/// The name may leave out the unit address.
pub fn child(tree: &Tree, parent: NodeId, name: &str) -> Option<NodeId> {
    let mut children = tree[parent].children().iter().copied();
    children.find(|&child| tree[child].name == name || tree[child].base_name() == name)
}

/// A path may begin with an alias.
pub fn find(tree: &Tree, path: &str) -> Result<NodeId, &'static str> {
    let (top, below) = match path.split_once('/').unwrap_or((path, "")) {
        _ if path.starts_with('/') => ("/", path),
        (alias, below) => {
            let aliases = child(tree, NodeId::ROOT, "aliases");
            (aliases.and_then(|node| tree[node].string(alias)).ok_or(BAD_PATH)?, below)
        }
    };
    let mut names = steps(top).chain(steps(below));
    names.try_fold(NodeId::ROOT, |node, name| child(tree, node, name)).ok_or(NOT_FOUND)
}
