//! Files that wait to be renamed into place, and that a signal handler can clear away.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{fence, AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError, TryLockError};

/// As C strings, since a signal handler may not allocate.
static WAITING: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
/// The signal that is ending the process, or 0.
static ENDING: AtomicI32 = AtomicI32::new(0);

/// Removes its file when dropped, unless it was renamed.
pub(super) struct Temporary {
    path: PathBuf,
    listed: CString,
}

impl Temporary {
    pub(super) fn create_beside(target: &Path) -> io::Result<(File, Self)> {
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        // The crate's own message would name the temporary file, which means nothing to the user.
        let plain = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => {
                io::Error::other(format!("there is no folder {}", folder.display()))
            }
            _ => io::Error::other(
                error.to_string().split(" at path").next().unwrap_or_default().to_string(),
            ),
        };
        with_waiting(|waiting| {
            let made = tempfile::Builder::new()
                .prefix(".mkfit-")
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder);
            let (file, path) = made.map_err(plain)?.keep()?;
            let listed = CString::new(path.as_os_str().as_bytes())?;
            waiting.insert(listed.clone());
            Ok((file, Self { path, listed }))
        })
    }

    pub(super) fn rename(self, target: &Path) -> io::Result<()> {
        fs::rename(&self.path, target)?;
        with_waiting(|waiting| waiting.remove(&self.listed));
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        with_waiting(|waiting| {
            if waiting.remove(&self.listed) {
                let _ = fs::remove_file(&self.path);
            }
        });
    }
}

/// A signal that came while the list was in use takes effect afterwards.
fn with_waiting<T>(work: impl FnOnce(&mut BTreeSet<CString>) -> T) -> T {
    let outcome = work(&mut WAITING.lock().unwrap_or_else(PoisonError::into_inner));
    fence(Ordering::SeqCst);
    match ENDING.load(Ordering::SeqCst) {
        0 => {}
        signal => remove_all_and_end_by(signal),
    }
    outcome
}

/// For a signal handler: it neither waits nor allocates. If the list is in use, its user does this.
pub fn remove_all_and_end_by(signal: i32) {
    ENDING.store(signal, Ordering::SeqCst);
    fence(Ordering::SeqCst);
    let waiting = match WAITING.try_lock() {
        Ok(waiting) => waiting,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return,
    };
    for path in waiting.iter() {
        // SAFETY: the string ends in a NUL, and outlives the call.
        unsafe { libc::unlink(path.as_ptr()) };
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
