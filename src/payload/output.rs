//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::temporary::Temporary;
use super::{Payload, CHUNK};
use crate::diagnostic::{rule, Error, Finding, IoContext, Result};

const MAX_LINKS: usize = 40;

/// Takes writes at any offset, from any thread. Dropped before `commit`, it leaves nothing.
pub struct Output {
    path: PathBuf,
    file: File,
    /// The waiting file and its final name; none for a device or a pipe.
    rename: Option<(Temporary, PathBuf)>,
}

impl Output {
    /// Starts an output of `length` zero bytes. A symbolic link is written through.
    pub fn create(path: &Path, length: u64) -> Result<Self> {
        let target = match fs::metadata(path) {
            Ok(old) if old.is_dir() => Err(io::Error::other("it is a folder")),
            Ok(old) if !old.is_file() => Ok(None),
            _ => follow_links(path),
        };
        let (file, rename) = match target.writing(path)? {
            None => (tempfile::tempfile().writing(&std::env::temp_dir())?, None),
            Some(target) => {
                let (file, temporary) = Temporary::create_beside(&target).writing(path)?;
                (file, Some((temporary, target)))
            }
        };
        allocate(&file, length).writing(path)?;
        Ok(Self { path: path.into(), file, rename })
    }

    /// An output that holds `payload` and only waits for `commit`.
    pub fn prepare(path: &Path, payload: &Payload) -> Result<Self> {
        let output = Self::create(path, payload.len())?;
        output.copy_at(0, payload)?;
        Ok(output)
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.file.write_all_at(bytes, offset).writing(&self.path)
    }

    pub fn copy_at(&self, mut offset: u64, payload: &Payload) -> Result<()> {
        payload.for_each_chunk(|chunk| {
            self.write_at(offset, chunk)?;
            offset += chunk.len() as u64;
            Ok(())
        })
    }

    /// For a file that is edited, not made: its mode may be guarding a secret.
    pub fn keep_mode(&self) -> Result<()> {
        fs::metadata(&self.path)
            .and_then(|old| self.file.set_permissions(old.permissions()))
            .writing(&self.path)
    }

    pub fn commit(mut self) -> Result<()> {
        if let Some((temporary, target)) = self.rename {
            return temporary.rename(&target).writing(&self.path);
        }
        // A plain file here is one that the shell has opened, perhaps with `>>`.
        let mut stream = File::options()
            .write(true)
            .append(self.path.is_file())
            .open(&self.path)
            .writing(&self.path)?;
        io::copy(&mut self.file, &mut stream).map(drop).writing(&self.path)
    }
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let output = Output::create(path, 0)?;
    output.write_at(0, bytes)?;
    output.commit()
}

/// Refuses an output that would replace one of the run's inputs.
pub fn refuse_overwriting<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
    };
    let Some(old) = identity(output) else { return Ok(()) };
    match inputs.into_iter().find(|input| identity(input) == Some(old)) {
        None => Ok(()),
        Some(input) => {
            let message = format!(
                "the output {} is also the input {}, which would be lost",
                output.display(),
                input.display()
            );
            Err(Error::from(
                Finding::new(&rule::IO, message).in_file(output).help("name another output"),
            ))
        }
    }
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet. It gives
/// nothing for an open descriptor such as `/dev/stdout`, which has no name of its own to replace.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let is_descriptor = |link: &Path| {
        link.parent()
            .and_then(|folder| folder.canonicalize().ok())
            .is_some_and(|folder| folder.starts_with("/proc"))
    };
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(_) if is_descriptor(&path) => return Ok(None),
            Ok(target) => path = path.with_file_name(target),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Claiming the blocks first makes large writes faster, and finds a full disk before any work.
fn allocate(file: &File, length: u64) -> io::Result<()> {
    if length == 0 {
        return Ok(());
    }
    #[cfg(target_os = "linux")]
    if let (true, Ok(length)) = (length > CHUNK as u64, length.try_into()) {
        use std::os::fd::AsRawFd;
        // SAFETY: the call takes no pointer, and the descriptor is open.
        if unsafe { libc::fallocate(file.as_raw_fd(), 0, 0, length) } != 0 {
            let error = io::Error::last_os_error();
            if matches!(error.raw_os_error(), Some(libc::ENOSPC | libc::EDQUOT)) {
                return Err(error);
            }
        }
    }
    file.set_len(length)
}
