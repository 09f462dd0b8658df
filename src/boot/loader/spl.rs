//! U-Boot's SPL, which loads firmware and U-Boot proper, and checks next to nothing.

use std::ops::Range;

use super::record::{span, Action};
use super::{kernel, Walk};
use crate::boot::address::overlap;
use crate::boot::{FileFormat, Loader, Part, Role};
use crate::content::kernel::Format;
use crate::content::{Arch, ImageType, Kind, Os};
use crate::diagnostic::{Advice, Rule};
use crate::dtb;

/// What SPL adds to the DTB, about the images that it has loaded.
const DTB_GROWTH: u64 = 8 << 10;
/// About what U-Boot uses of its first stack, with its early heap.
const FIRST_STACK: u64 = 64 << 10;

pub fn load(walk: &mut Walk) {
    let plan = walk.boot.plan;
    let roles = [Role::Firmware, Role::Kernel, Role::Loadable];
    let Some((role, first)) = roles.into_iter().find_map(|role| Some((role, plan.first(role)?)))
    else {
        return;
    };
    let others = walk
        .parts(Role::Loadable)
        .filter(|part| part.name != first.name)
        .map(|part| (Role::Loadable, part));
    let parts: Vec<(Role, &Part)> = [(role, first)].into_iter().chain(others).collect();
    // Unless it is told where, SPL reads the file from its flash as it goes.
    if walk.boot.target.fit_address.is_some() && walk.boot.target.places_for(Loader::Spl) {
        parts.iter().for_each(|&(role, part)| walk.expect(role, part));
    }
    let mut has_given_dtb = false;
    for (index, &(role, part)) in parts.iter().enumerate() {
        check_form(walk, part);
        load_part(walk, role, part, index == 0);
        if matches!(part.labels.os, Some(Os::UBoot | Os::Linux)) {
            check_link_address(walk, part);
            give_dtb(walk, role, part);
            has_given_dtb = true;
        }
    }
    doubt_what_the_board_decides(walk);
    check_next_stage(walk, first, has_given_dtb);
    check_own_memory(walk);
    let is_started = |part: &Part| part.name == first.name || part.labels.os == Some(Os::UBoot);
    for &(role, part) in
        parts.iter().filter(|(_, part)| is_started(part) && part.labels.entry != Some(0))
    {
        kernel::check_entry(walk, role, part);
    }
    if role == Role::Kernel && first.is_linux() {
        return start_linux(walk, first);
    }
    let place = walk.place_of(role, first).map(|place| place.start..place.start);
    walk.step(Action::Start, role, first, place);
}

/// Falcon mode.
fn start_linux<'a>(walk: &mut Walk<'a>, linux: &'a Part<'a>) {
    if let Some(ramdisk) = walk.boot.plan.first(Role::Ramdisk) {
        walk.fault(Rule::UbootLacks, ramdisk, "", "is a ramdisk, which SPL does not load")
            .certain(false);
    }
    kernel::start(walk, linux);
}

/// A board may drop all but one of several loadables for one address, as TI's do; and TF-A and
/// OP-TEE have parts for SRAM, which nobody counts as RAM.
fn doubt_what_the_board_decides(walk: &mut Walk) {
    let may_choose = walk.boot.target.has("SPL_FIT_IMAGE_POST_PROCESS") != Some(false);
    let is_data = |part: &Part| part.has_role(Role::Loadable) && part.labels.os != Some(Os::UBoot);
    for fault in &mut walk.faults {
        let part = fault.part;
        let is_rival =
            |(_, other): (Role, &Part)| is_data(other) && other.labels.load == part.labels.load;
        if fault.rule == Rule::LoadOverlap && is_data(part) && fault.other.is_some_and(is_rival) {
            fault.is_certain &= !may_choose;
        } else if fault.rule == Rule::OutsideMemory {
            let is_secure = matches!(part.labels.os, Some(Os::ArmTrustedFirmware | Os::Tee));
            fault.certain(!is_secure).advise(Advice::StateSram);
        }
    }
}

