//! Clashes between nodes that are each sound, so that neither dtc nor a binding sees them.
//!
//! `devices` works out once which nodes Linux will use. Each other file is one topic: it reads the
//! tree as Linux's drivers do, and reports through `reporter`, which points at both lines of a
//! clash. `pins` and `gpios` first list who holds what, and `inspect` shows the same lists.
//!
//! Boards share lines and registers on purpose in many ways, so each rule leaves out what Linux
//! allows. `docs/wiring.md` lists those cases, and says how to measure a change on Linux's boards.

mod buses;
mod console;
mod devices;
pub mod gpios;
mod overlap;
mod partitions;
pub mod pins;
mod providers;
mod registers;
mod reporter;
mod reserved;
mod run;

pub use devices::{Devices, Site};
pub use run::run;
