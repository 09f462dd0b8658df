//! Faults, hostile files and limits: mkfit never crashes, hangs or leaves half a file.

#[path = "../support/mod.rs"]
mod support;

mod faults;
mod limits;
mod lookalikes;
mod lost_work;
mod text;
