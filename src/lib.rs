//! Compiles device trees, and builds, signs and checks U-Boot FIT images.

#![allow(dead_code, unused_imports)]
#![warn(missing_docs)]

mod append;
mod boot;
mod check;
mod cli;
mod diagnostic;
mod dtb;
mod dts;
mod fit;
mod ops;
mod payload;
mod sign;
mod tree;
mod uimage;

pub use diagnostic::{Error, Finding, Severity};

/// The `mkfit` binary's way in. It is no part of the library's promise.
#[doc(hidden)]
pub use cli::main as run_command_line;
