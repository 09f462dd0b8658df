//! A kernel that carries its DTB, for a loader that passes none.

use std::ops::Range;

use crate::content::kernel::Config;

/// How the kernel comes by its DTB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// It follows an ARM zImage.
    ZImage,
    /// It follows a flat MIPS kernel, or the loaded part of a `vmlinuz`.
    Raw,
    /// It fills a MIPS kernel's `.appended_dtb` section.
    Section,
    Stub,
}

impl Method {
    pub fn name(self) -> &'static str {
        ["zimage", "raw", "elf-section", "stub"][self as usize]
    }

    /// The kernel option without which the DTB is not seen.
    pub fn option(self) -> Option<&'static str> {
        match self {
            Self::ZImage => Some("CONFIG_ARM_APPENDED_DTB"),
            Self::Raw => Some("CONFIG_MIPS_RAW_APPENDED_DTB"),
            Self::Section => Some("CONFIG_MIPS_ELF_APPENDED_DTB"),
            Self::Stub => None,
        }
    }

    /// Also the option without which a ramdisk that the loader passes is not seen.
    pub fn options(self, has_loaders_ramdisk: bool) -> Vec<&'static str> {
        let needs_atags = self == Self::ZImage && has_loaders_ramdisk;
        self.option()
            .into_iter()
            .chain(needs_atags.then_some("CONFIG_ARM_ATAG_DTB_COMPAT"))
            .collect()
    }
}

/// Offsets count from the start of what the loader loads.
#[derive(Clone)]
pub struct Appended {
    pub method: Method,
    /// Where the kernel itself ends.
    pub kernel_end: u64,
    pub dtb: Range<u64>,
    pub has_second_dtb: bool,
    pub initramfs_offset: Option<u64>,
    /// The loader passes a DTB as well, and the plan's parts are the loader's.
    pub has_rival: bool,
    /// Where the stub moves the kernel, if it does.
    pub linked_at: Option<u64>,
    /// The kernel's options, if it shows them.
    pub config: Option<Config>,
}
