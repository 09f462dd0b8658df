//! Describes a built file. The fields are those of `inspect --format json`.
//!
//! `fit` lowers a FIT as the rules do, and gives a `Description` of its images and configurations,
//! with a memory map or U-Boot's choice for a board where one is asked for. `cli` turns that into
//! tables. `fallback` is for a uImage or a kernel that carries its DTB, which have so little to
//! show that it gives the text too. `wiring` lists who holds each pin and GPIO of a board. None
//! checks a hash.

pub mod fallback;
pub mod fit;
pub mod unknown;
pub mod walk;
pub mod wiring;
