//! 32-bit ARM: the DTB goes exactly where the zImage says that it ends.

use super::format::{dtb_at, put, unknown_memory_size, InnerInitramfs, Parts, Placed};
use crate::boot::zimage::{safe_address, unpacked_range, MAX_TEXT_OFFSET};
use crate::boot::Method;
use crate::content::kernel::{zimage_footprint, Flat, Format, Kernel};
use crate::content::{Arch, Board, BoardDtb};
use crate::diagnostic::{Error, Finding, Result, Rule};
use crate::dtb;
use crate::payload::Payload;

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
        return Err(Finding::new(Rule::NoPlaceForDtb, message)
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
    Err(Error::new(Rule::TruncatedKernel, path, format!("the zImage {} {cause}", path.display())))
}

pub fn build(
    kernel: &Flat,
    board: &mut BoardDtb,
    initramfs: Option<InnerInitramfs>,
) -> Result<Payload> {
    let mut file = bare(kernel)?;
    let Some(InnerInitramfs { bytes, file_address: load }) = initramfs else {
        file.append(board.to_bytes()?);
        return Ok(file);
    };
    if load > u32::MAX.into() {
        return Err(Error::unmet(format!("a zImage cannot run at {load:#x}, past 4 GiB"), &[]));
    }
    let kernel_end = match (zimage_footprint(&file)?, kernel.memory_size) {
        (Some(footprint), _) => footprint.end(),
        // An ELF file's size is that of the unpacker, not of the kernel.
        (None, Some(size)) if kernel.elf.is_none() => size.saturating_add(MAX_TEXT_OFFSET),
        _ => return Err(unknown_memory_size(kernel, "the initramfs")),
    };
    let unpacked = unpacked_range(&Board::of(board.tree()).memory, load, kernel_end);
    let place = |dtb_length| safe_address(&unpacked, load, file.len() + dtb_length) - load;
    let (dtb, offset) = board.with_initramfs(load, bytes.len(), place)?;
    file.append(dtb);
    put(&mut file, offset, bytes.clone());
    Ok(file)
}

pub fn find(file: &Payload, header: &Kernel) -> Result<Option<Parts>> {
    let Some(length) = header.file_size else { return Ok(None) };
    let after = file.read(length, SEARCHED)?;
    let Some(gap) = (0..after.len()).find(|&at| dtb::has_magic(&after[at..])) else {
        return Ok(None);
    };
    let Some(dtb) = dtb_at(file, length + gap as u64)? else { return Ok(None) };
    let room = file.len() - dtb.end();
    let mut initramfs = None;
    if room > 0 && dtb.bytes.len() <= dtb::MAX_IN_MEMORY {
        let range = Board::read(&dtb.bytes.to_vec()?).ok().and_then(|board| board.initramfs);
        let size = range.map(|range| range.end - range.start).filter(|&size| size <= room);
        initramfs = size.map(|size| Placed::within(file, file.len() - size, size));
    }
    let kernel = Placed::within(file, 0, length);
    Ok(Some(Parts { method: Method::ZImage, arch: Some(Arch::Arm), kernel, dtb, initramfs }))
}