fn check_form<'a>(walk: &mut Walk<'a>, part: &'a Part<'a>) {
    let is_run =
        matches!(part.labels.os, Some(Os::UBoot | Os::ArmTrustedFirmware | Os::Opensbi | Os::Tee))
            || part.has_role(Role::Firmware);
    if is_run && part.content.format() == Some(Format::Elf) {
        let help = "give its flat binary, or one image for each of its segments";
        walk.fault(Rule::WrongFormat, part, "data", "is an ELF file, and SPL copies it as it is")
            .help(help);
    } else if is_run
        && matches!(
            part.content.kind,
            Kind::DeviceTree(_) | Kind::Legacy | Kind::Text | Kind::WebPage
        )
    {
        walk.fault(Rule::WrongFormat, part, "data", "is no program, and SPL copies it as it is")
            .help("check which file was given for it");
    }
    check_packing(walk, part);
}

fn check_packing<'a>(walk: &mut Walk<'a>, part: &'a Part<'a>) {
    let lacks = match part.packing() {
        _ if walk.boot.target.has_full_spl() == Some(true) => return,
        _ if part.has_cipher => "is encrypted, and SPL does not decrypt".into(),
        Some(compression) if !Loader::Spl.has_compression(compression) => {
            format!("has compression `{}`, and SPL unpacks only gzip and lzma", compression.name())
        }
        _ => return,
    };
    let is_certain = walk.boot.target.has_full_spl().is_some();
    walk.fault(Rule::UbootLacks, part, "compression", lacks)
        .certain(is_certain)
        .help("only CONFIG_SPL_LOAD_FIT_FULL adds that");
}

fn load_part<'a>(walk: &mut Walk<'a>, role: Role, part: &'a Part<'a>, is_first: bool) {
    let action = Action::loading(part);
    let by_default = if is_first { walk.boot.target.number("TEXT_BASE") } else { None };
    // SPL knows no kernel_noload, and goes by its `load` too.
    let of_noload = if part.is(ImageType::KernelNoload) { part.labels.load } else { None };
    match walk.address_of(part).or(of_noload).or(by_default) {
        Some(address) => walk.put(action, role, part, address, part.loaded_size()),
        None => walk.take_away(action, role, part),
    }
    if part.labels.load.is_none() && !(is_first && part.labels.os == Some(Os::UBoot)) {
        let problem = if is_first {
            "has no `load`, so SPL puts it where U-Boot belongs"
        } else {
            "has no `load`, which SPL needs for every loadable"
        };
        let is_certain = !is_first && part.labels.os == Some(Os::UBoot);
        walk.fault(Rule::MissingProperty, part, "load", problem)
            .certain(is_certain)
            .help("add `load = <ADDRESS>;`");
    }
}

fn check_link_address<'a>(walk: &mut Walk<'a>, part: &'a Part<'a>) {
    let target = walk.boot.target;
    let (Some(Os::UBoot), Some(base), Some(load)) =
        (part.labels.os, target.number("TEXT_BASE"), part.address())
    else {
        return;
    };
    if load != base && target.has("POSITION_INDEPENDENT") != Some(true) {
        let problem = format!(
            "is loaded to {load:#x}, and this U-Boot is linked for CONFIG_TEXT_BASE, {base:#x}"
        );
        walk.fault(Rule::WrongLinkAddress, part, "load", problem)
            .help(format!("load it to {base:#x}"));
    }
}

