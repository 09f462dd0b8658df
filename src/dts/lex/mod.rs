//! What the preprocessor can know of a file by itself, before any macro has a value.
//!
//! `scan` lists a file's directives and the names that could be macros, `define` reads each
//! `#define`, and `token` cuts text into C's tokens. None of it depends on who includes the file,
//! so a header that a thousand boards share is scanned once.

pub mod define;
pub mod scan;
pub mod token;
