//! A file per operation, each a short pipeline.

pub mod append;
pub mod assemble;
pub mod build;
pub mod check;
pub mod compile;
pub mod decompile;
pub mod diff;
pub mod extract;
pub mod fallback;
pub mod inspect;
pub mod open;
pub mod overlay;
pub mod pack;
pub mod sign;
pub mod source;
pub mod timestamp;
pub mod verify;
