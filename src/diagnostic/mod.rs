//! Findings: what is wrong, where, and under which rule.
//!
//! A check makes a `Finding` under a `Rule` from the one table, and says whether the fault is
//! certain. It adds that to the run's `Report`, where the user's `Policy` alone decides whether it
//! is dropped, a warning or an error. What work cannot go on past is returned as an `Error`
//! instead. Nothing here or below the front ends names a flag: a finding carries `Advice`, which each
//! front end puts into its own words. `render` turns findings into text, JSON, SARIF or JUnit.

mod advice;
mod allowances;
mod baseline;
mod encoding;
mod error;
mod finding;
mod location;
mod policy;
pub mod progress;
pub mod render;
mod report;
mod rule;
mod text;

pub use advice::Advice;
pub use allowances::Allowances;
pub use baseline::Baseline;
pub use encoding::decode;
pub use error::{Error, IoContext, Result};
pub use finding::{Finding, Severity};
pub use location::{Location, Position};
pub use policy::{Level, Policy};
pub use report::{Note, Report, Unchecked};
pub use rule::{Rule, Standing, Topic};
pub use text::{counted, did_you_mean, listed, nearest, printable, size};
