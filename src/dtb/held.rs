//! A DTB that is to be changed where it lies: alone in its file, or at a program's end.

use std::path::Path;

use super::format::{Header, HEADER_SIZE, MAX_IN_MEMORY};
use super::read::read;
use super::trailing::offset_at_end;
use super::write::{write, WriteOptions};
use crate::diagnostic::Result;
use crate::payload::Payload;
use crate::tree::Tree;

pub struct HeldTree {
    pub tree: Tree,
    size: u32,
    before: Payload,
    after: Payload,
}

impl HeldTree {
    pub fn read(file: &Payload, path: &Path) -> Result<Self> {
        let start = offset_at_end(file)?.unwrap_or(0);
        let header = Header::parse(&file.read(start, HEADER_SIZE)?);
        let size = header.map_or(HEADER_SIZE as u32, |header| header.total_size);
        let length = u64::from(size).clamp(HEADER_SIZE as u64, MAX_IN_MEMORY);
        let tree = read(&file.read(start, length as usize)?, path)?;
        Ok(Self {
            tree,
            size,
            before: file.slice(0, start),
            after: file.slice(start + length, u64::MAX),
        })
    }

    /// The whole file. The DTB keeps its size if its free space is enough, and grows if not.
    pub fn to_payload(&self) -> Result<Payload> {
        let mut file = self.before.clone();
        file.append(write(
            &self.tree,
            &WriteOptions { minimum_size: self.size, ..WriteOptions::default() },
        )?);
        file.append(self.after.clone());
        Ok(file)
    }
}
