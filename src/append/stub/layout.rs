//! The table by which a stub file is recognised and taken apart. The stub itself does not read it.

use std::path::Path;

use crate::append::{Method, Parts};
use crate::boot::Arch;
use crate::diagnostic::{rule, Error, Result};
use crate::payload::Payload;

const MAGIC: &[u8; 8] = b"mkfit\0s1";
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
            Error::new(&rule::MALFORMED, path, message)
        })
    }

    pub fn arch_in(head: &[u8]) -> Option<Arch> {
        Some(Self::parse(head.get(Self::OFFSET as usize..)?.strip_prefix(MAGIC)?)?.arch)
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

    pub(in crate::append) fn parts(&self, file: &Payload) -> Parts {
        let [kernel, dtb, initramfs] = self.spans().map(|span| (span.offset, span.of(file)));
        let initramfs = Some(initramfs).filter(|(_, bytes)| !bytes.is_empty());
        Parts { method: Method::Stub, arch: Some(self.arch), kernel, dtb, initramfs }
    }
}
