//! The table by which a stub file is recognised and taken apart. The stub itself does not read it.

use std::path::Path;

use crate::appended::format::{Parts, Placed};
use crate::boot::Method;
use crate::content::Arch;
use crate::diagnostic::{Error, Result, Rule};
use crate::payload::Payload;

const MAGIC: &[u8; 8] = b"mkfit\0s1";
/// Where the code goes in a file that opens with an Image header.
pub(super) const CODE: u64 = 0x80;
/// The largest page, so that freeing the initramfs frees nothing else.
pub(super) const PAGE: u64 = 64 << 10;
const CELLS: usize = 10;
const NO_ADDRESS: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub offset: u64,
    pub length: u64,
}

impl Span {
    pub fn of(self, file: &Payload) -> Payload {
        file.slice(self.offset, self.length)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub arch: Arch,
    pub kernel: Span,
    pub dtb: Span,
    pub initramfs: Span,
    pub kernel_memory: u64,
    /// Where the stub moves the kernel, if it does.
    pub kernel_address: Option<u64>,
    pub entry_offset: u64,
}

impl Layout {
    pub(super) const OFFSET: u64 = 0x40;

    pub fn read(file: &Payload, path: &Path) -> Result<Option<Self>> {
        let bytes = file.read(Self::OFFSET, MAGIC.len() + 4 * CELLS)?;
        let Some(cells) = bytes.strip_prefix(MAGIC) else { return Ok(None) };
        let layout = Self::parse(cells).filter(|layout| layout.end() <= file.len());
        layout.map(Some).ok_or_else(|| {
            let message =
                format!("{} begins with mkfit's stub, but is truncated or damaged", path.display());
            Error::new(Rule::Malformed, path, message)
        })
    }

    fn parse(cells: &[u8]) -> Option<Self> {
        let mut cells = cells.chunks_exact(4).flat_map(<[u8; 4]>::try_from).map(u32::from_be_bytes);
        let mut next = || cells.next().map(u64::from);
        Some(Self {
            arch: Arch::from_number(next()?.try_into().ok()?)?,
            kernel: Span { offset: next()?, length: next()? },
            dtb: Span { offset: next()?, length: next()? },
            initramfs: Span { offset: next()?, length: next()? },
            kernel_memory: next()?,
            kernel_address: Some(next()?).filter(|&address| address != NO_ADDRESS),
            entry_offset: next()?,
        })
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let spans = self.spans().into_iter().flat_map(|span| [span.offset, span.length]);
        let rest =
            [self.kernel_memory, self.kernel_address.unwrap_or(NO_ADDRESS), self.entry_offset];
        let cells = [self.arch as u64].into_iter().chain(spans).chain(rest);
        MAGIC.iter().copied().chain(cells.flat_map(|cell| (cell as u32).to_be_bytes())).collect()
    }

    fn spans(&self) -> [Span; 3] {
        [self.kernel, self.dtb, self.initramfs]
    }

    /// The file's length.
    pub fn end(&self) -> u64 {
        self.spans().iter().map(|span| span.offset + span.length).max().unwrap_or(0)
    }

    pub(in crate::appended) fn parts(&self, file: &Payload) -> Parts {
        let [kernel, dtb, initramfs] =
            self.spans().map(|span| Placed::within(file, span.offset, span.length));
        let initramfs = Some(initramfs).filter(|it| !it.bytes.is_empty());
        Parts { method: Method::Stub, arch: Some(self.arch), kernel, dtb, initramfs }
    }
}

/// What a stub that begins so is for.
pub fn stub_arch(head: &[u8]) -> Option<Arch> {
    Some(Layout::parse(head.get(Layout::OFFSET as usize..)?.strip_prefix(MAGIC)?)?.arch)
}

/// The header that arm64 and RISC-V share. Its size covers the whole file, so a loader keeps clear.
pub(super) fn image_header(
    jump: u32,
    layout: &Layout,
    text_offset: u64,
    flags: u64,
    rest: [u64; 4],
) -> Vec<u8> {
    let fields = [jump.into(), text_offset, layout.end().next_multiple_of(PAGE), flags];
    fields.into_iter().chain(rest).flat_map(u64::to_le_bytes).collect()
}
