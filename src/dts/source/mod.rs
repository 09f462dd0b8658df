//! The user's files: reading them, finding them, and pointing back into them.
//!
//! A `File` holds one file's text, and works out its scan and its line starts on first use.
//! `search` looks for what a directive names, notes it as a dependency, and caches files for the
//! next board; `project` knows the include folders of Linux and the bootloaders. `map` records where
//! each stretch of the parser's text was copied from, and so leads from an offset back to the
//! user's line.

mod file;
mod map;
pub mod project;
mod search;

pub use file::File;
pub use map::{Inclusion, LineMarker, SourceMap};
pub use search::{Cache, Directive, Finder};
