//! Keeps a compiled library between runs. Any doubt about it means compiling again.
//!
//! A cache file is a fingerprint of its sources, a CRC of the rest, the index and the tables' items.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

use super::compile::MAX_FILE_SIZE;
use super::files::{cache_folder, Files};
use super::library::Library;
use crate::payload::{read_file, write_file};

const PREFIX: &str = "bindings-";
pub const MAX_SIZE: u64 = 256 << 20;
/// How many sets of folders keep their cache.
const KEPT: usize = 16;
/// A file this young could change again without its times changing.
const SETTLING_SECONDS: u64 = 2;

pub type Fingerprint = [u8; 32];

pub struct Cache {
    path: PathBuf,
    fingerprint: Fingerprint,
}

fn stamp(metadata: &Metadata) -> impl Iterator<Item = [u8; 8]> {
    let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
    [metadata.len(), metadata.ino()]
        .map(u64::to_le_bytes)
        .into_iter()
        .chain(times.map(i64::to_le_bytes))
}

/// The start of every fingerprint, since another build of mkfit may compile or encode differently.
pub fn this_build() -> Option<Sha256> {
    let mut hash = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
    stamp(&fs::metadata(std::env::current_exe().ok()?).ok()?).for_each(|part| hash.update(part));
    Some(hash)
}

pub fn encode(library: &Library, fingerprint: &Fingerprint) -> Option<Vec<u8>> {
    let mut body = postcard::to_stdvec(&library.index).ok()?;
    body.extend(&library.encoded);
    let crc = crc32fast::hash(&body).to_le_bytes();
    Some([&fingerprint[..], &crc, &body].concat())
}

/// What `encode` gave lies in `bytes` from `start` on.
pub fn decode(mut bytes: Vec<u8>, start: usize, fingerprint: &Fingerprint) -> Option<Library> {
    let (crc, body) = bytes[start..].strip_prefix(fingerprint)?.split_first_chunk()?;
    if crc32fast::hash(body) != u32::from_le_bytes(*crc) {
        return None;
    }
    let (index, encoded) = postcard::take_from_bytes(body).ok()?;
    bytes.drain(..bytes.len() - encoded.len());
    Some(Library { index, encoded: bytes })
}

impl Cache {
    /// Must come before the files are read, so that a later edit makes it stale.
    pub fn of(files: &Files) -> Option<Self> {
        let mut name = Sha256::new();
        for root in &files.roots {
            name.update(root.canonicalize().ok()?.as_os_str().as_encoded_bytes());
            name.update([0]);
        }
        let path = cache_folder()?.join(format!("{PREFIX}{}", hex::encode(&name.finalize()[..8])));

        let mut sources = this_build()?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs() as i64;
        for (path, metadata) in files.paths.iter().zip(&files.metadata) {
            sources.update(path.file_name()?.as_encoded_bytes());
            stamp(metadata).for_each(|part| sources.update(part));
            if now.abs_diff(metadata.mtime()) <= SETTLING_SECONDS {
                sources.update(read_file(path, MAX_FILE_SIZE).unwrap_or_default());
            }
        }
        Some(Self { path, fingerprint: sources.finalize().into() })
    }

    pub fn read(&self) -> Option<Library> {
        let bytes = self.path.is_file().then(|| read_file(&self.path, MAX_SIZE))?.ok()?;
        decode(bytes, 0, &self.fingerprint)
    }

    /// Gives `None` where it fails, which costs the next run only time.
    pub fn write(&self, library: &Library) -> Option<()> {
        if fs::symlink_metadata(&self.path).is_ok_and(|it| !it.is_file()) {
            return None;
        }
        let folder = self.path.parent()?;
        fs::create_dir_all(folder).ok()?;
        write_file(&self.path, &encode(library, &self.fingerprint)?).ok()?;
        prune(folder)
    }
}

fn prune(folder: &Path) -> Option<()> {
    let is_ours = |name: &str| {
        name.strip_prefix(PREFIX).is_some_and(|hash| hash.len() == 16 && hex::decode(hash).is_ok())
    };
    let mut caches: Vec<_> = (fs::read_dir(folder).ok()?.flatten())
        .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    caches.sort();
    caches.iter().rev().skip(KEPT).try_for_each(|(_, path)| fs::remove_file(path).ok())
}
