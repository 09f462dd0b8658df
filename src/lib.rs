//! Compiles device trees, and builds, signs and checks U-Boot FIT images.
//!
//! [`Build`] and [`Verify`] do what the commands of those names do. They never print or exit:
//! what they find comes back as [`Finding`]s, in an [`Outcome`] or an [`Error`]. [`Fit`] lists what a
//! built image holds, and streams its payloads.

#![warn(missing_docs)]
// A test build also sees the crates that only `tests/` uses; `tests/dependencies.rs` checks those.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod api;
mod appended;
mod bindings;
mod boot;
mod check;
mod cli;
mod content;
mod diagnostic;
mod dtb;
mod dts;
mod fit;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod ops;
mod payload;
mod sign;
mod tree;
mod uimage;

pub use api::{Build, Configuration, Fit, Image, Outcome, Verify};
pub use diagnostic::{Error, Finding, Severity};

/// The `mkfit` binary's way in. It is no part of the library's promise.
#[doc(hidden)]
pub use cli::main as run_command_line;
