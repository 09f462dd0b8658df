//! A file that is being read, and must stay as it was first seen.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{size, Error, IoContext, Result, Rule};

#[derive(Debug)]
pub struct Input {
    path: PathBuf,
    backing: Backing,
}

#[derive(Debug)]
enum Backing {
    /// Opened for each use, since an image can have more inputs than a process has descriptors.
    Named(Stamp),
    /// A nameless temporary file.
    Spooled(Arc<File>),
}

#[derive(Debug, PartialEq, Eq)]
struct Stamp {
    device: u64,
    inode: u64,
    length: u64,
    modified: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            length: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

impl Input {
    pub(super) fn named(path: &Path, metadata: &Metadata) -> Arc<Self> {
        Arc::new(Self { path: path.into(), backing: Backing::Named(Stamp::of(metadata)) })
    }

    pub(super) fn spooled(file: Arc<File>) -> Arc<Self> {
        Arc::new(Self { path: std::env::temp_dir(), backing: Backing::Spooled(file) })
    }

    /// The user's file, unless this is a temporary one.
    pub fn path(&self) -> Option<&Path> {
        matches!(self.backing, Backing::Named(_)).then_some(&self.path)
    }

    pub(super) fn open(&self) -> Result<Arc<File>> {
        match &self.backing {
            Backing::Named(_) => File::open(&self.path).map(Arc::new).reading(&self.path),
            Backing::Spooled(file) => Ok(file.clone()),
        }
    }

    /// Checks the stamp after the read, so that bytes of two versions are never mixed.
    pub(super) fn read_at(&self, file: &File, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let outcome = file.read_exact_at(buffer, offset);
        if let Backing::Named(stamp) = &self.backing {
            if Stamp::of(&file.metadata().reading(&self.path)?) != *stamp {
                let message = format!("{} changed while it was being read", self.path.display());
                return Err(Error::new(Rule::Io, &self.path, message));
            }
        }
        outcome.reading(&self.path)
    }
}

/// Opens anything that has an end: a file, a pipe or `/dev/null`.
pub(super) fn open_finite(path: &Path) -> Result<(File, Metadata)> {
    let metadata = fs::metadata(path).reading(path)?;
    let is_null = || fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == metadata.rdev());
    if metadata.is_dir() {
        return Err(io::Error::other("it is a folder")).reading(path);
    }
    if metadata.file_type().is_char_device() && !is_null() {
        return Err(io::Error::other("it is a character device, which may have no end"))
            .reading(path);
    }
    Ok((File::open(path).reading(path)?, metadata))
}

/// A whole small file, such as a source or a key.
pub fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (file, metadata) = open_finite(path)?;
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        bytes.reserve(metadata.len() as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).reading(path)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit {
        let message =
            format!("{} is larger than {}, the limit for such a file", path.display(), size(limit));
        return Err(Error::new(Rule::Limit, path, message));
    }
    Ok(bytes)
}

/// Whether a file that begins so is what Git LFS leaves in place of one that it has not fetched.
pub fn is_lfs_pointer(head: &[u8]) -> bool {
    head.starts_with(b"version https://git-lfs")
}
