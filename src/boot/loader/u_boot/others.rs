//! All that `bootm` loads before the kernel.

use std::ops::Range;

use crate::boot::address::overlap;
use crate::boot::loader::record::{span, Action};
use crate::boot::loader::Walk;
use crate::boot::{Behaviour, FileFormat, Part, Role};
use crate::diagnostic::{size, Advice, Rule};
use crate::dtb;

/// `bootm` gives anything but a kernel this many times its packed size to unpack into.
pub const UNPACK_RATIO: u64 = 20;
/// Hardly any board gives malloc more.
const LARGE_HEAP: u64 = 32 << 20;

/// Gives the last image that it loaded from a FIT.
pub fn load_all<'a>(walk: &mut Walk<'a>, ramdisk: Option<&'a Part<'a>>) -> Option<&'a Part<'a>> {
    let mut last = None;
    let is_own = |part: &&Part| !part.is_carried;
    for (role, part) in [(Role::Setup, walk.boot.plan.first(Role::Setup)), (Role::Ramdisk, ramdisk)]
    {
        if let Some(part) = part.filter(is_own) {
            load(walk, role, part);
            last = Some(part);
        }
    }
    let mut dtbs = walk.parts(Role::Fdt).filter(is_own);
    if let Some(base) = dtbs.next() {
        let overlays: Vec<&Part> = dtbs.collect();
        load_dtb(walk, base, &overlays);
        last = overlays.last().copied().or(Some(base));
    }
    for part in walk.parts(Role::Loadable) {
        load(walk, Role::Loadable, part);
        // Without an address nobody could find it again.
        if part.address().unwrap_or(0) == 0 {
            walk.release(Role::Loadable, part);
        }
        last = Some(part);
    }
    if walk.boot.file.format != FileFormat::Fit {
        return None;
    }
    last
}

/// An encrypted image is decrypted into malloc's memory first.
pub fn decrypt<'a>(walk: &mut Walk<'a>, role: Role, part: &'a Part<'a>) {
    if part.has_cipher {
        check_heap(walk, part, part.stored.len(), "to be decrypted");
        walk.take_away(Action::Decrypt, role, part);
    }
}

fn check_heap<'a>(walk: &mut Walk<'a>, part: &'a Part<'a>, wanted: u64, purpose: &str) {
    let heap = walk.boot.target.number("SYS_MALLOC_LEN");
    if wanted < heap.unwrap_or(LARGE_HEAP) {
        return;
    }
    let has = heap
        .map_or("few boards have as much".into(), |heap| format!("this one has {}", size(heap)));
    let problem = format!("needs {} from U-Boot's malloc {purpose}, and {has}", size(wanted));
    walk.fault(Rule::HeapTooSmall, part, "data", problem)
        .certain(heap.is_some())
        .help("raise CONFIG_SYS_MALLOC_LEN");
}

fn load<'a>(walk: &mut Walk<'a>, role: Role, part: &'a Part<'a>) {
    decrypt(walk, role, part);
    // For a ramdisk or a loadable, 0 means that it stays where it is.
    let address = walk.address_of(part).filter(|&address| address != 0 || role == Role::Fdt);
    let action = Action::loading(part);
    match (address, action) {
        (Some(address), _) => walk.put(action, role, part, address, part.loaded_size()),
        (None, _) if part.has_placeholder_address() => walk.take_away(action, role, part),
        (None, Action::Unpack) => {
            check_heap(
                walk,
                part,
                UNPACK_RATIO * part.stored.len(),
                "to be unpacked without a `load`",
            );
            walk.take_away(action, role, part);
        }
        (None, _) => walk.step(Action::Keep, role, part, walk.place_of(role, part)),
    }
}

fn load_dtb<'a>(walk: &mut Walk<'a>, base: &'a Part<'a>, overlays: &[&'a Part<'a>]) {
    load(walk, Role::Fdt, base);
    let misaligned =
        walk.place_of(Role::Fdt, base).filter(|place| place.start % dtb::ALIGNMENT != 0);
    if let (Some(place), true) = (misaligned, walk.has(Behaviour::MindsDtbAlignment)) {
        // It takes a copy only from a FIT, and looks at what it has unpacked before that.
        if walk.boot.file.format != FileFormat::Fit || base.packing().is_some() {
            report_misaligned(walk, base, &place);
        }
        walk.take_away(Action::Copy, Role::Fdt, base);
    }
    if overlays.is_empty() {
        return;
    }
    if walk.has(Behaviour::AppliesOverlaysInHeap) {
        apply_in_heap(walk, base, overlays);
    } else {
        apply_in_place(walk, base, overlays);
    }
}

fn apply_in_heap<'a>(walk: &mut Walk<'a>, base: &'a Part<'a>, overlays: &[&'a Part<'a>]) {
    walk.take_away(Action::Copy, Role::Fdt, base);
    for &overlay in overlays {
        if overlay.packing().is_some() {
            let problem = "is a compressed overlay, which is not unpacked, and so not applied";
            walk.fault(Rule::CompressedOverlay, overlay, "compression", problem)
                .help("store it uncompressed");
        }
        walk.take_away(Action::Apply, Role::Fdt, overlay);
    }
}

fn apply_in_place<'a>(walk: &mut Walk<'a>, base: &'a Part<'a>, overlays: &[&'a Part<'a>]) {
    let place = walk.place_of(Role::Fdt, base);
    if let (Some(place), None) = (&place, walk.address_of(base)) {
        // After the tree U-Boot lets it grow, over whatever follows it.
        let is_refused = overlap(place, &walk.header());
        let fault = walk.fault(
            Rule::OverlayWithoutLoad,
            base,
            "load",
            "gets overlays, but has no `load` address to grow at",
        );
        fault
            .certain(is_refused)
            .help("give it one with 1 MiB free behind it")
            .advise(Advice::GiveDtbLoad);
        return;
    }
    let mut end = place.as_ref().map_or(0, |place| place.end);
    for &overlay in overlays {
        // Its own `load` is ignored.
        decrypt(walk, Role::Fdt, overlay);
        if place.is_some() {
            let grown = end..end.saturating_add(overlay.loaded_size());
            end = grown.end;
            walk.spread(Action::Grow, Role::Fdt, base, grown);
        }
        walk.release(Role::Fdt, overlay);
        walk.step(Action::Apply, Role::Fdt, overlay, place.clone());
    }
}

pub fn report_misaligned<'a>(walk: &mut Walk<'a>, dtb: &'a Part<'a>, place: &Range<u64>) {
    let problem = format!("lies at {}, off the 8-byte boundary that it needs", span(place));
    if walk.address_of(dtb).is_some() {
        walk.fault(Rule::MisalignedLoad, dtb, "load", problem);
        return;
    }
    let help = match walk.boot.file.format {
        _ if walk.file_address % dtb::ALIGNMENT != 0 => "load the file at a multiple of 8",
        FileFormat::Fit => "build the image again with mkfit, which aligns it",
        _ => "add four zero bytes to the ramdisk before it",
    };
    walk.fault(Rule::MisalignedDtb, dtb, "data", problem).help(help);
}
