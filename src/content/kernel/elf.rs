//! An ELF kernel: its segments and sections, and the flat form that loaders start.

use std::path::Path;
use std::sync::Arc;

use object::elf::{self, FileHeader32};
use object::{pod, Endianness};

use super::elf_tables::{self, splice, Section, Segment, Tables};
use super::format::{Format, Kernel};
use crate::content::Arch;
use crate::diagnostic::{size, Error, Result, Rule};
use crate::payload::Payload;

const MAX_FLAT: u64 = 2 << 30;
const MAX_SEGMENTS: usize = 256;

pub(super) fn identify(head: &[u8]) -> Option<Kernel> {
    if !head.starts_with(&elf::ELFMAG) {
        return None;
    }
    // Up to the machine's number, the 64-bit header is the same.
    let Ok((header, _)) = pod::from_bytes::<FileHeader32<Endianness>>(head) else {
        return Some(Kernel::new(Format::Elf, None));
    };
    let big_endian = header.e_ident.data == elf::ELFDATA2MSB;
    let endian = if big_endian { Endianness::Big } else { Endianness::Little };
    let arch = elf_arch(header.e_machine.get(endian), header.e_ident.class == elf::ELFCLASS64);
    Some(Kernel { big_endian, ..Kernel::new(Format::Elf, arch) })
}

pub fn elf_arch(machine: u16, is_64_bit: bool) -> Option<Arch> {
    Some(match machine {
        elf::EM_SPARC | elf::EM_SPARC32PLUS => Arch::Sparc,
        elf::EM_386 => Arch::X86,
        elf::EM_68K => Arch::M68k,
        elf::EM_MIPS if is_64_bit => Arch::Mips64,
        elf::EM_MIPS => Arch::Mips,
        elf::EM_PPC | elf::EM_PPC64 => Arch::Powerpc,
        elf::EM_S390 => Arch::S390,
        elf::EM_ARM => Arch::Arm,
        elf::EM_SH => Arch::Sh,
        elf::EM_SPARCV9 => Arch::Sparc64,
        elf::EM_X86_64 => Arch::X86_64,
        elf::EM_OPENRISC => Arch::Or1k,
        elf::EM_ARC_COMPACT | elf::EM_ARC_COMPACT2 => Arch::Arc,
        elf::EM_XTENSA => Arch::Xtensa,
        elf::EM_ALTERA_NIOS2 => Arch::Nios2,
        elf::EM_AARCH64 => Arch::Arm64,
        elf::EM_MICROBLAZE => Arch::Microblaze,
        elf::EM_RISCV => Arch::Riscv,
        _ => return None,
    })
}

#[derive(Clone, Debug)]
pub struct Elf {
    file: Payload,
    tables: Arc<dyn Tables>,
    /// Those that are loaded, by address; at least one.
    segments: Vec<Segment>,
}

fn malformed(path: &Path, cause: &str) -> Error {
    Error::new(Rule::Malformed, path, format!("the ELF file {} {cause}", path.display()))
}

impl Elf {
    /// A file whose segments lie close enough together to be flattened.
    pub fn read(file: &Payload, path: &Path) -> Result<Self> {
        let elf = Self::read_scattered(file, path)?;
        if elf.memory_size() > MAX_FLAT {
            return Err(malformed(path, &format!("spreads over more than {}", size(MAX_FLAT))));
        }
        Ok(elf)
    }

    /// Firmware has segments for SRAM, far from the others.
    pub fn read_scattered(file: &Payload, path: &Path) -> Result<Self> {
        let damaged = || malformed(path, "is truncated or damaged");
        let tables = elf_tables::read(file)?.ok_or_else(damaged)?;
        let mut segments = tables.segments();
        if !segments.iter().all(|segment| fits(segment, file)) {
            return Err(damaged());
        }
        segments.retain(|segment| segment.memory_size > 0);
        segments.sort_by_key(|segment| segment.address);
        let overlap = |pair: &[Segment]| pair[0].address + pair[0].file_size > pair[1].address;
        if segments.iter().all(|segment| segment.file_size == 0) {
            Err(malformed(path, "has nothing to load"))
        } else if segments.len() > MAX_SEGMENTS {
            Err(malformed(path, "has more segments than any kernel"))
        } else if segments.windows(2).any(overlap) {
            Err(malformed(path, "has segments that overlap"))
        } else {
            Ok(Self { file: file.clone(), tables: tables.into(), segments })
        }
    }

