//! Findings in each output format.
//!
//! Each file takes findings whose level the policy has set, and gives a string or a JSON value;
//! none prints. `text` is for people: it draws the source line, and shows once what many boards
//! share. `json` follows `schemas/output.schema.json`, and `sarif` and `junit` are for CI services.
//! Findings quote the input, so `text` and `junit` pass their words through `printable`.

pub mod json;
pub mod junit;
mod kinds;
pub mod sarif;
pub mod text;
