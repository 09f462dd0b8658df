//! Findings in each output format.

pub mod json;
pub mod junit;
pub mod sarif;
pub mod text;
