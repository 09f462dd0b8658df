//! An ELF kernel: its segments and sections, and the flat form that loaders start.

use std::path::Path;

use super::{field, has, Format, Kernel};
use crate::boot::Arch;
use crate::diagnostic::{rule, size, Error, Result};
use crate::payload::Payload;

const LOAD: u64 = 1;
const NOBITS: u64 = 8;
const MAX_FLAT: u64 = 2 << 30;
const MAX_ENTRY_SIZE: u64 = 256;
const MAX_NAMES: u64 = 4 << 20;
const MAX_SEGMENTS: usize = 256;
/// Growing a segment by a multiple of this keeps the later ones aligned.
const LARGEST_PAGE: u64 = 64 << 10;

/// Where the file's header holds a table's offset and its row size and count, and where a row
/// holds the offset of its bytes; each for the 32-bit and the 64-bit layout.
struct Table {
    offset: [usize; 2],
    shape: [usize; 2],
    row_offset: [usize; 2],
}

const SEGMENTS: Table = Table { offset: [28, 32], shape: [42, 54], row_offset: [4, 8] };
const SECTIONS: Table = Table { offset: [32, 40], shape: [46, 58], row_offset: [16, 24] };
const FILE_SIZE: [usize; 2] = [16, 32];

/// Word size and byte order, which decide where every field lies.
#[derive(Clone, Copy, Debug)]
struct Class {
    wide: bool,
    big_endian: bool,
}

impl Class {
    fn of(head: &[u8]) -> Option<Self> {
        has(head, 0, b"\x7fELF")
            .then(|| Self { wide: has(head, 4, &[2]), big_endian: has(head, 5, &[2]) })
    }

    /// A field of fixed width, given its offset in the 32-bit and the 64-bit layout.
    fn number(self, bytes: &[u8], offsets: [usize; 2], width: usize) -> Option<u64> {
        field(bytes, offsets[usize::from(self.wide)], width, self.big_endian)
    }

    fn word(self, bytes: &[u8], offsets: [usize; 2]) -> Option<u64> {
        self.number(bytes, offsets, if self.wide { 8 } else { 4 })
    }

    fn change_word(self, bytes: &mut [u8], offsets: [usize; 2], change: impl Fn(u64) -> u64) {
        let Some(word) = self.word(bytes, offsets).map(change) else { return };
        let width = if self.wide { 8 } else { 4 };
        let place = &mut bytes[offsets[usize::from(self.wide)]..][..width];
        place.copy_from_slice(&word.to_le_bytes()[..width]);
        if self.big_endian {
            place.reverse();
        }
    }
}

pub(super) fn identify(head: &[u8]) -> Option<Kernel> {
    let class = Class::of(head)?;
    let arch = match class.number(head, [18, 18], 2) {
        Some(2 | 18) => Some(Arch::Sparc),
        Some(3) => Some(Arch::X86),
        Some(4) => Some(Arch::M68k),
        Some(8) if class.wide => Some(Arch::Mips64),
        Some(8) => Some(Arch::Mips),
        Some(20 | 21) => Some(Arch::Powerpc),
        Some(22) => Some(Arch::S390),
        Some(40) => Some(Arch::Arm),
        Some(42) => Some(Arch::Sh),
        Some(43) => Some(Arch::Sparc64),
        Some(62) => Some(Arch::X86_64),
        Some(92) => Some(Arch::Or1k),
        Some(93 | 195) => Some(Arch::Arc),
        Some(94) => Some(Arch::Xtensa),
        Some(113) => Some(Arch::Nios2),
        Some(183) => Some(Arch::Arm64),
        Some(189) => Some(Arch::Microblaze),
        Some(243) => Some(Arch::Riscv),
        _ => None,
    };
    Some(Kernel { big_endian: class.big_endian, ..Kernel::new(Format::Elf, arch) })
}

#[derive(Clone, Copy, Debug)]
struct Segment {
    row: usize,
    offset: u64,
    virtual_address: u64,
    address: u64,
    file_size: u64,
    memory_size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    pub address: u64,
    /// Where its bytes lie in the file; none if it only reserves memory.
    pub offset: Option<u64>,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct Elf {
    file: Payload,
    class: Class,
    head: Vec<u8>,
    /// Those that are loaded, by address; at least one.
    segments: Vec<Segment>,
}

impl Elf {
    pub fn read(file: &Payload, path: &Path) -> Result<Self> {
        let malformed = |cause: &str| {
            Error::new(&rule::MALFORMED, path, format!("the ELF file {} {cause}", path.display()))
        };
        let head = file.read(0, 64)?;
        let class = Class::of(&head).ok_or_else(|| malformed("has no magic"))?;
        let mut elf = Self { file: file.clone(), class, head, segments: Vec::new() };
        let rows = elf.rows(&SEGMENTS)?.ok_or_else(|| malformed("is truncated"))?;
        let loaded =
            rows.iter().enumerate().filter(|(_, row)| class.number(row, [0, 0], 4) == Some(LOAD));
        for (index, row) in loaded {
            let segment =
                elf.segment(index, row).ok_or_else(|| malformed("is truncated or damaged"))?;
            elf.segments.extend(Some(segment).filter(|segment| segment.memory_size > 0));
        }
        elf.segments.sort_by_key(|segment| segment.address);
        if elf.segments.iter().all(|segment| segment.file_size == 0) {
            return Err(malformed("has nothing to load"));
        }
        if elf.segments.len() > MAX_SEGMENTS {
            return Err(malformed("has more segments than any kernel"));
        }
        if elf.memory_size() > MAX_FLAT {
            return Err(malformed(&format!("spreads over more than {}", size(MAX_FLAT))));
        }
        if elf.segments.windows(2).any(|pair| pair[0].address + pair[0].file_size > pair[1].address)
        {
            return Err(malformed("has segments that overlap"));
        }
        Ok(elf)
    }

