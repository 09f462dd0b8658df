//! How `bootm` brings the kernel to its place.

use crate::boot::address::{kernel_alignment, overlap};
use crate::boot::loader::kernel::{has_stub, memory_size};
use crate::boot::loader::record::{span, Action, Step};
use crate::boot::loader::Walk;
use crate::boot::{Behaviour, FileFormat, Part, Role};
use crate::content::kernel::Format;
use crate::content::{Arch, ImageType, Kind};
use crate::diagnostic::{size, Advice, Rule};

const MIB: u64 = 1 << 20;
const GIVE_ADDRESS: &str = "give it type `kernel` and a load address";

/// Copies or unpacks it. Says whether the boot goes on.
pub fn load<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>) -> bool {
    let action = Action::loading(kernel);
    let stored = walk.place_of(Role::Kernel, kernel);
    match walk.address_of(kernel) {
        Some(address)
            if action == Action::Copy && stored.as_ref().is_some_and(|it| it.start == address) =>
        {
            walk.step(Action::Keep, Role::Kernel, kernel, stored);
        }
        Some(address) => walk.put(action, Role::Kernel, kernel, address, kernel.loaded_size()),
        None if !kernel.is(ImageType::KernelNoload) => walk.take_away(action, Role::Kernel, kernel),
        None if action == Action::Unpack => return unpack_noload(walk, kernel),
        None if is_moved_to_start_of_ram(walk, kernel) => {
            move_to_start_of_ram(walk, kernel, kernel.loaded_size())
        }
        None => walk.step(Action::Keep, Role::Kernel, kernel, stored),
    }
    true
}

fn knows_images(walk: &Walk) -> bool {
    walk.boot.target.has("CMD_BOOTI") != Some(false)
}

/// The older way to align an arm64 kernel, for a kernel_noload alone.
fn is_moved_to_start_of_ram(walk: &Walk, kernel: &Part) -> bool {
    let is_arm64_noload =
        kernel.is(ImageType::KernelNoload) && kernel.labels.arch == Some(Arch::Arm64);
    is_arm64_noload && knows_images(walk) && !walk.has(Behaviour::AlignsArm64Image)
}

fn move_to_start_of_ram<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>, length: u64) {
    let (unit, _) = kernel_alignment(kernel);
    let text_offset = kernel.content.kernel().and_then(|header| header.text_offset).unwrap_or(0);
    match walk.boot.ram().first().and_then(|bank| bank.start.checked_next_multiple_of(unit)) {
        Some(start) => {
            let first = walk.faults.len();
            walk.put(Action::Move, Role::Kernel, kernel, start.saturating_add(text_offset), length);
            // A DTB's memory node may be a placeholder.
            let is_stated = !walk.boot.target.ram.is_empty();
            walk.faults[first..].iter_mut().for_each(|fault| fault.is_certain &= is_stated);
        }
        None => walk.take_away(Action::Move, Role::Kernel, kernel),
    }
}

fn unpack_noload<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>) -> bool {
    let fault = |walk: &mut Walk<'a>, problem: String, is_certain| {
        let fault = walk.fault(Rule::CompressedNoload, kernel, "compression", problem);
        fault.certain(is_certain).help(GIVE_ADDRESS).advise(Advice::GiveLoad);
    };
    if !walk.has(Behaviour::UnpacksNoload) {
        fault(walk, "is a compressed kernel_noload, which is not unpacked".into(), true);
        return false;
    }
    let is_bounded = walk.has(Behaviour::BoundsNoload);
    let room = (kernel.stored.len() * if is_bounded { 8 } else { 4 }).next_multiple_of(MIB);
    if kernel.loaded_size() > room {
        let problem = format!(
            "is a compressed kernel_noload that unpacks to {}, more than the room that it gets",
            size(kernel.loaded_size())
        );
        fault(walk, problem, is_bounded);
    } else if kernel_alignment(kernel).1.saturating_add(memory_size(kernel)) > room {
        let problem = "is a compressed kernel_noload whose BSS reaches past the room that it gets, where the DTB or the ramdisk may land";
        fault(walk, problem.into(), false);
    }
    walk.take_away(Action::Unpack, Role::Kernel, kernel);
    true
}

/// U-Boot boots on after that, but moves the kernel no further.
fn has_overwritten_uimage(walk: &Walk) -> bool {
    let file = walk.file();
    let is_copy = |step: &&Step| {
        step.role == Role::Kernel && matches!(step.action, Action::Copy | Action::Unpack)
    };
    let mut places = walk.steps.iter().filter(is_copy).filter_map(|step| step.place.as_ref());
    walk.boot.file.format == FileFormat::Legacy && places.any(|place| overlap(place, &file))
}

/// Moves an arm64 Image up to its boundary, over whatever lies there. Says whether `entry` is now
/// ignored. `last` is the last image that was loaded, whose `arch` U-Boot takes for the kernel's.
pub fn align<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>, last: &Part) -> bool {
    let is_aligned = last.labels.arch == Some(Arch::Arm64)
        && kernel.is_linux()
        && knows_images(walk)
        && walk.has(Behaviour::AlignsArm64Image)
        && !has_overwritten_uimage(walk);
    if !is_aligned && !is_moved_to_start_of_ram(walk, kernel) {
        return false;
    }
    if matches!(kernel.content.kind, Kind::Other) {
        let problem = "is no Linux Image: it lacks the header that U-Boot looks for";
        walk.fault(Rule::WrongFormat, kernel, "data", problem)
            .help("give arch/arm64/boot/Image, or change `os`");
    }
    let (Some(header), true) = (kernel.content.kernel(), is_aligned) else { return true };
    if header.format != Format::Arm64Image {
        return true;
    }
    let (unit, offset) = (2 * MIB, header.text_offset.unwrap_or(0));
    let place = walk.place_of(Role::Kernel, kernel);
    let start = match (&place, walk.boot.ram().first()) {
        (Some(place), _) if header.runs_anywhere => place.start.saturating_sub(offset),
        (_, Some(bank)) if !header.runs_anywhere => bank.start,
        _ => return true,
    };
    let start =
        start.checked_next_multiple_of(unit).and_then(|it| it.checked_add(offset)).unwrap_or(start);
    if place.as_ref().is_some_and(|place| place.start == start) {
        return true;
    }
    if let (true, Some(place), true) =
        (has_stub(walk), place, walk.boot.plan.first(Role::Ramdisk).is_some_and(|it| it.is_carried))
    {
        let problem = format!(
            "is moved from {}, the only place where /chosen finds its initramfs",
            span(&place)
        );
        walk.fault(Rule::MisalignedLoad, kernel, "load", problem);
    }
    // The move takes the BSS along, so that is written now, before the DTB and the ramdisk are safe.
    let end = start.saturating_add(kernel.loaded_size());
    walk.put(Action::Move, Role::Kernel, kernel, start, kernel.loaded_size());
    walk.spread(Action::Move, Role::Kernel, kernel, end..start.saturating_add(memory_size(kernel)));
    true
}