/// U-Boot looks for its DTB at its own end, so one with no address goes there.
fn give_dtb<'a>(walk: &mut Walk<'a>, role: Role, taker: &'a Part<'a>) {
    let Some(dtb) = walk.boot.plan.first(Role::Fdt) else { return };
    check_packing(walk, dtb);
    if let (Some(overlay), Some(false)) =
        (walk.parts(Role::Fdt).nth(1), walk.boot.target.has("SPL_LOAD_FIT_APPLY_OVERLAY"))
    {
        let problem =
            "is an overlay, and this SPL is built without CONFIG_SPL_LOAD_FIT_APPLY_OVERLAY";
        walk.fault(Rule::UbootLacks, overlay, "", problem).certain(false);
    }
    let after = walk
        .place_of(role, taker)
        .and_then(|place| place.end.checked_next_multiple_of(dtb::ALIGNMENT));
    let Some(start) = walk.address_of(dtb).or(after) else {
        return walk.take_away(Action::Copy, Role::Fdt, dtb);
    };
    let action = Action::loading(dtb);
    let end = start.saturating_add(dtb.loaded_size());
    walk.put(action, Role::Fdt, dtb, start, dtb.loaded_size());
    walk.spread(Action::Grow, Role::Fdt, dtb, end..end.saturating_add(DTB_GROWTH));
    let target = walk.boot.target;
    let looks_at_own_end =
        target.has("OF_SEPARATE") == Some(true) && target.has("OF_BOARD") == Some(false);
    if looks_at_own_end
        && taker.labels.os == Some(Os::UBoot)
        && after.is_some_and(|after| after != start)
    {
        let problem =
            format!("is loaded to {start:#x}, and this U-Boot looks for its DTB at its own end");
        // A board's own code may look elsewhere.
        walk.fault(Rule::MissingDtb, dtb, "load", problem).certain(false).help("remove its `load`");
    }
    if start % dtb::ALIGNMENT != 0 {
        walk.fault(
            Rule::MisalignedLoad,
            dtb,
            "load",
            format!("lies at {}, off the 8-byte boundary that U-Boot needs", span(&(start..end))),
        );
    }
}

/// TF-A and OpenSBI go on to the image that is marked as U-Boot, and hand it the DTB.
fn check_next_stage<'a>(walk: &mut Walk<'a>, first: &'a Part<'a>, has_next: bool) {
    let (plan, is_opensbi) = (walk.boot.plan, first.labels.os == Some(Os::Opensbi));
    if walk.boot.file.format != FileFormat::Fit {
        return;
    }
    let is_next_stage = matches!(first.labels.os, Some(Os::UBoot | Os::Linux));
    let starts_opensbi = walk.boot.target.has("SPL_OPENSBI");
    let may_be_opensbi = starts_opensbi.unwrap_or(first.labels.arch == Some(Arch::Riscv));
    if has_next && may_be_opensbi && !is_opensbi && !is_next_stage {
        let problem =
            "is started first, but is not marked as OpenSBI, so it is not told where U-Boot is";
        let help = walk.boot.file.relabel("os", "opensbi");
        walk.fault(Rule::WrongOs, first, "os", problem)
            .certain(starts_opensbi.is_some())
            .help(help);
    } else if starts_opensbi == Some(true) && first.labels.os == Some(Os::UBoot) {
        let problem = "is started first, and this U-Boot is built to run under OpenSBI";
        walk.fault(Rule::WrongOs, first, "os", problem).help("name OpenSBI as the `firmware`");
    } else if !has_next && (is_opensbi || plan.names_dtb) {
        let problem = "is started, but no image has `os = \"u-boot\"`, so none gets the DTB";
        walk.fault(Rule::WrongOs, first, "os", problem)
            .certain(is_opensbi)
            .help("mark U-Boot proper so");
    } else if is_opensbi && !plan.names_dtb {
        walk.fault(
            Rule::MissingDtb,
            first,
            "",
            "is OpenSBI, and gets no device tree from its configuration",
        )
        .certain(false)
        .help("give the configuration an `fdt`");
    }
}

/// Memory that no image holds, but which the `.config` shows to be in use.
fn own_memory(walk: &Walk) -> Vec<(&'static str, Range<u64>)> {
    let number = |option| walk.boot.target.number(option);
    let bss = number("SPL_BSS_START_ADDR").zip(number("SPL_BSS_MAX_SIZE"));
    let bss = bss.map(|(start, size)| ("SPL's own variables", start..start.saturating_add(size)));
    let stack = number("CUSTOM_SYS_INIT_SP_ADDR");
    let stack = stack.map(|top| ("U-Boot's first stack", top.saturating_sub(FIRST_STACK)..top));
    bss.into_iter().chain(stack).collect()
}

fn check_own_memory(walk: &mut Walk) {
    for (name, own) in own_memory(walk) {
        let Some(holding) =
            walk.holdings.iter().find(|it| it.is_needed && overlap(&it.range, &own)).cloned()
        else {
            continue;
        };
        let problem = format!(
            "lies at {}, where the .config has {name}: {}",
            span(&holding.range),
            span(&own)
        );
        walk.fault(Rule::OverwritesLoader, holding.part, "load", problem).certain(false);
    }
}
