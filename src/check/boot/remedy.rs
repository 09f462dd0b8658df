//! What to do about a fault in an address. A suggested address has passed every walk itself.

use crate::boot::address::kernel_alignment;
use crate::boot::loader::{walk, Boot, Fault, Held, Scenario};
use crate::boot::{Loader, Part};
use crate::content::ImageType;

const MOST_CANDIDATES: usize = 24;

pub fn remedy(boot: Boot, fault: &Fault) -> Option<String> {
    let (part, name) = (fault.part, &fault.part.name);
    if part.is(ImageType::KernelNoload) {
        return Some(
            "store it last in the file, or give it type `kernel` and a load address".into(),
        );
    }
    // Firmware and U-Boot proper are linked for their addresses.
    if boot.target.loader_of(boot.file.format, boot.plan) == Some(Loader::Spl) {
        return None;
    }
    let moves = if part.labels.entry.is_some() { "`load` and `entry`" } else { "`load`" };
    Some(format!("{:#x} is free: move {moves} of `{name}` there", free_address(boot, part)?))
}

/// The lowest address from its own on, else from the start of RAM, at which no walk finds fault with a part.
fn free_address<'a>(boot: Boot<'a>, part: &'a Part<'a>) -> Option<u64> {
    let scenarios = Scenario::all(boot.file.format, boot.plan, boot.target);
    let usual = walk(boot, *scenarios.last()?);
    let own = usual
        .holdings
        .iter()
        .find(|it| it.held == Held::Loaded && it.part.name == part.name)?
        .range
        .start;
    let (unit, offset) = if part.is_kernel() { kernel_alignment(part) } else { (0, 0) };
    let align = |address: u64| {
        address
            .saturating_sub(offset)
            .checked_next_multiple_of(unit.max(1 << 20))?
            .checked_add(offset)
    };

    let taken = usual.holdings.iter().map(|it| it.range.end);
    let reserved = boot
        .board
        .iter()
        .flat_map(|board| &board.reserved)
        .map(|it| &it.1)
        .chain(&boot.target.reserved);
    let file_end = usual.file().end;
    let edges = taken
        .chain(reserved.map(|it| it.end))
        .chain(boot.ram().iter().map(|it| it.start))
        .chain([own, file_end]);
    let mut candidates: Vec<u64> =
        edges.filter_map(align).filter(|&it| usual.knows(&(it..it))).collect();
    candidates.sort_by_key(|&candidate| (candidate < own, candidate));
    candidates.dedup();

    let is_involved = |fault: &Fault| {
        fault.label == "load"
            && (fault.part.name == part.name
                || fault.other.is_some_and(|it| it.1.name == part.name))
    };
    let fits = |&address: &u64| {
        let boot = Boot { trial: Some((part, address)), ..boot };
        scenarios.iter().all(|&scenario| !walk(boot, scenario).faults.iter().any(is_involved))
    };
    let found = candidates.into_iter().take(MOST_CANDIDATES).find(fits)?;
    // Back into the segment that the source uses.
    Some(found.wrapping_add(part.labels.load?.wrapping_sub(own)))
}
