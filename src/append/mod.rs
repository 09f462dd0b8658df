//! The fallback for loaders that know no device tree.

pub mod arm;
pub mod board;
mod kernel_file;
pub mod mips;
mod parts;
pub mod stub;

pub use board::Board;
pub use kernel_file::{same_family, Flat, KernelFile};
pub use parts::{Method, Parts};

use crate::diagnostic::{Error, Rule};
use crate::payload::Payload;

pub static NO_PLACE: Rule = Rule::fatal(
    "no-place-for-dtb",
    "This kernel cannot take this DTB: it is of a kind that never looks for an appended one, or the DTB is larger than the room that it keeps. The message says which file of the kernel's build to use instead.",
);

pub static RULES: &[&Rule] = &[&NO_PLACE];

/// An initramfs that goes inside the one file, and the address at which that file is loaded.
#[derive(Clone, Copy)]
pub struct Inside<'a> {
    pub initramfs: &'a Payload,
    pub load: u64,
}

/// No loader of these formats takes a larger file.
const MAX_FILE: u64 = 1 << 31;

/// Fills `file` with zeros up to `offset`, and adds `part` there.
fn put(file: &mut Payload, offset: u64, part: impl Into<Payload>) {
    file.append(Payload::zeros(offset - file.len()));
    file.append(part);
}

fn unknown_memory_size(kernel: &Flat, what: &str) -> Error {
    Error::usage(format!(
        "{what} must lie beyond the kernel's bss, and {} does not say where that ends; give --kernel-memory with the distance from _text to _end in System.map",
        kernel.path.display()
    ))
}
