//! Whether a legacy image, or a kernel with an appended DTB, will boot.

mod appended;
mod initramfs;
mod legacy;

pub use appended::{check_carrier, check_option, Support, LEFT_OUT};
pub use initramfs::check_init;
pub use legacy::check_uimage;

use crate::diagnostic::Rule;

pub static RULES: &[&Rule] = &[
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
