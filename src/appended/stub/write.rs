//! Places a kernel, its DTB and its initramfs behind the stub.

use super::layout::{Layout, Span, CODE, PAGE};
use super::{arm64, powerpc, riscv};
use crate::appended::format::{put, unknown_memory_size, InnerInitramfs, MAX_FILE};
use crate::content::kernel::Flat;
use crate::content::kernel::HUGE_PAGE;
use crate::content::{Arch, BoardDtb};
use crate::diagnostic::{size, Error, Result, Rule};
use crate::payload::Payload;

const PLACE_ANYWHERE: u64 = 1 << 3;

/// Takes the kernel out of a stub file, so that a new DTB replaces the old.
pub fn remove(flat: &mut Flat) -> Result<()> {
    if let Some(layout) = Layout::read(&flat.bytes, &flat.path)? {
        flat.set_bytes(layout.kernel.of(&flat.bytes))?;
        if layout.arch == Arch::Powerpc {
            flat.address = layout.kernel_address;
        }
        (flat.entry_offset, flat.memory_size) = (layout.entry_offset, Some(layout.kernel_memory));
    }
    Ok(())
}

pub fn build(
    kernel: &Flat,
    arch: Arch,
    board: &mut BoardDtb,
    initramfs: Option<InnerInitramfs>,
) -> Result<Payload> {
    let mut layout = place_kernel(kernel, arch)?;
    let dtb = match initramfs {
        Some(InnerInitramfs { bytes, file_address }) => {
            let after = |dtb_length: u64| (layout.dtb.offset + dtb_length).next_multiple_of(PAGE);
            let (dtb, offset) = board.with_initramfs(file_address, bytes.len(), after)?;
            layout.initramfs = Span { offset, length: bytes.len() };
            dtb
        }
        None => board.to_bytes()?,
    };
    layout.dtb.length = dtb.len() as u64;
    if arch != Arch::Powerpc && layout.dtb.length > HUGE_PAGE {
        let message =
            format!("the DTB takes {}, and Linux maps only 2 MiB of it", size(layout.dtb.length));
        return Err(Error::new(Rule::NoPlaceForDtb, &board.tree().file(), message));
    } else if layout.end() >= MAX_FILE {
        return Err(too_large(kernel));
    }
    let mut file = first_page(kernel, &layout)?;
    put(&mut file, layout.kernel.offset, kernel.bytes.clone());
    if arch == Arch::Powerpc {
        put(&mut file, layout.dtb.offset - powerpc::ROOM, powerpc::body(&layout));
    }
    put(&mut file, layout.dtb.offset, dtb);
    if let Some(initramfs) = initramfs {
        put(&mut file, layout.initramfs.offset, initramfs.bytes.clone());
    }
    Ok(file)
}

/// The layout as far as the kernel decides it: all but the DTB's length and the initramfs.
fn place_kernel(kernel: &Flat, arch: Arch) -> Result<Layout> {
    if arch == Arch::Powerpc && kernel.big_endian == Some(false) {
        let message = "ePAPR starts only big-endian PowerPC kernels";
        return Err(Error::new(Rule::NoPlaceForDtb, &kernel.path, message));
    }
    let memory = kernel.memory_size.ok_or_else(|| unknown_memory_size(kernel, "the DTB"))?;
    let memory = memory.max(kernel.bytes.len());
    if memory > MAX_FILE {
        return Err(too_large(kernel));
    }
    let huge_page = kernel.header.map_or(HUGE_PAGE, |header| header.huge_page());
    let (offset, dtb_alignment, room_for_code) = match arch {
        Arch::Powerpc => (powerpc::KERNEL, powerpc::ROOM, powerpc::ROOM),
        // RISC-V maps and protects its image in huge pages.
        Arch::Riscv => (huge_page, huge_page, 0),
        _ => (HUGE_PAGE, PAGE, 0),
    };
    Ok(Layout {
        arch,
        kernel: Span { offset, length: kernel.bytes.len() },
        dtb: Span {
            offset: (offset + memory + room_for_code).next_multiple_of(dtb_alignment),
            length: 0,
        },
        initramfs: Span::default(),
        kernel_memory: memory,
        kernel_address: kernel
            .address
            .filter(|&address| arch == Arch::Powerpc && address < MAX_FILE),
        entry_offset: kernel.entry_offset,
    })
}

fn text_offset(kernel: &Flat) -> Option<u64> {
    kernel.header.and_then(|header| header.text_offset)
}

fn too_large(kernel: &Flat) -> Error {
    let (path, limit) = (&kernel.path, size(MAX_FILE));
    let message = format!("with its bss and what follows it, {} passes {limit}", path.display());
    Error::new(Rule::Limit, path, message)
}

/// A header like the kernel's own, the layout, and the code.
fn first_page(kernel: &Flat, layout: &Layout) -> Result<Payload> {
    let flags = match text_offset(kernel) {
        Some(_) => kernel.bytes.read(24, 8)?.try_into().map_or(0, u64::from_le_bytes),
        None if layout.arch == Arch::Arm64 => PLACE_ANYWHERE,
        None => 0,
    };
    let offset = text_offset(kernel).unwrap_or(0);
    Ok(match layout.arch {
        Arch::Powerpc => opening(&powerpc::opening(layout), layout, &[]),
        Arch::Riscv => opening(&riscv::header(layout, offset, flags), layout, &riscv::code(layout)),
        _ => opening(&arm64::header(layout, offset, flags), layout, &arm64::code(layout)),
    })
}

fn opening(first: &[u8], layout: &Layout, code: &[u32]) -> Payload {
    let mut file = Payload::from(first);
    put(&mut file, Layout::OFFSET, layout.to_bytes());
    put(&mut file, CODE, code.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    file
}
