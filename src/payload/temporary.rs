//! Files that wait to be renamed into place, and that a signal handler can clear away.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static WAITING: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn waiting() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes its file when dropped, unless it was renamed.
pub(super) struct Temporary(PathBuf);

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
        let mut waiting = waiting();
        let made = tempfile::Builder::new()
            .prefix(".mkfit-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder);
        let (file, path) = made.map_err(plain)?.keep()?;
        waiting.insert(path.clone());
        Ok((file, Self(path)))
    }

    pub(super) fn rename(self, target: &Path) -> io::Result<()> {
        fs::rename(&self.0, target)?;
        waiting().remove(&self.0);
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut waiting = waiting();
        if waiting.remove(&self.0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}

/// Removes every waiting file, then calls `end`, while no new one can appear.
pub fn remove_all_then(end: impl FnOnce()) {
    let waiting = waiting();
    for path in waiting.iter() {
        let _ = fs::remove_file(path);
    }
    end();
}
