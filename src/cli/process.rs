//! Signals: however the process is asked to end, it leaves no temporary file.

use std::sync::Arc;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::payload::temporary;

pub fn clean_up_on_signals() {
    // With this signal caught, a file size limit becomes a write error that names the file.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::new(false.into()));
    let mut fatal = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU];
    fatal.retain(|&signal| !is_ignored(signal));
    let Ok(mut signals) = Signals::new(&fatal) else { return };
    let watcher = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        for signal in signals.forever() {
            temporary::remove_all_then(|| {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
    // With no thread to clean up, the signals must still end the process.
    if watcher.is_err() {
        for signal in fatal {
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()));
        }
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
