//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{fchown, FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::temporary::Temporary;
use super::{Payload, CHUNK};
use crate::diagnostic::{IoContext, Result};

const MAX_LINKS: usize = 40;

/// Takes writes at any offset, from any thread. Dropped before it is committed, it leaves nothing.
pub struct Output {
    path: PathBuf,
    file: File,
    ending: Ending,
}

/// An output that is whole. A run can have more of these than a process has descriptors.
pub(super) struct Finished {
    pub path: PathBuf,
    /// Kept open only if it has no name.
    file: Option<File>,
    ending: Ending,
}

/// How the finished file reaches its place.
enum Ending {
    Rename(Temporary, PathBuf),
    /// Copied to a device or a pipe, which is opened only then.
    Stream,
    /// Copied to one of our own descriptors, at the position where the shell left it.
    Descriptor(File),
}

impl Output {
    /// Starts an output of `length` zero bytes. A symbolic link is written through; `-` is stdout.
    pub fn create(path: &Path, length: u64) -> Result<Self> {
        let path = if path == Path::new("-") { Path::new("/dev/stdout") } else { path };
        let nameless = || tempfile::tempfile().writing(&std::env::temp_dir());
        let (target, descriptor) = follow_links(path).writing(path)?;
        let (file, ending) = match (descriptor, fs::metadata(path)) {
            (Some(descriptor), _) => (nameless()?, Ending::Descriptor(descriptor)),
            (_, Ok(old)) if old.is_dir() => {
                return Err(io::Error::other("it is a folder")).writing(path)
            }
            (_, Ok(old)) if !old.is_file() => (nameless()?, Ending::Stream),
            _ => {
                let (file, temporary) = Temporary::create_beside(&target).writing(path)?;
                (file, Ending::Rename(temporary, target))
            }
        };
        allocate(&file, length).writing(path)?;
        Ok(Self { path: path.into(), file, ending })
    }

    /// An output that holds `payload` and only waits to be committed.
    pub fn prepare(path: &Path, payload: &Payload) -> Result<Self> {
        // One write gives a small file its length.
        let output =
            Self::create(path, if payload.len() > CHUNK as u64 { payload.len() } else { 0 })?;
        output.copy_at(0, payload)?;
        Ok(output)
    }

    /// As `prepare`, for a file that is edited. Its mode is set before any secret is in it.
    pub fn replacing(path: &Path, payload: &Payload) -> Result<Self> {
        let output = Self::create(path, payload.len())?;
        output.keep_owner_and_mode()?;
        output.copy_at(0, payload)?;
        Ok(output)
    }

    /// For a file that is alone in its run.
    pub fn commit(self) -> Result<()> {
        self.finish().commit()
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

    /// For a file that is edited, not made: its owner and mode may be guarding a secret.
    pub fn keep_owner_and_mode(&self) -> Result<()> {
        let old = fs::metadata(&self.path).writing(&self.path)?;
        // Only root can give a file away, but any member can keep its group.
        let _ = fchown(&self.file, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(&self.file, None, Some(old.gid())));
        self.file.set_permissions(old.permissions()).writing(&self.path)
    }

    pub(super) fn finish(self) -> Finished {
        let has_name = matches!(self.ending, Ending::Rename(..));
        Finished { path: self.path, file: (!has_name).then_some(self.file), ending: self.ending }
    }
}

impl Finished {
    pub(super) fn commit(self) -> Result<()> {
        let mut stream = match self.ending {
            Ending::Rename(temporary, target) => {
                return temporary.rename(&target).writing(&self.path)
            }
            Ending::Stream => File::options().write(true).open(&self.path).writing(&self.path)?,
            Ending::Descriptor(descriptor) => descriptor,
        };
        let Some(mut file) = self.file else { return Ok(()) };
        io::copy(&mut file, &mut stream).map(drop).writing(&self.path)
    }
}

/// For a file that is alone in its run, and may replace what it was made from.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let output = Output::create(path, 0)?;
    output.write_at(0, bytes)?;
    output.commit()
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet. It stops at
/// one of our own descriptors, such as `/dev/stdout`, and gives a copy of that.
fn follow_links(path: &Path) -> io::Result<(PathBuf, Option<File>)> {
    let descriptor = |link: &Path| {
        let number: RawFd = link.file_name()?.to_str()?.parse().ok()?;
        (link.parent()?.canonicalize().ok()? == Path::new("/proc/self/fd").canonicalize().ok()?)
            .then_some(number)
    };
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok((path, None)) };
        if let Some(number) = descriptor(&path) {
            // SAFETY: its link was just read, so the descriptor is open, and it is only duplicated.
            let copy = unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?;
            return Ok((path, Some(copy.into())));
        }
        path = path.with_file_name(target);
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
