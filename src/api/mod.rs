//! The library's public face. All that is here is promised for every later release.

mod operations;
mod reading;

pub use operations::{Build, Outcome, Verify};
pub use reading::{Configuration, Fit, Image};
