//! Building FITs, reading them back, and the rules that say whether they boot.

#[path = "../support/mod.rs"]
mod support;

mod build;
mod peers;
mod properties;
mod reading;
mod reports;
mod rules;
