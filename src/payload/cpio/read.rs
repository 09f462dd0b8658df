//! Goes through the entries of archives as their bytes come by, holding the start of one at a time.

use nom::bytes::complete::take;
use nom::combinator::{all_consuming, map_parser};
use nom::number::complete::hex_u32;
use nom::Parser;

use super::{FILE, FOLDER, HEADER_SIZE, LINK, MAGIC, TRAILER, TYPE_BITS};
use crate::payload::fields::parse_at;

const MAX_NAME: usize = 4096;
/// An archive whose files have checksums.
const MAGIC_WITH_SUMS: &[u8] = b"070702";

/// Holds a `#!` line, or an ELF file's program headers and the name of its dynamic linker,
/// which Go puts at the very end of the first page.
const PROGRAM_HEAD: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileType {
    Folder,
    Link,
    Executable,
    Other,
}

/// An inode's number, and its device's two.
pub type Identity = [u32; 3];

/// What `ls -l` shows, but for the time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attributes {
    pub mode: u32,
    /// The user and the group.
    pub owner: [u32; 2],
    pub size: u32,
    /// A device file's major and minor number.
    pub device: [u32; 2],
}

pub enum Item<'a> {
    Entry(Entry<'a>),
    /// More of the last entry's data, after its head.
    Data(&'a [u8]),
}

pub struct Entry<'a> {
    /// Without a leading `/` or `./`.
    pub name: &'a [u8],
    pub file_type: FileType,
    pub attributes: Attributes,
    /// What the names of one hard-linked file share, within an archive.
    pub identity: Option<Identity>,
    /// A link's target, or the first bytes of an executable file.
    pub head: &'a [u8],
}

impl Entry<'_> {
    /// Whether it is no file, but the end of an archive.
    pub fn is_trailer(&self) -> bool {
        self.name == TRAILER
    }
}

/// How the bytes so far end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    BetweenEntries,
    /// In the middle of the entry of this name.
    Inside(String),
    /// In the header after the entry of this name, which is empty if there was none.
    After(String),
    /// At this offset, with bytes that begin no entry.
    Foreign(u64),
}

#[derive(Clone, Copy)]
struct Header {
    file_type: FileType,
    attributes: Attributes,
    identity: Option<Identity>,
    file_size: usize,
    name_size: usize,
}

impl Header {
    /// After the magic, each field is eight hex digits.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let field = || map_parser(take(8usize), all_consuming(hex_u32));
        let pair = || (field(), field()).map(<[u32; 2]>::from);
        let first = (field(), field(), pair(), field(), take(8usize), field());
        let second = (field(), field(), pair(), field(), take(8usize));
        let ((inode, mode, owner, names, _, size), (major, minor, device, name_size, _)) =
            parse_at(bytes, MAGIC.len(), (first, second))?;
        let attributes = Attributes { mode, owner, size, device };
        let file_type = match mode & TYPE_BITS {
            FOLDER => FileType::Folder,
            LINK => FileType::Link,
            FILE if mode & 0o111 != 0 => FileType::Executable,
            _ => FileType::Other,
        };
        let identity = (mode & TYPE_BITS == FILE && names > 1).then_some([inode, major, minor]);
        let (file_size, name_size) = (size as usize, name_size as usize);
        (name_size <= MAX_NAME).then_some(Self {
            file_type,
            attributes,
            identity,
            file_size,
            name_size,
        })
    }

    /// Data begins on a multiple of 4.
    fn data_offset(&self) -> usize {
        let name_end = HEADER_SIZE + self.name_size;
        if self.file_size == 0 {
            return name_end;
        }
        name_end.next_multiple_of(4)
    }

    fn head_length(&self) -> usize {
        match self.file_type {
            FileType::Link => self.file_size.min(MAX_NAME),
            FileType::Executable => self.file_size.min(PROGRAM_HEAD),
            FileType::Folder | FileType::Other => 0,
        }
    }

    /// How much of the entry is held before it is handed on.
    fn held_length(&self) -> usize {
        self.data_offset() + self.head_length()
    }
}

#[derive(Default)]
pub struct Scanner {
    offset: u64,
    /// The current entry, as far as it has come.
    held: Vec<u8>,
    header: Option<Header>,
    /// How many bytes came before that.
    passed: u64,
    /// What is left of the last entry's data.
    skip: u64,
    last_name: Vec<u8>,
    is_foreign: bool,
}

impl Scanner {
    /// For bytes at this offset in their file, in which Linux looks for entries only on multiples of 4.
    pub fn at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    pub fn feed(&mut self, mut chunk: &[u8], visit: &mut impl FnMut(Item)) {
        while !chunk.is_empty() && !self.is_foreign {
            let mut count = self.pass_over(chunk, visit);
            if count == 0 {
                let wanted = self.header.map_or(HEADER_SIZE, |it| it.held_length());
                count = (wanted - self.held.len()).min(chunk.len());
                self.held.extend_from_slice(&chunk[..count]);
                self.hand_on(visit);
            }
            chunk = &chunk[count..];
        }
    }

    pub fn end(&self) -> End {
        let name = String::from_utf8_lossy(&self.last_name).into();
        if self.is_foreign {
            End::Foreign(self.passed)
        } else if self.skip > 0 || self.header.is_some_and(|it| self.held.len() >= it.data_offset())
        {
            End::Inside(name)
        } else if !self.held.is_empty() {
            End::After(name)
        } else {
            End::BetweenEntries
        }
    }

    /// Passes over data, or the zeros between entries, and says how many bytes that was.
    fn pass_over(&mut self, chunk: &[u8], visit: &mut impl FnMut(Item)) -> usize {
        let mut count = self.skip.min(chunk.len() as u64) as usize;
        self.skip -= count as u64;
        if count > 0 {
            visit(Item::Data(&chunk[..count]));
        } else if self.held.is_empty() {
            count = leading_zeros(chunk);
        }
        self.passed += count as u64;
        count
    }

    fn hand_on(&mut self, visit: &mut impl FnMut(Item)) {
        let start = &self.held[..self.held.len().min(MAGIC.len())];
        self.header = self.header.or_else(|| Header::parse(&self.held));
        self.is_foreign = !(MAGIC.starts_with(start) || MAGIC_WITH_SUMS.starts_with(start))
            || (self.offset + self.passed) % 4 != 0
            || self.header.is_none() && self.held.len() >= HEADER_SIZE;
        let Some(header) = self.header else { return };
        if self.is_foreign || self.held.len() < header.data_offset() {
            return;
        }
        let (name, head) = self.held[HEADER_SIZE..].split_at(header.data_offset() - HEADER_SIZE);
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        let name = name.strip_prefix(b"./").or(name.strip_prefix(b"/")).unwrap_or(name);
        name.clone_into(&mut self.last_name);
        if head.len() < header.head_length() {
            return;
        }
        let Header { file_type, attributes, identity, .. } = header;
        visit(Item::Entry(Entry { name, file_type, attributes, identity, head }));
        self.passed += self.held.len() as u64;
        self.skip = (header.file_size - head.len()) as u64;
        self.header = None;
        self.held.clear();
    }
}

/// A partition's image may end in gigabytes of them, so they are compared a block at a time.
fn leading_zeros(bytes: &[u8]) -> usize {
    const BLOCK: [u8; 4096] = [0; 4096];
    let whole = BLOCK.len() * bytes.chunks(BLOCK.len()).take_while(|&block| block == BLOCK).count();
    whole + bytes[whole..].iter().take_while(|&&byte| byte == 0).count()
}
