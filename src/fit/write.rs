//! Writes a laid-out image: first the payloads, then the small structure around them.

use super::hashes::{self, Digests};
use super::Arrangement;
use crate::diagnostic::Result;
use crate::payload::Output;
use crate::tree::Tree;

impl Arrangement {
    /// Copies the payloads, if there is an output, and puts their hashes into the tree.
    pub fn copy_and_hash(&mut self, tree: &mut Tree, output: Option<&Output>) -> Result<Digests> {
        let digests = hashes::run(std::mem::take(&mut self.transfers), output)?;
        hashes::fill(tree, &digests);
        Ok(digests)
    }

    pub fn write_structure(&self, tree: &Tree, output: &Output) -> Result<()> {
        self.encoder
            .encode(tree, &self.options)?
            .runs()
            .try_for_each(|(offset, bytes)| output.write_at(offset, bytes))
    }
}
