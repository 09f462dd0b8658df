//! Looks inside a payload as a loader would, and no further than it is allowed to.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::board::Board;
use super::certificate;
use super::initramfs::{Fault, Initramfs};
use super::kernel::{self, Footprint, Format, Kernel, MipsOpening, MIPS_HEAD};
use super::script::Script;
use super::{ImageType, Kind};
use crate::diagnostic::{Error, Result, Rule};
use crate::dtb;
use crate::payload::compress::{stated_size, unpack, unpack_head, Compression, Container, Flaw};
use crate::payload::{is_lfs_pointer, Payload};
use crate::tree::Tree;

/// Linux takes 2 MiB at most. A larger tree is not looked into, to keep memory bounded.
const LARGEST_DTB: usize = 8 << 20;
const MOST_UNPACKED: u64 = 8 << 30;
/// How much is unpacked of a payload of which only the head is wanted.
const HEAD: u64 = 64 << 10;
/// How much is looked at of anything but a DTB. No kernel's header is longer.
const KEPT: usize = MIPS_HEAD;
/// Unpacking a larger ramdisk would take longer than all the rest of a build.
const LARGEST_QUICK_RAMDISK: u64 = 8 << 20;
/// No kernel shrinks more, so a trailer that says so is noise.
const BEST_RATIO: u64 = 32;

/// How far payloads are unpacked. A DTB is always read whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unpack {
    #[default]
    All,
    /// All, but only the head of a large ramdisk.
    Auto,
    /// Only heads and trailers.
    Heads,
}

pub struct Content {
    /// The length of a certificate that the board must strip. All else is about what follows that.
    pub certificate: Option<u64>,
    /// The container that the stored bytes are in, whatever the label says.
    pub container: Option<Container>,
    pub flaw: Option<Flaw>,
    /// What the loader has after it has unpacked as the label says.
    pub kind: Kind,
    /// The size of that, where it is known.
    pub size: Option<u64>,
    /// What a zImage unpacks itself to.
    pub zimage: Option<Footprint>,
    /// How it begins, should it be a flat MIPS kernel.
    pub mips_opening: Option<MipsOpening>,
    /// What Linux finds in a ramdisk.
    pub initramfs: Option<Initramfs>,
    pub script: Option<Script>,
    /// Its stored bytes were looked at, if only to find them mislabelled.
    pub was_read: bool,
    /// Only its head was read.
    pub is_partial: bool,
    /// It is hidden for being of no known kind, on a board that may decrypt it.
    pub is_left_to_board: bool,
}

impl Content {
    /// For bytes that cannot be looked into.
    pub fn hidden(size: Option<u64>) -> Self {
        Self { was_read: false, ..Self::new(Kind::Hidden, size) }
    }

    fn new(kind: Kind, size: Option<u64>) -> Self {
        Self {
            certificate: None,
            container: None,
            flaw: None,
            kind,
            size,
            zimage: None,
            mips_opening: None,
            initramfs: None,
            script: None,
            was_read: true,
            is_partial: false,
            is_left_to_board: false,
        }
    }

    /// `head` is the start of `size` bytes.
    fn of(head: &[u8], size: u64) -> Self {
        let mut content = Self::new(Kind::of(head, size), Some(size));
        if matches!(content.kind, Kind::Other) {
            content.mips_opening = MipsOpening::of(head);
        }
        content
    }

    /// The stored bytes that it describes.
    pub fn within(&self, stored: &Payload) -> Payload {
        stored.slice(self.certificate.unwrap_or(0), u64::MAX)
    }

    pub fn board(&self) -> Option<&Board> {
        match &self.kind {
            Kind::DeviceTree(board) => Some(board),
            _ => None,
        }
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        match &self.kind {
            Kind::Kernel(kernel) => Some(kernel),
            _ => None,
        }
    }

    pub fn format(&self) -> Option<Format> {
        self.kernel().map(|kernel| kernel.format)
    }
}

/// Reads the payloads of one file, from any number of threads.
pub struct Examiner {
    pub unpack: Unpack,
    /// The board's own code changes each payload before the loader uses it.
    post_processes: bool,
    file: PathBuf,
    unpacked: AtomicU64,
}

impl Examiner {
    pub fn new(file: &Path, unpack: Unpack) -> Self {
        Self { unpack, post_processes: false, file: file.into(), unpacked: AtomicU64::new(0) }
    }

    pub fn post_processing(self, post_processes: bool) -> Self {
        Self { post_processes, ..self }
    }

    /// `packing` is the compression that the loader undoes.
    pub fn examine(
        &self,
        stored: &Payload,
        kind: Option<ImageType>,
        packing: Option<Compression>,
    ) -> Result<Content> {
        // `source` does not post-process.
        if kind == Some(ImageType::Script) {
            let content = self.examine_bare(stored, kind, packing)?;
            return Ok(Content { script: Script::read(stored)?, ..content });
        }
        let certificate = certificate::before_payload(stored)?;
        let bare = stored.slice(certificate.unwrap_or(0), u64::MAX);
        let mut content = self.examine_bare(&bare, kind, packing)?;
        if self.post_processes || certificate.is_some() {
            content = allow_for_board(content, &bare, kind)?;
        }
        Ok(Content { certificate, ..content })
    }

