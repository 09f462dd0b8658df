//! Stdout and stderr. `println!` panics on a closed pipe, so all printing goes through here.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::Mutex;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};

use crate::diagnostic::{progress, render, Finding, IoContext, Result};

const REDRAW: Duration = Duration::from_millis(200);
const BAR_WIDTH: usize = 30;
const CLEAR_LINE: &str = "\r\x1b[K";

/// Held while asking the user something, so that no bar draws over the question.
pub static PROMPT: Mutex<()> = Mutex::new(());

/// Writes to stdout. A reader that has left, such as `head`, is no error.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.writing(Path::new("stdout")),
    }
}

/// Writes a line to stderr.
pub fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn print_findings(findings: &[Finding]) {
    let colour =
        io::stderr().is_terminal() && AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let _ = io::stderr().write_all(render::text::render(findings, colour).as_bytes());
}

/// Draws the current task on a terminal until it is dropped. Quick work shows nothing.
pub struct ProgressBar(Option<(Sender<()>, JoinHandle<()>)>);

impl ProgressBar {
    pub fn start() -> Self {
        if !io::stderr().is_terminal()
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb")
        {
            return Self(None);
        }
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut drawn = false;
            while receiver.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                if let (Some(task), Ok(_no_prompt)) = (progress::current(), PROMPT.try_lock()) {
                    let bar = "=".repeat((task.fraction() * BAR_WIDTH as f64) as usize);
                    let _ = write!(
                        io::stderr(),
                        "{CLEAR_LINE}{} [{bar:<BAR_WIDTH$}] {:.0}%",
                        task.label,
                        task.fraction() * 100.0
                    );
                    drawn = true;
                }
            }
            if drawn {
                let _ = write!(io::stderr(), "{CLEAR_LINE}");
            }
        });
        Self(thread.ok().map(|thread| (sender, thread)))
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
