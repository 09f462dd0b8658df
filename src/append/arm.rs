//! 32-bit ARM: the DTB goes exactly where the zImage says that it ends.

use std::ops::Range;
use std::path::Path;

use super::parts::dtb_at;
use super::{board, put, unknown_memory_size, Board, Flat, Inside, Method, Parts, NO_PLACE};
use crate::boot::kernel::{zimage_footprint, Format, Kernel};
use crate::boot::Arch;
use crate::diagnostic::{rule, Error, Finding, Result};
use crate::dtb;
use crate::payload::Payload;
use crate::tree::Tree;

/// A zImage takes its own address, rounded down to this, for the start of RAM.
pub const WINDOW: u64 = 128 << 20;
/// For the unpacker's heap and stack, and for the DTB to grow as the loader's ATAGs are merged.
const HEADROOM: u64 = 2 << 20;
/// Linux's largest, for when the zImage does not give its own.
const MAX_TEXT_OFFSET: u64 = 0x30_8000;
const PAGE: u64 = 4096;
/// How far past the zImage to look for a DTB that was put in the wrong place.
const SEARCHED: usize = 1 << 20;

/// The zImage without whatever follows it.
pub fn bare(kernel: &Flat) -> Result<Payload> {
    let (path, length) = (&kernel.path, kernel.header.and_then(|header| header.file_size));
    if kernel.format() != Some(Format::ZImage) {
        let message = format!(
            "{} is not a zImage, and on ARM only a zImage looks for an appended DTB",
            path.display()
        );
        return Err(Finding::new(&NO_PLACE, message)
            .in_file(path)
            .help("use arch/arm/boot/zImage")
            .into());
    }
    let found = kernel.bytes.len();
    let cause = match length {
        Some(length) if length <= found => return Ok(kernel.bytes.slice(0, length)),
        Some(length) => {
            format!("is truncated: it has {found} of the {length} bytes that its header gives")
        }
        None => "has no length in its header".into(),
    };
    Err(Error::new(&rule::MALFORMED, path, format!("the zImage {} {cause}", path.display())))
}

pub fn build(kernel: &Flat, board: &mut Board, inside: Option<Inside>) -> Result<Payload> {
    let mut file = bare(kernel)?;
    let Some(inside) = inside else {
        file.append(board.to_bytes()?);
        return Ok(file);
    };
    if inside.load > u32::MAX.into() {
        return Err(Error::usage(format!("a zImage cannot run at {:#x}, past 4 GiB", inside.load)));
    }
    let kernel_end = match zimage_footprint(&file)? {
        Some(footprint) => footprint.end(),
        // An ELF file's size is that of the unpacker, not of the kernel.
        None => match kernel.memory_size.filter(|_| kernel.elf.is_none()) {
            Some(size) => size.saturating_add(MAX_TEXT_OFFSET),
            None => return Err(unknown_memory_size(kernel, "the initramfs")),
        },
    };
    let unpacked = unpacked_range(board.tree(), inside.load, kernel_end);
    let (dtb, offset) = board.with_initramfs(inside, |dtb_length| {
        safe_address(&unpacked, inside.load, file.len() + dtb_length) - inside.load
    })?;
    file.append(dtb);
    put(&mut file, offset, inside.initramfs.clone());
    Ok(file)
}

/// From the start of RAM, as a zImage at `load` sees it, to the end of the unpacked kernel.
pub fn unpacked_range(tree: &Tree, load: u64, kernel_end: u64) -> Range<u64> {
    let bank = board::memory(tree).into_iter().find(|bank| bank.contains(&load));
    let start = (load - load % WINDOW).max(bank.map_or(0, |bank| bank.start));
    start..start.saturating_add(kernel_end)
}

/// The first address that unpacking leaves alone. A zImage that is in the way moves itself and
/// its DTB, together `length` bytes, to just past the unpacked kernel.
pub fn safe_address(unpacked: &Range<u64>, load: u64, length: u64) -> u64 {
    let end = load.max(unpacked.end).saturating_add(length + HEADROOM);
    end.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX)
}

pub(super) fn find(file: &Payload, header: &Kernel, path: &Path) -> Result<Option<Parts>> {
    let Some(length) = header.file_size else { return Ok(None) };
    let after = file.read(length, SEARCHED)?;
    let Some(gap) = (0..after.len()).find(|&at| dtb::has_magic(&after[at..])) else {
        return Ok(None);
    };
    let Some(dtb) = dtb_at(file, length + gap as u64)? else { return Ok(None) };
    let room = file.len() - dtb.0 - dtb.1.len();
    let mut initramfs = None;
    if room > 0 && dtb.1.len() <= dtb::MAX_IN_MEMORY {
        let range = dtb::read(&dtb.1.to_vec()?, path).ok().and_then(|tree| board::initramfs(&tree));
        let size = range.map(|range| range.end - range.start).filter(|&size| size <= room);
        initramfs = size.map(|size| (file.len() - size, file.slice(file.len() - size, size)));
    }
    let kernel = (0, file.slice(0, length));
    Ok(Some(Parts { method: Method::ZImage, arch: Some(Arch::Arm), kernel, dtb, initramfs }))
}