    /// The physical address and the bytes of each segment that has any, lowest first.
    pub fn contents(&self) -> impl Iterator<Item = (u64, Payload)> + '_ {
        let filled = self.segments.iter().filter(|segment| segment.file_size > 0);
        filled.map(|segment| (segment.address, self.file.slice(segment.offset, segment.file_size)))
    }

    pub fn is_position_independent(&self) -> bool {
        self.tables.is_position_independent()
    }

    /// The lowest address that it is linked to load at.
    pub fn address(&self) -> u64 {
        self.segments[0].address
    }

    /// Where to load it, unless the file holds only virtual addresses.
    pub fn load_address(&self, arch: Arch) -> Option<u64> {
        let Segment { address, virtual_address, .. } = self.segments[0];
        match arch {
            // Loaders take the kernel's segment by its 32-bit name.
            Arch::Mips | Arch::Mips64 if address >> 31 == u64::MAX >> 31 => {
                Some(address & 0xffff_ffff)
            }
            Arch::Arm => (address != virtual_address).then_some(address),
            Arch::Arm64 | Arch::Riscv => {
                Some(address).filter(|address| (1..1 << 48).contains(address))
            }
            Arch::Powerpc if address == virtual_address && address >> 60 == 0xc => {
                Some(address << 4 >> 4)
            }
            _ => Some(address),
        }
    }

    /// From `address` to the end of the bss.
    pub fn memory_size(&self) -> u64 {
        let ends = self.segments.iter().map(|segment| segment.address + segment.memory_size);
        ends.max().unwrap_or_default() - self.address()
    }

    /// How far into the flat form a virtual address lies.
    pub fn flat_offset(&self, virtual_address: u64) -> Option<u64> {
        self.segments.iter().find_map(|segment| {
            let inside = virtual_address.checked_sub(segment.virtual_address)?;
            (inside < segment.memory_size).then(|| segment.address - self.address() + inside)
        })
    }

    /// How far into the flat form the entry lies. Some kernels give it as a physical address.
    pub fn entry_offset(&self) -> Option<u64> {
        let entry = self.tables.entry();
        let physical = entry.checked_sub(self.address()).filter(|&at| at < self.memory_size());
        self.flat_offset(entry).or(physical)
    }

    /// The bytes as they lie in memory, without the bss, as `objcopy -O binary` gives them.
    pub fn flatten(&self) -> Payload {
        let mut flat = Payload::default();
        for (address, bytes) in self.contents() {
            flat.append(Payload::zeros(address - self.address() - flat.len()));
            flat.append(bytes);
        }
        flat
    }

    /// The file, changed so that `bytes` are loaded at a virtual address. Where the segment only
    /// reserves that memory, it grows. `None` if no segment covers the range.
    pub fn with_bytes_at(&self, address: u64, bytes: &Payload) -> Result<Option<Payload>> {
        let found = self.segments.iter().find_map(|segment| {
            let inside = address.checked_sub(segment.virtual_address)?;
            let end = inside.checked_add(bytes.len())?;
            (end <= segment.memory_size && segment.file_size > 0).then_some((segment, inside, end))
        });
        let Some((segment, inside, end)) = found else { return Ok(None) };
        let file = if end > segment.file_size {
            self.tables.grow(&self.file, segment, end)
        } else {
            self.file.clone()
        };
        Ok(Some(splice(&file, segment.offset + inside, bytes.len(), bytes.clone())))
    }

    pub fn section(&self, name: &str) -> Result<Option<Section>> {
        self.tables.section(&self.file, name)
    }
}

/// Whether a segment lies inside the file, and inside the address space.
fn fits(segment: &Segment, file: &Payload) -> bool {
    let in_file =
        segment.file_size == 0 || segment.offset.saturating_add(segment.file_size) <= file.len();
    in_file && segment.address.checked_add(segment.memory_size).is_some()
}
