//! What a kernel needs of any loader, and what it does once it runs.

use std::ops::Range;

use super::record::{span, Action, SOMEWHERE};
use super::Walk;
use crate::boot::address::kernel_alignment;
use crate::boot::address::WINDOW;
use crate::boot::zimage::assumed_ram;
use crate::boot::{Loader, Method, Part, Role};
use crate::content::kernel::Format;
use crate::content::{Arch, ImageType};
use crate::diagnostic::{size, Advice, Rule};

/// A relocatable arm64 kernel survives any address that is a multiple of this.
const ARM64_SEGMENT: u64 = 64 << 10;

pub fn has_stub(walk: &Walk) -> bool {
    walk.boot.plan.appended.as_ref().is_some_and(|appended| appended.method == Method::Stub)
}

/// What it takes in RAM, with its BSS.
pub fn memory_size(kernel: &Part) -> u64 {
    let header = kernel.content.kernel().filter(|header| header.is_image());
    header.and_then(|header| header.memory_size).unwrap_or(0).max(kernel.loaded_size())
}

/// The loader jumps to the kernel, which then takes the memory that it needs.
pub fn start<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>) {
    let Some(bytes) = walk.place_of(Role::Kernel, kernel) else {
        return walk.step(Action::Start, Role::Kernel, kernel, None);
    };
    check_alignment(walk, kernel, bytes.start);
    walk.step(Action::Start, Role::Kernel, kernel, Some(bytes.start..bytes.start));
    walk.needs_header = false;
    clear_bss(walk, kernel, &bytes);
    // A zImage takes the 128 MiB boundary below itself for the start of RAM, and unpacks from there.
    if let (Some(footprint), Ok(address)) = (kernel.content.zimage, u32::try_from(bytes.start)) {
        let ram = assumed_ram(address.into());
        walk.spread(
            Action::UnpackSelf,
            Role::Kernel,
            kernel,
            ram + footprint.text_offset..ram + footprint.end(),
        );
    }
}

pub fn clear_bss<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>, bytes: &Range<u64>) {
    let bss = bytes.end..bytes.start.saturating_add(memory_size(kernel));
    walk.spread(Action::Clear, Role::Kernel, kernel, bss);
}

fn check_alignment<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>, address: u64) {
    let is_powerpc_stub = has_stub(walk) && kernel.labels.arch == Some(Arch::Powerpc);
    let (unit, offset) = if is_powerpc_stub { (8, 0) } else { kernel_alignment(kernel) };
    let excess = address.wrapping_sub(offset) % unit;
    // A bare zImage's address is only worked out from /chosen, and padding would throw that off.
    if excess == 0 || walk.scenario.loader == Loader::Bare && !has_stub(walk) {
        return;
    }
    let mut boundary = if unit < 1024 { format!("{unit} bytes") } else { size(unit) };
    if offset != 0 {
        boundary += &format!(" plus its text offset of {offset:#x}");
    }
    if kernel.is(ImageType::KernelNoload) {
        let place = span(&(address..address.saturating_add(kernel.loaded_size())));
        let problem =
            format!("is started where it lies, at {place}, which is not a multiple of {boundary}");
        // A FIT is taken to lie on a boundary; a uImage may be loaded just before one.
        let is_certain = address < SOMEWHERE || walk.boot.file.header_size > 0;
        let fault = walk.fault(Rule::UnalignedNoload, kernel, "type", problem).certain(is_certain);
        fault.help("give it type `kernel` and a load address").advise(Advice::GiveLoad);
        return;
    }
    let may_relocate = kernel.content.format() == Some(Format::Arm64Image)
        && excess % ARM64_SEGMENT == 0
        && walk.boot.target.known_release().is_none()
        && !has_stub(walk);
    let problem = format!("is started at {address:#x}, which is not a multiple of {boundary}");
    walk.fault(Rule::MisalignedLoad, kernel, "load", problem).certain(!may_relocate);
}

/// For a loader that jumps to the `entry` that it is given.
pub fn check_entry<'a>(walk: &mut Walk<'a>, role: Role, part: &'a Part<'a>) {
    let is_noload = part.is(ImageType::KernelNoload);
    let start = if is_noload { Some(0) } else { part.address() };
    let (Some(start), Some(entry), Some(length @ 1..)) =
        (start, part.labels.entry, part.content.size)
    else {
        return;
    };
    let offset = match part.labels.arch {
        // It starts in its setup code.
        Some(Arch::X86 | Arch::X86_64) => return,
        // MIPS names one byte by several addresses.
        Some(Arch::Mips | Arch::Mips64) => entry.wrapping_sub(start) & WINDOW,
        _ => entry.wrapping_sub(start),
    };
    let starts_at_first_byte = part.content.format().is_some_and(Format::runs_anywhere);
    let (problem, is_certain) = if offset >= length {
        // Any other system's entry may be a virtual address.
        let is_physical =
            role != Role::Kernel || part.is_linux() && (!is_noload || starts_at_first_byte);
        (
            format!(
                "has its entry at {entry:#x}, outside its own bytes at {start:#x}..{:#x}",
                start.saturating_add(length)
            ),
            is_physical,
        )
    } else if starts_at_first_byte && offset > 0 {
        (
            format!("has its entry {offset:#x} bytes past its start, where such a kernel has none"),
            false,
        )
    } else {
        return;
    };
    walk.fault(Rule::EntryOutside, part, "entry", problem)
        .certain(is_certain)
        .help(format!("a raw program starts at its first byte: set `entry` to {start:#x}"));
}
