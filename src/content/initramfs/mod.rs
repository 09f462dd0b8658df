//! What Linux finds in a ramdisk.
//!
//! Linux reads it as a row of newc archives, each plain or compressed, with any number of zeros
//! between them, and unpacks each over the ones before. A ramdisk that begins with no archive may
//! be a file system's image, which is not judged. `files` keeps what the archives leave, and `init`
//! finds out from that whether `/init` can start. `listing` also digests their data, for `diff`.

mod files;
mod init;
mod listing;
mod program;

pub use init::{Init, Obstacle, Step};
pub use listing::{File, Listing};

use crate::diagnostic::Result;
use crate::payload::compress::{unpack, Container, Flaw};
use crate::payload::cpio::{End, Item, Scanner, MAGIC};
use crate::payload::{is_lfs_pointer, Payload, CHUNK};
use files::Files;
use listing::Lister;

/// Enough to tell a tar file.
const HEAD: usize = 512;
const TAR_MAGIC_OFFSET: usize = 257;
const MOST_MEMBERS: usize = 4096;
/// Linux's `bootconfig` tool adds a text that ends so, and the kernel takes it off again.
const BOOTCONFIG_MARK: &[u8] = b"#BOOTCONFIG\n";

pub struct Initramfs {
    /// The first, with its offset in the stored bytes.
    pub fault: Option<(u64, Fault)>,
    pub init: Init,
    /// The limit was reached before the end.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Damaged(Container, Flaw),
    /// It ends in the entry of this name.
    Cut(String),
    CutAfter(String),
    /// A plain archive begins off a multiple of 4.
    Unaligned,
    OldCpio,
    Tar,
    LfsPointer,
    /// Linux reads only lz4's legacy format.
    Lz4Frame,
    /// Bytes after an archive that are none themselves.
    Stray,
}

/// Why reading ends before the bytes do.
enum Stop {
    Fault(Fault),
    Limit,
    /// What follows is not Linux's to unpack.
    NoArchive,
}

struct Reader<'a> {
    stored: &'a Payload,
    offset: u64,
    /// How many more bytes may be unpacked.
    room: u64,
    count: &'a dyn Fn(usize) -> Result<()>,
    files: Files,
    lister: Option<Lister>,
}

/// Every file in it. `None` if it is no archive, is damaged, or holds too much.
pub fn list(stored: &Payload) -> Result<Option<Listing>> {
    let (files, lister) = (Files::new(), Some(Lister::default()));
    let mut reader =
        Reader { stored, offset: 0, room: u32::MAX.into(), count: &|_| Ok(()), files, lister };
    let has_ended = matches!(reader.read_members()?, None | Some(Stop::NoArchive));
    let is_whole = has_ended && reader.files.count > 0 && !reader.files.is_full();
    Ok(if is_whole { reader.lister.map(Lister::finish) } else { None })
}

impl Initramfs {
    /// Whether it does not even begin as an archive.
    pub(super) fn is_foreign(&self) -> bool {
        matches!(self.init, Init::Unknown) && self.fault.is_none() && !self.is_partial
    }

    /// Unpacks up to `limit` bytes, and tells `count` of them.
    pub(super) fn read(
        stored: &Payload,
        limit: u64,
        count: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Self> {
        let mut reader =
            Reader { stored, offset: 0, room: limit, count, files: Files::new(), lister: None };
        let stop = reader.read_members()?;
        let (fault, init) = match &stop {
            None | Some(Stop::NoArchive) => (None, Init::of(&reader.files)),
            Some(Stop::Fault(fault)) => (Some((reader.offset, fault.clone())), Init::Unknown),
            Some(Stop::Limit) => (None, Init::Unknown),
        };
        Ok(Self { fault, init, is_partial: matches!(stop, Some(Stop::Limit)) })
    }
}

impl Reader<'_> {
    fn take(&mut self, item: Item) {
        match (&item, &mut self.lister) {
            _ if self.files.is_full() => {}
            (Item::Entry(entry), Some(lister)) => lister.add(entry),
            (Item::Data(data), Some(lister)) => lister.add_data(data),
            (_, None) => {}
        }
        if let Item::Entry(entry) = item {
            self.files.add(entry);
        }
    }

