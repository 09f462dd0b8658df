//! Findings: what is wrong, where, and under which rule's name.

mod baseline;
mod error;
mod finding;
mod location;
pub mod progress;
pub mod render;
mod report;
pub mod rule;
mod text;

pub use baseline::Baseline;
pub use error::{Error, IoContext, Result};
pub use finding::Finding;
pub use location::{Location, Position};
pub use report::{Policy, Report};
pub use rule::{Rule, Severity};
pub use text::{counted, did_you_mean, listed, nearest, printable, size, utc};
