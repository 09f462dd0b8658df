//! Turns a stream of unknown length into a payload, by way of a nameless temporary file.

use std::env::temp_dir;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::{Input, Payload, Piece};
use crate::diagnostic::{Error, IoContext, Result, Rule};

/// No format that mkfit writes can hold more.
const MAX_LENGTH: u64 = 4 << 30;
const BUFFERED: usize = 1 << 20;

/// All spools share one file while any is in use, so a thousand DTBs cost one descriptor.
static SHARED: Mutex<(Weak<File>, u64)> = Mutex::new((Weak::new(), 0));

pub struct Spool {
    subject: PathBuf,
    buffer: Vec<u8>,
    written: Payload,
}

impl Spool {
    /// `subject` is the file to name if the stream is too long.
    pub fn new(subject: &Path) -> Self {
        Self { subject: subject.into(), buffer: Vec::new(), written: Payload::default() }
    }

    /// Takes bytes out of memory.
    pub fn of(bytes: &[u8], subject: &Path) -> Result<Payload> {
        let mut spool = Self::new(subject);
        spool.push(bytes)?;
        spool.finish()
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFERED {
            self.drain()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Payload> {
        self.drain()?;
        Ok(self.written)
    }

    fn drain(&mut self) -> Result<()> {
        let length = self.buffer.len() as u64;
        if self.written.len() + length > MAX_LENGTH {
            let message = format!(
                "{} gives more than 4 GiB, which no image can hold",
                self.subject.display()
            );
            return Err(Error::new(Rule::Limit, &self.subject, message));
        }
        if length > 0 {
            let (file, offset) = reserve(length).writing(&temp_dir())?;
            file.write_all_at(&self.buffer, offset).writing(&temp_dir())?;
            self.written.append(Piece::Range { input: Input::spooled(file), offset, length });
            self.buffer.clear();
        }
        Ok(())
    }
}

fn reserve(length: u64) -> io::Result<(Arc<File>, u64)> {
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    let (file, offset) = match shared.0.upgrade() {
        Some(file) => (file, shared.1),
        None => (Arc::new(tempfile::tempfile()?), 0),
    };
    *shared = (Arc::downgrade(&file), offset + length);
    Ok((file, offset))
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
