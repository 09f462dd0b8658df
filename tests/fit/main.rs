//! Building FITs, reading them back, and the rules that say whether they boot.

#[path = "../support/mod.rs"]
mod support;

mod alignment;
mod barebox;
mod baseline;
mod build;
mod contents;
mod false_alarms;
mod loaders;
mod peers;
mod properties;
mod reading;
mod reports;
mod rules;
mod sharing;
mod spl;
mod unpacking;
mod verity;
