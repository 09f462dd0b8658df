//! Tells by its content what kind of built file this is.

use std::path::Path;

use super::fallback::{self, Fallback};
use crate::diagnostic::{rule, Error, Finding, Result};
use crate::dtb;
use crate::fit::{is_fit, Built};
use crate::payload::Payload;
use crate::tree::Tree;

const HEAD: usize = 4096;

pub enum Opened {
    Fit(Box<Built>),
    DeviceTree(Box<Tree>),
    Fallback(Box<Fallback>),
}

pub fn built(path: &Path) -> Result<Opened> {
    let file = Payload::open(path)?;
    if let Some(opened) = recognise(&file, path)? {
        return Ok(opened);
    }
    let what = if file.is_empty() {
        "empty"
    } else {
        "not a FIT, a DTB, a legacy uImage or a kernel with an appended DTB"
    };
    let help = is_text(&file)?.then(|| {
        "it looks like a source: `mkfit build` builds one, and `mkfit check` checks one".into()
    });
    Err(Finding::new(&rule::MALFORMED, format!("{} is {what}", path.display()))
        .in_file(path)
        .maybe_help(help)
        .into())
}

/// `None` for anything that is not built, such as a source.
pub fn recognise(file: &Payload, path: &Path) -> Result<Option<Opened>> {
    if !dtb::has_magic(&file.read(0, dtb::HEADER_SIZE)?) {
        return Ok(if is_text(file)? {
            None
        } else {
            fallback::open(file, path)?.map(|fallback| Opened::Fallback(fallback.into()))
        });
    }
    let built = Built::read(file.clone(), path)?;
    if is_fit(&built.tree) {
        return Ok(Some(Opened::Fit(built.into())));
    }
    // A board's `data` properties are ordinary values.
    let tree = dtb::read(
        &file.read(0, (built.header.total_size as usize).min(dtb::MAX_IN_MEMORY as usize))?,
        path,
    )?;
    Ok(Some(Opened::DeviceTree(tree.into())))
}

pub fn fit(path: &Path) -> Result<Built> {
    match built(path)? {
        Opened::Fit(built) => Ok(*built),
        other => Err(other.is_no_fit(path)),
    }
}

impl Opened {
    pub fn is_no_fit(&self, path: &Path) -> Error {
        let what = if matches!(self, Self::DeviceTree(_)) {
            "a device tree with no /images"
        } else {
            "a legacy image or a kernel"
        };
        Error::new(&rule::MALFORMED, path, format!("{} is {what}, not a FIT", path.display()))
    }
}

/// Text in any 8-bit encoding, or UTF-16 with its mark.
pub fn is_text(file: &Payload) -> Result<bool> {
    let head = file.read(0, HEAD)?;
    Ok(!head.is_empty()
        && (!head.contains(&0) || head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff")))
}
