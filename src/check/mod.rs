//! The rules.
//!
//! `boot` judges whether a file will boot, and sees only its `BootFile`, so its rules hold for every
//! container and command. `fit` and `legacy` judge their own format's form, then lower the file and
//! hand it on to `boot`. `tree` is dtc's checks of a board's description, and `wiring` looks for
//! clashes between its devices. Each rule's id is in `diagnostic/rule.rs`. In `boot` and `fit`, its
//! function has a row in the folder's table.

pub mod boot;
mod features;
mod findings;
pub mod fit;
pub mod legacy;
pub mod tree;
pub mod wiring;
