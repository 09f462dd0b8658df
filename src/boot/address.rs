//! Facts about addresses that all loaders share.

use std::ops::Range;

use super::Part;
use crate::content::Arch;

/// The bits of an address that a fixed window keeps.
pub const WINDOW: u64 = 0x1fff_ffff;

pub fn overlap(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}

/// On these processors `load` is a fixed window onto the first 512 MiB.
pub fn physical(arch: Option<Arch>, address: u64) -> u64 {
    let has_window = matches!(arch, Some(Arch::Mips | Arch::Mips64 | Arch::Sh | Arch::Nios2));
    if has_window && address & 0x8000_0000 != 0 {
        return address & WINDOW;
    }
    address
}

/// A kernel must lie at a multiple of the first number, plus the second.
pub fn kernel_alignment(part: &Part) -> (u64, u64) {
    let Some(kernel) = part.content.kernel().filter(|kernel| kernel.is_image()) else {
        use Arch::{Arm, Arm64, Mips, Mips64, Powerpc};
        let has_whole_words =
            matches!(part.labels.arch, Some(Arm | Arm64 | Mips | Mips64 | Powerpc));
        return (if has_whole_words { 4 } else { 1 }, 0);
    };
    (kernel.huge_page(), kernel.text_offset.unwrap_or(0) % kernel.huge_page())
}
