//! A file per operation, each a short pipeline.
//!
//! An operation takes a request as data, adds what it finds to a `Report`, and writes through one
//! `Outputs` once the report has passed. `open` tells built files apart, `inputs` reads loose
//! kernels, DTBs and ramdisks, `source` prepares an `.its`, and `assemble` is the one way in which
//! a FIT is checked, laid out, signed and written.

pub mod append;
pub mod assemble;
mod boards;
pub mod build;
pub mod build_appended;
pub mod check;
pub mod compile;
pub mod decompile;
pub mod diff;
pub mod edit;
pub mod explain;
pub mod extract;
pub mod get;
pub mod inputs;
pub mod inspect;
pub mod keys;
pub mod naming;
pub mod open;
pub mod overlay;
pub mod pack;
pub mod scan;
pub mod sign;
pub mod source;
mod uboot_tree;
pub mod verify;
