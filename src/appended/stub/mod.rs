//! For kernels that never look for an appended DTB: a file that starts with a few instructions of
//! ours, which hand it over. The kernel follows; then, beyond its bss, the DTB and the initramfs.
//!
//! `write` places the parts and records that in a `Layout`, from which each architecture's file
//! makes its code. The layout is also stored in the file, so that it can be taken apart again.

mod arm64;
mod layout;
mod powerpc;
mod riscv;
mod write;

pub use layout::{stub_arch, Layout};
pub use write::{build, remove};
