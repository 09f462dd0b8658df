//! A file that holds compiled bindings, for builds that prepare them once and validate many times.
//!
//! It has a heading, the names of the bindings' files, and the library as the cache keeps it. Only
//! the build of mkfit that wrote the library can read that, but any can compile the files again.
//! The JSON that dt-schema prepares also names its files, and so serves in the same way.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use sha2::Digest;

use super::cache::{decode, encode, this_build, Fingerprint, MAX_SIZE};
use super::library::Library;
use crate::diagnostic::{Error, IoContext, Result, Rule};
use crate::payload::read_file;

const HEADING: &[u8] = b"bindings prepared by mkfit\n";
const JSON_KEY: &[u8] = b"\"$filename\":";

pub struct Prepared {
    pub files: Vec<PathBuf>,
    /// Unless another program wrote it, or it is damaged.
    pub library: Option<Library>,
}

/// The library refers to its files by number, so their list must be whole too.
fn fingerprint(names: &[u8]) -> Option<Fingerprint> {
    Some(this_build()?.chain_update(crc32fast::hash(names).to_le_bytes()).finalize().into())
}

pub fn write(files: &[PathBuf], library: &Library) -> Result<Vec<u8>> {
    let mut bytes = HEADING.to_vec();
    for file in files {
        bytes.extend(std::path::absolute(file).reading(file)?.as_os_str().as_bytes());
        bytes.push(0);
    }
    bytes.push(0);
    let compiled = fingerprint(&bytes).and_then(|fingerprint| encode(library, &fingerprint));
    bytes.extend(compiled.unwrap_or_default());
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Prepared> {
    let bytes = read_file(path, MAX_SIZE)?;
    if let Some((files, end)) = own_files(&bytes) {
        let library = fingerprint(&bytes[..end]).and_then(|expected| decode(bytes, end, &expected));
        return Ok(Prepared { files, library });
    }
    let files = files_in_json(&bytes);
    if files.is_empty() {
        let message =
            format!("{} is not what `dt-mk-schema -j` writes, or is cut short", path.display());
        return Err(Error::new(Rule::Malformed, path, message));
    }
    Ok(Prepared { files, library: None })
}

/// Also gives where their list ends.
fn own_files(bytes: &[u8]) -> Option<(Vec<PathBuf>, usize)> {
    let (mut files, mut rest) = (Vec::new(), bytes.strip_prefix(HEADING)?);
    loop {
        let (name, after) = rest.split_at(memchr::memchr(0, rest)?);
        rest = &after[1..];
        if name.is_empty() {
            return Some((files, bytes.len() - rest.len()));
        }
        files.push(OsStr::from_bytes(name).into());
    }
}

/// Linux's JSON takes tens of megabytes, so it is searched and not parsed.
fn files_in_json(bytes: &[u8]) -> Vec<PathBuf> {
    let value = |place: usize| {
        let rest = serde_json::Deserializer::from_slice(&bytes[place + JSON_KEY.len()..]);
        rest.into_iter::<String>().next()?.ok()
    };
    let names = memmem::find_iter(bytes, JSON_KEY).filter_map(value);
    names.filter(|name| name.ends_with(".yaml")).map(PathBuf::from).collect()
}
