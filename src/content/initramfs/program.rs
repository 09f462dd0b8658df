//! What the first bytes of an executable file ask of Linux.

use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::Endianness;

use crate::content::{kernel, Processor};

/// Linux reads no more of a `#!` line.
const LONGEST_LINE: usize = 256;

/// What a file's head does not show is left out, and so counts as sound.
#[derive(Default)]
pub(super) struct Program {
    /// From a `#!` line, or an ELF file's `PT_INTERP`.
    pub interpreter: Option<Box<[u8]>>,
    pub processor: Option<Processor>,
    /// Its `#!` line ends in a carriage return.
    pub has_cr: bool,
}

impl Program {
    pub fn read(head: &[u8]) -> Self {
        if let Some(rest) = head.strip_prefix(b"#!") {
            return Self::of_script(&rest[..rest.len().min(LONGEST_LINE)]);
        }
        Self::of_elf::<FileHeader64<Endianness>>(head)
            .or_else(|| Self::of_elf::<FileHeader32<Endianness>>(head))
            .unwrap_or_default()
    }

    fn of_script(text: &[u8]) -> Self {
        let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let name = line.split(|byte| b" \t\0".contains(byte)).find(|word| !word.is_empty());
        Self { interpreter: name.map(Box::from), processor: None, has_cr: line.ends_with(b"\r") }
    }

    fn of_elf<H: FileHeader<Endian = Endianness>>(head: &[u8]) -> Option<Self> {
        let header = H::parse(head).ok()?;
        let endian = header.endian().ok()?;
        let segments = header.program_headers(endian, head).unwrap_or_default();
        let name = segments.iter().find_map(|segment| segment.interpreter(endian, head).ok()?);
        let bits = Some(if header.is_class_64() { 64 } else { 32 });
        let arch = kernel::elf_arch(header.e_machine(endian), header.is_class_64());
        let processor = arch.map(|arch| Processor { arch, bits });
        Some(Self { interpreter: name.map(Box::from), processor, has_cr: false })
    }
}
