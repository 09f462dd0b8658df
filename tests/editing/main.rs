//! Asking about what exists, and changing it.

#[path = "../support/mod.rs"]
mod support;

mod dtbs;
mod fits;
mod get;
