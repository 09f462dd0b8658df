//! What a kernel's file says about itself.
//!
//! `identify` knows each `Format` by its first bytes. A zImage also tells how much it unpacks to, an
//! ELF file where its segments go, and a kernel with `CONFIG_IKCONFIG` its options. `search`
//! finds those, and the `version`. `KernelFile` takes a kernel as its build left it, and `Flat` is
//! the bytes that run.

mod config;
mod elf;
mod elf_tables;
mod file;
mod format;
mod header;
mod mips;
mod search;
mod version;
mod zimage;

pub use config::{embedded_config, Config};
pub use elf::{elf_arch, Elf};
pub use elf_tables::Section;
pub use file::{Flat, KernelFile};
pub use format::{Format, Kernel, HUGE_PAGE};
pub use header::{bzimage_layout, identify, zboot_contents, HEAD};
pub use mips::{MipsOpening, MIPS_HEAD};
pub use version::version;
pub use zimage::{zimage_footprint, Footprint};
