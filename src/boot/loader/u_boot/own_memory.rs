//! U-Boot lives at the top of RAM: its code, then malloc's memory, then its stack. Just below, it
//! finds room for the ramdisk and the DTB.

use crate::boot::address::overlap;
use crate::boot::loader::record::{span, Action, Step};
use crate::boot::loader::{Boot, Walk};
use crate::boot::{Behaviour, Part, Role, Target};
use crate::diagnostic::{size, Rule};

/// No U-Boot is smaller.
const SMALLEST_CODE: u64 = 512 << 10;
/// What a `.config` does not tell: the code, page tables, a frame buffer and EFI's pools.
const UNTOLD: u64 = 16 << 20;
const USUAL_HEAP_AND_STACK: u64 = 48 << 20;

fn heap_and_stack(target: &Target) -> Option<u64> {
    Some(target.number("SYS_MALLOC_LEN")?.saturating_add(target.number("STACK_SIZE").unwrap_or(0)))
}

/// The most that it may use, with the ramdisk and the DTB that it moves there.
pub fn own_memory_size(boot: Boot) -> u64 {
    let moved = boot.plan.in_role(Role::Ramdisk).chain(boot.plan.in_role(Role::Fdt));
    let moved: u64 = moved.map(Part::loaded_size).sum();
    heap_and_stack(boot.target).unwrap_or(USUAL_HEAP_AND_STACK).saturating_add(UNTOLD + moved)
}

/// Only RAM that the user has stated is known to end where U-Boot takes it to.
pub fn check(walk: &mut Walk) {
    let target = walk.boot.target;
    let Some(top) = target.ram.last().map(|bank| bank.end) else { return };
    // With several banks, or RAM past 4 GiB, boards differ in where they put it.
    let is_top = target.ram.len() == 1 && top <= 1 << 32;
    let (told, at_most) = (heap_and_stack(target), own_memory_size(walk.boot));
    let writes = |step: &&Step| matches!(step.action, Action::Copy | Action::Unpack | Action::Move);
    let steps: Vec<Step> = walk.steps.iter().filter(writes).cloned().collect();
    for Step { action, role, part, place } in steps {
        let Some(place) =
            place.filter(|place| place.end <= top && place.end > top.saturating_sub(at_most))
        else {
            continue;
        };
        let is_guarded =
            role == Role::Kernel && action != Action::Move && walk.has(Behaviour::GuardsOwnMemory);
        let guarded = told.unwrap_or(0).saturating_add(SMALLEST_CODE);
        let is_certain = is_top && is_guarded && place.end > top.saturating_sub(guarded);
        let problem = format!(
            "{} {}, in the last {} of RAM, which U-Boot may use itself",
            action.phrase(),
            span(&place),
            size(at_most.next_multiple_of(1 << 20))
        );
        walk.fault(Rule::OverwritesLoader, part, "load", problem).certain(is_certain);
    }
}

/// The file must get into RAM first. One that does not even begin there lies in flash.
pub fn check_file<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>) {
    let (target, file) = (walk.boot.target, walk.file());
    let Some(bank) = target.ram.iter().find(|bank| bank.contains(&file.start)) else { return };
    let own = target.number("SYS_MALLOC_LEN").unwrap_or(0).saturating_add(SMALLEST_CODE);
    let (rule, place, is_certain) = if file.end > bank.end {
        (Rule::OutsideMemory, "runs past the end of RAM", true)
    } else if target.ram.last() == Some(bank) && file.end > bank.end.saturating_sub(own) {
        (Rule::OverwritesLoader, "reaches into U-Boot's own memory", false)
    } else if target.reserved.iter().any(|reserved| overlap(reserved, &file)) {
        (Rule::InReservedMemory, "reaches into reserved memory", true)
    } else {
        return;
    };
    let problem = format!("is in a file that lies at {}, and so {place}", span(&file));
    walk.fault(rule, kernel, "", problem).certain(is_certain).help("load the file lower");
}
