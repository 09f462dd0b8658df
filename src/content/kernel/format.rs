//! The kinds of kernel file, and what their headers tell.

use crate::content::{Arch, Processor};

/// What an Image is aligned to, on arm64 and 64-bit RISC-V.
pub const HUGE_PAGE: u64 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    ZImage,
    Arm64Image,
    RiscvImage,
    BzImage,
    Elf,
    EfiZboot,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["ARM zImage", "arm64 Image", "RISC-V Image", "x86 bzImage", "ELF file", "EFI zboot image"]
            [self as usize]
    }

    /// Whether it is linked for no fixed address.
    pub fn runs_anywhere(self) -> bool {
        matches!(self, Self::ZImage | Self::Arm64Image | Self::RiscvImage)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub format: Format,
    pub arch: Option<Arch>,
    /// How far past an aligned base an Image must lie.
    pub text_offset: Option<u64>,
    /// What it takes in RAM from its load address, bss included.
    pub memory_size: Option<u64>,
    /// A zImage's own length, which is where it looks for a DTB.
    pub file_size: Option<u64>,
    /// Where an Image's last EFI section ends in the file.
    pub efi_size: Option<u64>,
    pub big_endian: bool,
    /// An arm64 Image need not lie at the start of RAM.
    pub runs_anywhere: bool,
}

impl Kernel {
    /// Whether it has the header that arm64 and RISC-V share.
    pub fn is_image(&self) -> bool {
        matches!(self.format, Format::Arm64Image | Format::RiscvImage)
    }

    /// A RISC-V Image shows its width by its text offset, which is the size of a huge page.
    pub fn processor(&self) -> Option<Processor> {
        let bits = match (self.format, self.text_offset) {
            (Format::RiscvImage, Some(0x40_0000)) => Some(32),
            (Format::RiscvImage, Some(0x20_0000)) => Some(64),
            _ => None,
        };
        Some(Processor { arch: self.arch?, bits })
    }

    pub fn is_riscv32(&self) -> bool {
        self.processor() == Some(Processor { arch: Arch::Riscv, bits: Some(32) })
    }

    /// The boundary that an Image must lie on. Huge pages are twice the size in 32 bits.
    pub fn huge_page(&self) -> u64 {
        if self.is_riscv32() {
            2 * HUGE_PAGE
        } else {
            HUGE_PAGE
        }
    }

    pub(super) fn new(format: Format, arch: Option<Arch>) -> Self {
        Self {
            format,
            arch,
            text_offset: None,
            memory_size: None,
            file_size: None,
            efi_size: None,
            big_endian: false,
            runs_anywhere: false,
        }
    }
}
