//! `append`, `build --appended` and legacy images.

mod appended;
mod boots;
mod from_source;
mod legacy;
mod made_up;
#[path = "../support/mod.rs"]
mod support;
