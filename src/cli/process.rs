//! Settings of the whole process, which the library leaves to its host: signals and the allocator.

use std::sync::Arc;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};

use crate::payload::temporary;

/// By default glibc returns the buffers of each board or block to the kernel, which clears them again.
pub fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls take no pointer, and no other thread runs yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

/// However the process is asked to end, it leaves no temporary file.
pub fn clean_up_on_signals() {
    // With this signal caught, a file size limit becomes a write error that names the file.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::new(false.into()));
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU];
    for signal in fatal.into_iter().filter(|&signal| !is_ignored(signal)) {
        let handler = move || temporary::remove_all_and_end_by(signal);
        // SAFETY: the handler makes only calls that are safe in one.
        let _ = unsafe { signal_hook::low_level::register(signal, handler) };
    }
}

/// `nohup` and background jobs ignore some signals on purpose.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