    fn examine_bare(
        &self,
        stored: &Payload,
        kind: Option<ImageType>,
        packing: Option<Compression>,
    ) -> Result<Content> {
        let is_dtb = kind == Some(ImageType::FlatDt);
        let is_read_whole = is_dtb && stored.len() <= LARGEST_DTB as u64;
        let head = stored.read(0, if is_read_whole { LARGEST_DTB } else { KEPT })?;
        match packing {
            Some(compression) if !head.is_empty() && !is_lfs_pointer(&head) => {
                self.examine_packed(stored, &head, compression, is_dtb)
            }
            _ => self.examine_plain(stored, &head, kind == Some(ImageType::Ramdisk)),
        }
    }

    fn examine_plain(&self, stored: &Payload, head: &[u8], is_ramdisk: bool) -> Result<Content> {
        let mut content = Content::of(head, stored.len());
        content.container = Container::sniff(head);
        if content.format() == Some(Format::ZImage) {
            content.zimage = kernel::zimage_footprint(stored)?;
        }
        if is_ramdisk && matches!(content.kind, Kind::Packed(_) | Kind::Other) {
            let limit = match self.unpack {
                Unpack::All => u32::MAX.into(),
                Unpack::Auto if stored.len() <= LARGEST_QUICK_RAMDISK => u32::MAX.into(),
                Unpack::Auto | Unpack::Heads => HEAD,
            };
            let initramfs = Initramfs::read(stored, limit, &|bytes| self.count(bytes))?;
            content.is_partial = initramfs.is_partial;
            content.initramfs = Some(initramfs);
        }
        Ok(content)
    }

    fn examine_packed(
        &self,
        stored: &Payload,
        head: &[u8],
        compression: Compression,
        is_dtb: bool,
    ) -> Result<Content> {
        let found = Container::sniff(head);
        let hidden = Content { container: found, ..Content::new(Kind::Hidden, None) };
        let container = match found {
            Some(container) if container.compression() == Some(compression) => container,
            // LZMA has no magic, so a stream with unusual settings gets the benefit of the doubt.
            None if compression == Compression::Lzma
                && matches!(Kind::of(head, stored.len()), Kind::Other) =>
            {
                Container::Lzma
            }
            _ => return Ok(hidden),
        };
        let limit = if self.unpack == Unpack::Heads && !is_dtb { HEAD } else { dtb::MAX_SIZE };
        let mut head = Vec::new();
        let unpacked = unpack(stored, container, limit, &mut |chunk| {
            keep_head(&mut head, chunk);
            self.count(chunk.len())
        })?;
        let content = match unpacked.flaw {
            None => Content::of(&head, unpacked.size),
            Some(Flaw::TooLarge) if limit == HEAD => partial(stored, container, &head)?,
            Some(_) if found.is_none() => return Ok(hidden),
            flaw => Content { flaw, ..hidden },
        };
        Ok(Content { container: Some(container), ..content })
    }

    fn count(&self, bytes: usize) -> Result<()> {
        if self.unpacked.fetch_add(bytes as u64, Ordering::Relaxed) > MOST_UNPACKED {
            let message = "its payloads together unpack to more than 8 GiB";
            return Err(Error::new(Rule::Limit, &self.file, message));
        }
        Ok(())
    }
}

/// A board that post-processes may decrypt a payload, or strip a signature from its end.
fn allow_for_board(
    mut content: Content,
    bare: &Payload,
    kind: Option<ImageType>,
) -> Result<Content> {
    use ImageType::{FlatDt, Kernel, KernelNoload};
    let is_unknown = match (&content.kind, &content.initramfs) {
        _ if content.container.is_some() => false,
        (Kind::Other, Some(initramfs)) => initramfs.is_foreign(),
        (Kind::Other, None) => matches!(kind, Some(FlatDt | Kernel | KernelNoload)),
        // It is labelled as compressed.
        (Kind::Hidden, _) => matches!(Kind::of(&bare.read(0, KEPT)?, bare.len()), Kind::Other),
        _ => false,
    };
    if is_unknown {
        return Ok(Content { is_left_to_board: true, ..Content::hidden(content.size) });
    }
    if let Some(initramfs) = &mut content.initramfs {
        initramfs.fault.take_if(|(_, fault)| *fault == Fault::Stray);
    }
    Ok(content)
}

/// Keeps what tells the kind: all of a DTB, and the start of anything else.
fn keep_head(head: &mut Vec<u8>, chunk: &[u8]) {
    let is_dtb = dtb::has_magic(if head.is_empty() { chunk } else { head });
    let wanted = if is_dtb { LARGEST_DTB } else { KEPT };
    head.extend_from_slice(&chunk[..wanted.saturating_sub(head.len()).min(chunk.len())]);
}

/// Goes by the head, and by the size that the data states if that can be believed.
fn partial(stored: &Payload, container: Container, head: &[u8]) -> Result<Content> {
    let mut content = Content::of(head, u64::MAX);
    let in_memory = content.kernel().and_then(|kernel| kernel.memory_size);
    let believable = match container {
        Container::Gzip => HEAD..=in_memory.unwrap_or(0).max(BEST_RATIO * stored.len()),
        _ => HEAD..=dtb::MAX_SIZE,
    };
    content.size = stated_size(stored, container)?.filter(|size| believable.contains(size));
    content.is_partial = true;
    Ok(content)
}

/// The whole tree of a stored DTB, if it is a sound one. Findings about it name `file`.
pub fn read_tree(stored: &Payload, is_packed: bool, file: &Path) -> Result<Option<Tree>> {
    let bytes = match Container::of(stored)? {
        Some(container) if is_packed => unpack_head(stored, container, LARGEST_DTB)?,
        _ => stored.read(0, LARGEST_DTB)?,
    };
    Ok(dtb::parse(&bytes, file).ok())
}
