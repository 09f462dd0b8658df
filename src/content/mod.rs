//! What a payload is, read once for everyone.
//!
//! An `Examiner` takes stored bytes and their labels, unpacks them as far as it is allowed to, and
//! gives a `Content`: a kernel's header (`kernel`), the few facts of a DTB that rules need (`board`),
//! what Linux would find in a ramdisk (`initramfs`), or what a script asks for (`script`). It knows
//! no container and reports nothing.
//! `KernelFile` and `BoardDtb` are the same two things as inputs, for the commands that change them.
//! `Firmware` is the segments of a program for SPL.

mod board;
mod board_dtb;
mod certificate;
mod cpus;
mod examine;
pub mod filesystem;
mod firmware;
pub mod initramfs;
pub mod kernel;
mod kind;
mod names;
mod processor;
mod script;

pub use board::{chosen, joined_banks, memory_nodes, Board};
pub use board_dtb::{unpack_dtb, Bank, BoardDtb};
pub use cpus::processor;
pub use examine::{read_tree, Content, Examiner, Unpack};
pub use firmware::{Firmware, Segment};
pub use kind::{Kind, LEGACY_MAGIC};
pub use names::{Arch, ImageType, Os};
pub use processor::Processor;
