//! Finding the device trees that `pack` is given.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, IoContext, Result, Rule};
use crate::ops::inputs::has_extension;

const BLOBS: [&str; 2] = ["dtb", "dtbo"];
pub(super) const SOURCES: [&str; 2] = ["dts", "dtso"];

/// Files in the order given, each once; a folder's in the byte order of their paths.
/// Each folder that is searched is added to `folders`.
pub(super) fn find(given: &[PathBuf], folders: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in given {
        if path.is_dir() {
            paths.extend(search(path, folders)?);
        } else {
            paths.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(identity(path)));
    Ok(paths)
}

fn search(top: &Path, folders: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![top.to_path_buf()]);
    while let Some(folder) = pending.pop() {
        folders.push(folder.clone());
        for item in fs::read_dir(&folder).reading(&folder)? {
            let item = item.reading(&folder)?;
            let path = item.path();
            if item.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if item.file_type().reading(&path)?.is_dir() {
                pending.push(path);
            } else if has_extension(&path, &BLOBS) || has_extension(&path, &SOURCES) {
                found.push(path);
            }
        }
    }
    // A build folder holds each board twice.
    let blobs = found.iter().filter(|path| has_extension(path, &BLOBS));
    let built: HashSet<PathBuf> = blobs.map(|path| path.with_extension("")).collect();
    found.retain(|path| has_extension(path, &BLOBS) || !built.contains(&path.with_extension("")));
    found.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    if found.is_empty() {
        let message =
            format!("the folder {} holds no .dtb, .dtbo, .dts or .dtso file", top.display());
        return Err(Error::new(Rule::Io, top, message));
    }
    Ok(found)
}

/// What two mentions of one file have in common.
pub(super) fn identity(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
