//! What a comparison finds.

use crate::tree::compare::{compare, Change};
use crate::tree::Tree;

/// A file of an initramfs. The side that lacks it is none.
pub struct FileChange {
    pub image: String,
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The versions of a kernel whose bytes differ, where they show.
pub struct KernelChange {
    pub image: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Differences {
    /// Each change, with the image whose device tree it is in, if any.
    pub changes: Vec<(Option<String>, Change)>,
    /// These two only tell more about a payload that is among the changes.
    pub files: Vec<FileChange>,
    pub kernels: Vec<KernelChange>,
    /// What differs without changing the meaning.
    pub notes: Vec<String>,
}

impl Differences {
    pub(super) fn of_trees(image: Option<&str>, before: &Tree, after: &Tree) -> Self {
        let in_image = |change| (image.map(String::from), change);
        Self {
            changes: compare(before, after).into_iter().map(in_image).collect(),
            ..Self::default()
        }
    }

    pub(super) fn noting(note: String) -> Self {
        Self { notes: vec![note], ..Self::default() }
    }

    pub(super) fn note_if(&mut self, differs: bool, note: &str) {
        if differs {
            self.notes.push(note.into());
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.files.extend(other.files);
        self.kernels.extend(other.kernels);
        self.notes.extend(other.notes);
    }
}
