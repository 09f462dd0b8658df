//! The user's files: reading them, finding them, and pointing back into them.

mod file;
mod map;
mod search;

pub use file::File;
pub use map::{Inclusion, LineMarker, SourceMap, Spot};
pub use search::{Cache, Directive, Finder};