    fn rows(&self, &Table { offset, shape, .. }: &Table) -> Result<Option<Vec<Vec<u8>>>> {
        let row = self.class.number(&self.head, shape, 2).filter(|&row| row <= MAX_ENTRY_SIZE);
        let count = self.class.number(&self.head, shape.map(|place| place + 2), 2);
        let (Some(offset), Some(row), Some(count)) =
            (self.class.word(&self.head, offset), row, count)
        else {
            return Ok(None);
        };
        let bytes = self.file.read(offset, (row * count) as usize)?;
        let rows = || bytes.chunks(row.max(1) as usize).map(Vec::from).collect();
        Ok((bytes.len() as u64 == row * count).then(rows))
    }

    fn segment(&self, index: usize, row: &[u8]) -> Option<Segment> {
        let word = |offsets| self.class.word(row, offsets);
        let file_size = word(FILE_SIZE)?;
        let segment = Segment {
            row: index,
            offset: word(SEGMENTS.row_offset)?,
            virtual_address: word([8, 16])?,
            address: word([12, 24])?,
            file_size,
            memory_size: word([20, 40])?.max(file_size),
        };
        segment.address.checked_add(segment.memory_size)?;
        (file_size == 0 || segment.offset.checked_add(file_size)? <= self.file.len())
            .then_some(segment)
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
            Arch::Arm => Some(address).filter(|_| address != virtual_address),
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
        let entry = self.class.word(&self.head, [24, 24])?;
        let physical = entry.checked_sub(self.address()).filter(|&at| at < self.memory_size());
        self.flat_offset(entry).or(physical)
    }

    /// The bytes as they lie in memory, without the bss, as `objcopy -O binary` gives them.
    pub fn flatten(&self) -> Payload {
        let mut flat = Payload::default();
        for segment in self.segments.iter().filter(|segment| segment.file_size > 0) {
            flat.append(Payload::zeros(segment.address - self.address() - flat.len()));
            flat.append(self.file.slice(segment.offset, segment.file_size));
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
        let file =
            if end > segment.file_size { self.grow(segment, end)? } else { self.file.clone() };
        Ok(Some(splice(&file, segment.offset + inside, bytes.len(), bytes.clone())))
    }

    fn grow(&self, segment: &Segment, file_size: u64) -> Result<Payload> {
        let gap = (file_size - segment.file_size).next_multiple_of(LARGEST_PAGE);
        let place = segment.offset + segment.file_size;
        let shift = |offset: u64| if offset >= place { offset.saturating_add(gap) } else { offset };
        let (mut file, mut head) = (self.file.clone(), self.head.clone());
        for (table, grown_row) in [(&SEGMENTS, Some(segment.row)), (&SECTIONS, None)] {
            let mut rows = self.rows(table)?.unwrap_or_default();
            rows.iter_mut().for_each(|row| self.class.change_word(row, table.row_offset, shift));
            if let Some(row) = grown_row.and_then(|row| rows.get_mut(row)) {
                self.class.change_word(row, FILE_SIZE, |_| file_size);
            }
            let (offset, rows) = (self.class.word(&head, table.offset).unwrap_or(0), rows.concat());
            file = splice(&file, offset, rows.len() as u64, rows.into());
            self.class.change_word(&mut head, table.offset, shift);
        }
        let head = &head[..head.len().min(if self.class.wide { 64 } else { 52 })];
        Ok(splice(&splice(&file, 0, head.len() as u64, head.into()), place, 0, Payload::zeros(gap)))
    }

    pub fn section(&self, name: &str) -> Result<Option<Section>> {
        let rows = self.rows(&SECTIONS)?.unwrap_or_default();
        let names_row = self.class.number(&self.head, [50, 62], 2);
        let names = match names_row.and_then(|index| self.section_in(rows.get(index as usize)?)) {
            Some(Section { offset: Some(offset), size, .. }) => {
                self.file.read(offset, size.min(MAX_NAMES) as usize)?
            }
            _ => return Ok(None),
        };
        let wanted = [name.as_bytes(), &[0]].concat();
        let is_wanted = |row: &&Vec<u8>| {
            self.class.number(row, [0, 0], 4).is_some_and(|at| has(&names, at as usize, &wanted))
        };
        Ok(rows.iter().find(is_wanted).and_then(|row| self.section_in(row)))
    }

    fn section_in(&self, row: &[u8]) -> Option<Section> {
        let word = |offsets| self.class.word(row, offsets);
        let (offset, size) = (word(SECTIONS.row_offset)?, word([20, 32])?);
        let has_bytes = self.class.number(row, [4, 4], 4)? != NOBITS;
        if has_bytes && offset.checked_add(size)? > self.file.len() {
            return None;
        }
        Some(Section { address: word([12, 16])?, offset: has_bytes.then_some(offset), size })
    }
}

/// `file`, with `length` bytes at `offset` replaced.
fn splice(file: &Payload, offset: u64, length: u64, replacement: Payload) -> Payload {
    let mut changed = file.slice(0, offset);
    changed.append(replacement);
    changed.append(file.slice(offset.saturating_add(length), u64::MAX));
    changed
}
