//! Whether a legacy image, or a kernel with an appended DTB, will boot.

mod appended;
mod initramfs;
mod legacy;

pub use appended::{check_carrier, check_option, check_self_sufficient, Support, LEFT_OUT};
pub use initramfs::{check_archive, check_init};
pub use legacy::check_uimage;

use crate::diagnostic::Rule;

pub static UNALIGNED_NOLOAD: Rule = Rule::warning(
    "unaligned-noload",
    "`pack` had no address for a RISC-V kernel, so it made it a kernel_noload. Not every U-Boot moves such a kernel to the 2 MiB boundary that it needs, and off that boundary Linux stops before it prints. Give --load.",
);

pub static RULES: &[&Rule] = &[
    &UNALIGNED_NOLOAD,
    &initramfs::UNREADABLE,
    &initramfs::NO_INIT,
    &appended::SUPPORT_OFF,
    &appended::MISPLACED,
    &appended::NO_MEMORY,
    &appended::NO_CONSOLE,
    &appended::ADDRESS,
    &appended::INITRAMFS_OVERWRITTEN,
    &LEFT_OUT,
    &legacy::MISLABELLED,
];
