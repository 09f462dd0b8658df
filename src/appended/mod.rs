//! The fallback for loaders that know no device tree: a kernel that carries its DTB.
//!
//! An ARM zImage and a MIPS kernel look for a DTB at their own end (`arm`, `mips`). Other kernels
//! never do, so there the file begins with a few instructions that hand one over (`stub`). `write`
//! picks the way and joins the parts, and `wrap` puts a legacy header in front where one is wanted.
//! `read` finds the parts in a file again, and `plan` lowers them for the rules about booting.

mod arm;
mod damaged;
mod format;
mod mips;
pub mod plan;
mod read;
mod request;
mod stub;
mod wrap;
mod write;

pub use damaged::refuse_lookalike;
pub use read::{find, Carrier, Fallback};
pub use request::{Additions, Options, Wrapper};
pub use stub::stub_arch;
pub use write::{Appender, Written};
