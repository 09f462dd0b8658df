//! An ELF file's header and its two tables, as the `object` crate reads them.
//!
//! Only these are brought into memory, since a `vmlinux` with its symbols can be gigabytes long.

use std::fmt::Debug;
use std::mem::size_of;

use object::elf::{FileHeader32, FileHeader64, ET_DYN, PT_LOAD};
use object::pod::{bytes_of, bytes_of_slice, slice_from_bytes, Pod};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::read::StringTable;
use object::Endianness;

use crate::diagnostic::Result;
use crate::payload::Payload;

const MAX_NAMES: u64 = 4 << 20;
/// Growing a segment by a multiple of this keeps the later ones aligned.
const LARGEST_PAGE: u64 = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    /// Its place among the program headers.
    index: usize,
    pub offset: u64,
    pub virtual_address: u64,
    pub address: u64,
    pub file_size: u64,
    pub memory_size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    pub address: u64,
    /// Where its bytes lie in the file; none if it only reserves memory.
    pub offset: Option<u64>,
    pub size: u64,
}

/// What a kernel's tables are asked, whether its words have 32 bits or 64.
pub(super) trait Tables: Debug + Send + Sync {
    fn entry(&self) -> u64;

    fn is_position_independent(&self) -> bool;

    /// Those that are loaded.
    fn segments(&self) -> Vec<Segment>;

    fn section(&self, file: &Payload, name: &str) -> Result<Option<Section>>;

    /// `file`, with zeros added to a segment so that it holds `file_size` bytes.
    fn grow(&self, file: &Payload, segment: &Segment, file_size: u64) -> Payload;
}

/// `None` if the header or the program headers are cut short or damaged.
pub(super) fn read(file: &Payload) -> Result<Option<Box<dyn Tables>>> {
    match Headers::<FileHeader64<Endianness>>::read(file)? {
        Some(headers) => Ok(Some(Box::new(headers))),
        None => Ok(Headers::<FileHeader32<Endianness>>::read(file)?.map(|it| Box::new(it) as _)),
    }
}

#[derive(Clone, Debug)]
struct Headers<H: FileHeader> {
    endian: Endianness,
    file: H,
    segments: Vec<H::ProgramHeader>,
    /// Empty if they are damaged, since a loader does without them.
    sections: Vec<H::SectionHeader>,
}

impl<H: FileHeader<Endian = Endianness>> Headers<H> {
    fn read(file: &Payload) -> Result<Option<Self>> {
        let head = file.read(0, size_of::<H>())?;
        let Ok(&header) = H::parse(&head[..]) else { return Ok(None) };
        let Ok(endian) = header.endian() else { return Ok(None) };
        let (offset, count) = (header.e_phoff(endian).into(), header.e_phnum(endian));
        let segments = read_table(file, offset, count, header.e_phentsize(endian))?;
        let (offset, count) = (header.e_shoff(endian).into(), header.e_shnum(endian));
        let sections = read_table(file, offset, count, header.e_shentsize(endian))?;
        let sections = sections.unwrap_or_default();
        Ok(segments.map(|segments| Self { endian, file: header, segments, sections }))
    }

    /// `None` if its bytes would lie past the end of the file.
    fn describe(&self, section: &H::SectionHeader, file: &Payload) -> Option<Section> {
        let size: u64 = section.sh_size(self.endian).into();
        let offset = section.file_range(self.endian).map(|(offset, _)| offset);
        if offset.is_some_and(|offset| offset.saturating_add(size) > file.len()) {
            return None;
        }
        Some(Section { address: section.sh_addr(self.endian).into(), offset, size })
    }

    /// `file`, with these headers written over those that it has.
    fn write_into(&self, file: &Payload) -> Payload {
        let parts = [
            (self.file.e_phoff(self.endian).into(), bytes_of_slice(&self.segments)),
            (self.file.e_shoff(self.endian).into(), bytes_of_slice(&self.sections)),
            (0, bytes_of(&self.file)),
        ];
        parts.into_iter().fold(file.clone(), |file, (offset, bytes)| {
            splice(&file, offset, bytes.len() as u64, bytes.into())
        })
    }
}

