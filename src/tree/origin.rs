//! Where a node or a property came from.

use std::fmt::Debug;
use std::path::PathBuf;

use crate::diagnostic::Location;

/// A cheap token that the tree turns into a `Location` when a finding needs one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// Which of the tree's sources; more than one only after an overlay.
    pub source: u32,
    /// Means something to that source alone. 0 is the file as a whole.
    pub offset: u32,
}

impl Origin {
    pub fn at(offset: u32) -> Self {
        Self { source: 0, offset }
    }
}

/// A source's map from offsets to the user's lines.
pub trait Locate: Debug + Send + Sync {
    fn locate(&self, offset: u32) -> Location;
}

/// A blob, or a tree made in memory, has no lines.
impl Locate for PathBuf {
    fn locate(&self, _offset: u32) -> Location {
        Location::file(self)
    }
}
