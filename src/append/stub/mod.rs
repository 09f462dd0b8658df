//! For kernels that never look for an appended DTB: a file that starts with a few instructions of
//! ours, which hand it over. The kernel follows; then, beyond its bss, the DTB and the initramfs.

mod arm64;
mod layout;
mod powerpc;
mod riscv;

pub use layout::Layout;
use layout::Span;

use super::{put, unknown_memory_size, Board, Flat, Inside, MAX_FILE, NO_PLACE};
use crate::boot::Arch;
use crate::diagnostic::{rule, size, Error, Result};
use crate::payload::Payload;

/// Where the code goes in a file that opens with an Image header.
const CODE: u64 = 0x80;
/// The largest page, so that freeing the initramfs frees nothing else.
const PAGE: u64 = 64 << 10;
const HUGE_PAGE: u64 = 2 << 20;
const PLACE_ANYWHERE: u64 = 1 << 3;

/// What the load address of a stub file must be a multiple of, less the text offset.
pub fn alignment(arch: Arch, text_offset: u64) -> u64 {
    match arch {
        Arch::Powerpc => 8,
        // Only 32-bit kernels ask for this offset, and their huge pages are twice the size.
        Arch::Riscv if text_offset == 2 * HUGE_PAGE => 2 * HUGE_PAGE,
        _ => HUGE_PAGE,
    }
}

pub fn build(
    kernel: &Flat,
    arch: Arch,
    board: &mut Board,
    inside: Option<Inside>,
) -> Result<Payload> {
    let path = &kernel.path;
    if arch == Arch::Powerpc && kernel.big_endian == Some(false) {
        return Err(Error::new(&NO_PLACE, path, "ePAPR starts only big-endian PowerPC kernels"));
    }
    let too_large = || {
        let message = format!(
            "with its bss and what follows it, {} passes {}",
            path.display(),
            size(MAX_FILE)
        );
        Error::new(&rule::LIMIT, path, message)
    };
    let memory = kernel.memory_size.ok_or_else(|| unknown_memory_size(kernel, "the DTB"))?;
    let memory = memory.max(kernel.bytes.len());
    if memory > MAX_FILE {
        return Err(too_large());
    }
    let text_offset = kernel.header.and_then(|header| header.text_offset).unwrap_or(0);
    let (kernel_offset, dtb_alignment, room_for_code) = match arch {
        Arch::Powerpc => (powerpc::KERNEL, powerpc::ROOM, powerpc::ROOM),
        // RISC-V maps and protects its image in huge pages.
        Arch::Riscv => (alignment(arch, text_offset), alignment(arch, text_offset), 0),
        _ => (HUGE_PAGE, PAGE, 0),
    };
    let dtb_offset = (kernel_offset + memory + room_for_code).next_multiple_of(dtb_alignment);
    let after = |dtb_length: u64| (dtb_offset + dtb_length).next_multiple_of(PAGE);
    let (dtb, initramfs) = match inside {
        Some(inside) => {
            let (dtb, offset) = board.with_initramfs(inside, after)?;
            (dtb, Span { offset, length: inside.initramfs.len() })
        }
        None => (board.to_bytes()?, Span::default()),
    };
    if arch != Arch::Powerpc && dtb.len() as u64 > HUGE_PAGE {
        let message =
            format!("the DTB takes {}, and Linux maps only 2 MiB of it", size(dtb.len() as u64));
        return Err(Error::new(&NO_PLACE, &board.tree().file(), message));
    }
    let layout = Layout {
        arch,
        kernel: Span { offset: kernel_offset, length: kernel.bytes.len() },
        dtb: Span { offset: dtb_offset, length: dtb.len() as u64 },
        initramfs,
        kernel_memory: memory,
        kernel_address: kernel
            .address
            .filter(|&address| arch == Arch::Powerpc && address < MAX_FILE),
        entry_offset: kernel.entry_offset,
    };
    if layout.end() >= MAX_FILE {
        return Err(too_large());
    }
    let flags = match kernel.header.and_then(|header| header.text_offset) {
        Some(_) => kernel.bytes.read(24, 8)?.try_into().map_or(0, u64::from_le_bytes),
        None if arch == Arch::Arm64 => PLACE_ANYWHERE,
        None => 0,
    };
    let mut file = match arch {
        Arch::Powerpc => opening(&powerpc::opening(&layout), &layout, &[]),
        Arch::Riscv => {
            opening(&riscv::header(&layout, text_offset, flags), &layout, &riscv::code(&layout))
        }
        _ => opening(&arm64::header(&layout, text_offset, flags), &layout, &arm64::code(&layout)),
    };
    put(&mut file, kernel_offset, kernel.bytes.clone());
    if arch == Arch::Powerpc {
        put(&mut file, dtb_offset - powerpc::ROOM, powerpc::body(&layout));
    }
    put(&mut file, dtb_offset, dtb);
    if let Some(inside) = inside {
        put(&mut file, initramfs.offset, inside.initramfs.clone());
    }
    Ok(file)
}

fn opening(first: &[u8], layout: &Layout, code: &[u32]) -> Payload {
    let mut file = Payload::from(first);
    put(&mut file, Layout::OFFSET, layout.to_bytes());
    put(&mut file, CODE, code.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    file
}

/// The header that arm64 and RISC-V share. Its size covers the whole file, so a loader keeps clear.
fn image_header(
    jump: u32,
    layout: &Layout,
    text_offset: u64,
    flags: u64,
    rest: [u64; 4],
) -> Vec<u8> {
    let fields = [jump.into(), text_offset, layout.end().next_multiple_of(PAGE), flags];
    fields.into_iter().chain(rest).flat_map(u64::to_le_bytes).collect()
}