fn read_table<T: Pod>(
    file: &Payload,
    offset: u64,
    count: u16,
    entry_size: u16,
) -> Result<Option<Vec<T>>> {
    if count > 0 && usize::from(entry_size) != size_of::<T>() {
        return Ok(None);
    }
    let bytes = file.read(offset, usize::from(count) * size_of::<T>())?;
    Ok(slice_from_bytes::<T>(&bytes, count.into()).ok().map(|(entries, _)| entries.to_vec()))
}

impl<H> Tables for Headers<H>
where
    H: FileHeader<Endian = Endianness> + Send + Sync,
    H::ProgramHeader: Send + Sync,
    H::SectionHeader: Send + Sync,
    Self: Edit,
{
    fn entry(&self) -> u64 {
        self.file.e_entry(self.endian).into()
    }

    fn is_position_independent(&self) -> bool {
        self.file.e_type(self.endian) == ET_DYN
    }

    fn segments(&self) -> Vec<Segment> {
        let endian = self.endian;
        let headers = self.segments.iter().enumerate();
        let loaded = headers.filter(|(_, header)| header.p_type(endian) == PT_LOAD);
        loaded
            .map(|(index, header)| {
                let (offset, file_size) = header.file_range(endian);
                Segment {
                    index,
                    offset,
                    virtual_address: header.p_vaddr(endian).into(),
                    address: header.p_paddr(endian).into(),
                    file_size,
                    memory_size: file_size.max(header.p_memsz(endian).into()),
                }
            })
            .collect()
    }

    fn section(&self, file: &Payload, name: &str) -> Result<Option<Section>> {
        let names = self.sections.get(usize::from(self.file.e_shstrndx(self.endian)));
        let Some(Section { offset: Some(offset), size, .. }) =
            names.and_then(|names| self.describe(names, file))
        else {
            return Ok(None);
        };
        let names = file.read(offset, size.min(MAX_NAMES) as usize)?;
        let is_wanted = |section: &&H::SectionHeader| {
            // Reading no further than the wanted name keeps a table without NULs quick.
            let end = u64::from(section.sh_name(self.endian)) + name.len() as u64 + 1;
            let names = StringTable::new(&names[..], 0, end.min(names.len() as u64));
            section.name(self.endian, names) == Ok(name.as_bytes())
        };
        Ok(self.sections.iter().find(is_wanted).and_then(|found| self.describe(found, file)))
    }

    fn grow(&self, file: &Payload, segment: &Segment, file_size: u64) -> Payload {
        let gap = (file_size - segment.file_size).next_multiple_of(LARGEST_PAGE);
        let end = segment.offset + segment.file_size;
        let mut headers = self.clone();
        headers.set_file_size(segment.index, file_size);
        headers
            .move_offsets(|offset| if offset >= end { offset.saturating_add(gap) } else { offset });
        headers.write_into(&splice(file, end, 0, Payload::zeros(gap)))
    }
}

/// `object` can read a field of either word size through one trait, but not set it.
trait Edit {
    fn set_file_size(&mut self, segment: usize, size: u64);

    /// Changes every field that holds an offset into the file.
    fn move_offsets(&mut self, moved: impl Fn(u64) -> u64);
}

macro_rules! impl_edit {
    ($header:ident, $word:ty) => {
        impl Edit for Headers<$header<Endianness>> {
            fn set_file_size(&mut self, segment: usize, size: u64) {
                self.segments[segment].p_filesz.set(self.endian, size as $word);
            }

            fn move_offsets(&mut self, moved: impl Fn(u64) -> u64) {
                let tables = [&mut self.file.e_phoff, &mut self.file.e_shoff];
                let segments = self.segments.iter_mut().map(|header| &mut header.p_offset);
                let sections = self.sections.iter_mut().map(|header| &mut header.sh_offset);
                for offset in tables.into_iter().chain(segments).chain(sections) {
                    offset.set(self.endian, moved(offset.get(self.endian).into()) as $word);
                }
            }
        }
    };
}

impl_edit!(FileHeader32, u32);
impl_edit!(FileHeader64, u64);

/// `file`, with `length` bytes at `offset` replaced.
pub(super) fn splice(file: &Payload, offset: u64, length: u64, replacement: Payload) -> Payload {
    let mut changed = file.slice(0, offset);
    changed.append(replacement);
    changed.append(file.slice(offset.saturating_add(length), u64::MAX));
    changed
}
