//! What loading leaves for validation to use.

use std::path::{Path, PathBuf};

use super::library::{Binding, Library};
use super::vocabulary::Vocabulary;

/// A set of bindings, which any number of threads may use at once.
#[derive(Debug)]
pub struct Bindings {
    pub(super) library: Library,
    pub(super) files: Vec<PathBuf>,
    pub(super) properties: Vocabulary,
    pub(super) compatibles: Vocabulary,
}

impl Bindings {
    pub(super) fn new(library: Library, files: Vec<PathBuf>) -> Self {
        Self { library, files, properties: Default::default(), compatibles: Default::default() }
    }

    /// Every file that they were read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Whether some binding mentions this compatible string.
    pub fn documents(&self, compatible: &str) -> bool {
        self.library.documents(compatible)
    }

    pub(super) fn file_of(&self, binding: &Binding) -> Option<&Path> {
        binding.file.map(|file| self.files[file as usize].as_path())
    }
}