    fn read_members(&mut self) -> Result<Option<Stop>> {
        // A parallel compressor cuts one archive into many members, so one scanner takes them all.
        let mut scanner = Scanner::default();
        for _ in 0..MOST_MEMBERS {
            let head = self.stored.read(self.offset, HEAD)?;
            let stop = match (Container::sniff(&head), scanner.end()) {
                (Some(container), _) => self.read_packed(container, &mut scanner)?,
                (None, End::Inside(name)) => Some(Stop::Fault(Fault::Cut(name))),
                (None, End::After(name)) => Some(Stop::Fault(Fault::CutAfter(name))),
                (None, _) if head.is_empty() => return Ok(None),
                (None, _) => self.read_plain(&head)?,
            };
            if stop.is_some() {
                return Ok(stop);
            }
        }
        Ok(Some(Stop::Limit))
    }

    fn read_packed(&mut self, container: Container, scanner: &mut Scanner) -> Result<Option<Stop>> {
        let (rest, mut head) = (self.stored.slice(self.offset, u64::MAX), Vec::new());
        let files_before = self.files.count;
        let unpacked = unpack(&rest, container, self.room, &mut |chunk| {
            head.extend(chunk.iter().take(HEAD - head.len()));
            scanner.feed(chunk, &mut |item| self.take(item));
            (self.count)(chunk.len())
        })?;
        let is_archive = self.files.count > files_before;
        let stop = match (unpacked.flaw, scanner.end()) {
            (Some(flaw @ Flaw::Damaged(_)), _) => Stop::Fault(Fault::Damaged(container, flaw)),
            _ if is_archive && container == Container::Lz4 => Stop::Fault(Fault::Lz4Frame),
            (Some(Flaw::TooLarge), _) => wrong_format(&head).map_or(Stop::Limit, Stop::Fault),
            (_, End::Foreign(_)) => self.judge_foreign(&head),
            _ => {
                (self.offset, self.room) =
                    (self.offset + unpacked.stored, self.room - unpacked.size);
                return Ok(None);
            }
        };
        Ok(Some(stop))
    }

    /// Reads zeros and plain archives, up to whatever else follows.
    fn read_plain(&mut self, head: &[u8]) -> Result<Option<Stop>> {
        let rest = self.stored.slice(self.offset, u64::MAX);
        let (mut scanner, mut done) = (Scanner::at(self.offset), 0);
        while done < rest.len().min(self.room) && !matches!(scanner.end(), End::Foreign(_)) {
            let chunk = rest.read(done, CHUNK)?;
            scanner.feed(&chunk, &mut |item| self.take(item));
            done += chunk.len() as u64;
        }
        let length = match scanner.end() {
            End::Foreign(0) if self.ends_in_bootconfig()? => return Ok(Some(Stop::NoArchive)),
            End::Foreign(0) if head.starts_with(MAGIC) && self.offset % 4 != 0 => {
                return Ok(Some(Stop::Fault(Fault::Unaligned)))
            }
            End::Foreign(0) => return Ok(Some(self.judge_foreign(head))),
            End::Foreign(length) => length,
            _ if done < rest.len() => return Ok(Some(Stop::Limit)),
            End::Inside(name) => return Ok(Some(Stop::Fault(Fault::Cut(name)))),
            End::After(name) if name.is_empty() && self.files.count > 0 => {
                return Ok(Some(self.judge_foreign(head)))
            }
            End::After(name) => return Ok(Some(Stop::Fault(Fault::CutAfter(name)))),
            End::BetweenEntries => done,
        };
        (self.offset, self.room) = (self.offset + length, self.room.saturating_sub(length));
        Ok(None)
    }

    fn judge_foreign(&self, head: &[u8]) -> Stop {
        // Linux's own build adds four bytes of size to what it compresses.
        let is_harmless = self.files.count == 0 || head.len() <= 4;
        match wrong_format(head) {
            Some(fault) => Stop::Fault(fault),
            None if is_harmless => Stop::NoArchive,
            None => Stop::Fault(Fault::Stray),
        }
    }

    fn ends_in_bootconfig(&self) -> Result<bool> {
        let tail = self.stored.read(self.stored.len().saturating_sub(16), 16)?;
        Ok(memchr::memmem::find(&tail, BOOTCONFIG_MARK).is_some())
    }
}

fn wrong_format(head: &[u8]) -> Option<Fault> {
    if head.starts_with(b"070707") || head.starts_with(&[0xc7, 0x71]) {
        Some(Fault::OldCpio)
    } else if head.get(TAR_MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(b"ustar")) {
        Some(Fault::Tar)
    } else {
        is_lfs_pointer(head).then_some(Fault::LfsPointer)
    }
}
