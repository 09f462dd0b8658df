//! Runs that edit one file take turns, so that none loses another's change.

use std::ffi::c_int;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use crate::diagnostic::{IoContext, Result};

const LONGEST_PAUSE_MS: u64 = 20;

/// Held from before a file is read until its new form is in place.
pub struct Turn {
    _locked: Option<File>,
}

impl Turn {
    /// Waits for any other run that edits this file.
    pub fn take(path: &Path) -> Result<Self> {
        while path.is_file() {
            let file = locked(path).reading(path)?;
            let (own, named) = (file.metadata().reading(path)?, fs::metadata(path).reading(path)?);
            // If not, the run before has put a new file in its place.
            if (own.dev(), own.ino()) == (named.dev(), named.ino()) {
                return Ok(Self { _locked: Some(file) });
            }
        }
        Ok(Self { _locked: None })
    }
}

/// `flock` would wait for ever where a recipe holds one around the whole run, and an exclusive lock
/// of the other kind needs leave to write. So each run takes a shared one, and goes on only if it is alone.
fn locked(path: &Path) -> io::Result<File> {
    loop {
        let file = File::open(path)?;
        lock_call(&file, libc::F_OFD_SETLK, libc::F_RDLCK);
        // Some file systems have no locks, and a lone run must still work there.
        if lock_call(&file, libc::F_OFD_GETLK, libc::F_WRLCK)
            .is_none_or(|other| other == libc::F_UNLCK)
        {
            return Ok(file);
        }
        drop(file);
        // Two that came together must not try again together.
        let pause = RandomState::new().hash_one(()) % LONGEST_PAUSE_MS;
        std::thread::sleep(Duration::from_millis(1 + pause));
    }
}

/// For the whole file. Gives the kind of lock that the call leaves in its argument.
fn lock_call(file: &File, command: c_int, kind: c_int) -> Option<c_int> {
    // SAFETY: all zeros is a valid `flock`, and the descriptor is open.
    unsafe {
        let mut lock = libc::flock { l_type: kind as _, ..std::mem::zeroed() };
        (libc::fcntl(file.as_raw_fd(), command, &mut lock) == 0).then_some(lock.l_type.into())
    }
}
