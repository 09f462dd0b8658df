//! A file as a payload.

use std::io;
use std::path::Path;

use super::input::{open_finite, Input};
use super::{Payload, Piece, Spool};
use crate::diagnostic::{IoContext, Result};

impl Payload {
    /// A whole file. What has no size in advance, such as a pipe, is spooled first.
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, metadata) = open_finite(path)?;
        if metadata.is_file() && metadata.len() > 0 {
            return Ok(Piece::Range {
                input: Input::named(path, &metadata),
                offset: 0,
                length: metadata.len(),
            }
            .into());
        }
        let mut spool = Spool::new(path);
        io::copy(&mut file, &mut spool).reading(path)?;
        spool.finish()
    }
}
