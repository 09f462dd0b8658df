//! A file per operation, each a short pipeline.

pub mod append;
pub mod check;
pub mod compile;
pub mod decompile;
pub mod fallback;
pub mod overlay;
pub mod pack;
pub mod timestamp;
