//! Which processor runs which code.

use std::fmt;

use super::Arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    pub arch: Arch,
    /// Where it is known. RISC-V has one name for both widths.
    pub bits: Option<u32>,
}

impl Processor {
    pub fn new(arch: Arch) -> Self {
        Self { arch, bits: None }
    }

    /// A 64-bit processor also runs the code of its 32-bit sibling.
    pub fn runs(self, code: Self) -> bool {
        let is_too_wide = (self.bits, code.bits) == (Some(32), Some(64));
        let is_sibling = (self.arch, code.arch) == (Arch::Arm64, Arch::Arm);
        is_sibling || self.arch.family() == code.arch.family() && !is_too_wide
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.arch, self.bits) {
            (Arch::Riscv, Some(bits)) => write!(f, "riscv{bits}"),
            (arch, _) => f.write_str(arch.name()),
        }
    }
}
