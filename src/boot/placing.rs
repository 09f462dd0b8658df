//! Chooses load addresses.
//!
//! Each part gets a slot: the lowest stretch that is RAM in every plan which uses the part, and that
//! none of them needs for anything else. What a plan needs comes from walking it. A slot's size is a
//! power of two, at least twice the part's, so a part can grow for long before any address changes.
//! Where RAM is too small for that, all slots shrink.

use std::collections::HashMap;
use std::ops::Range;

use super::address::kernel_alignment;
use super::loader::{self, memory_size, own_memory_size, Boot, Held, Scenario};
use super::zimage::{assumed_ram, WINDOW};
use super::{Loader, Part, Role};
use crate::content::kernel::Format;
use crate::content::ImageType;

const MIB: u64 = 1 << 20;
/// Firmware often lives at the start of RAM, and no DTB says so.
const FIRMWARE: u64 = 2 * MIB;
/// Above this a zImage need not move itself before it unpacks.
const ZIMAGE_OFFSET: u64 = 32 * MIB;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Ample,
    Modest,
    Tight,
}

impl Room {
    /// `usual` is what such a part gets while there is plenty.
    fn around(self, size: u64, usual: u64) -> u64 {
        // Headers can claim any size.
        let size = size.min(1 << 40);
        match self {
            Self::Ample => (2 * size).next_power_of_two().max(usual),
            Self::Modest => (size + size / 4).next_power_of_two().max(MIB),
            Self::Tight => (size + size / 16 + 1).next_multiple_of(MIB),
        }
    }
}

pub enum Refusal<'a> {
    /// The plan, which has no RAM that is known.
    UnknownRam(Boot<'a>),
    /// The plans that use it have no RAM in common.
    NoSharedRam(&'a Part<'a>),
    NoRoom(&'a Part<'a>),
}

pub struct Choice {
    /// One for each wanted part, in their order.
    pub addresses: Vec<u64>,
    /// From the first slot's start to the last one's end.
    pub extent: Range<u64>,
}

/// `boots` are the plans that have a kernel. `file_size` need only be rough.
pub fn choose<'a>(
    boots: &[Boot<'a>],
    wanted: &[&'a Part<'a>],
    file_size: u64,
) -> Result<Choice, Refusal<'a>> {
    let attempt = |room| Planner::new(boots, file_size, room).place_all(wanted);
    attempt(Room::Ample).or_else(|_| attempt(Room::Modest)).or_else(|_| attempt(Room::Tight))
}

struct Planner<'a, 'b> {
    boots: &'b [Boot<'a>],
    room: Room,
    /// For each part's name, the indices of the plans that use it.
    users: HashMap<&'a str, Vec<usize>>,
    /// For each plan, what is taken.
    taken: Vec<Vec<Range<u64>>>,
}

impl<'a, 'b> Planner<'a, 'b> {
    fn new(boots: &'b [Boot<'a>], file_size: u64, room: Room) -> Self {
        let mut users: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, boot) in boots.iter().enumerate() {
            for (_, part) in &boot.plan.parts {
                users.entry(&part.name).or_default().push(index);
            }
        }
        let taken = boots.iter().map(|&boot| taken_in(boot, file_size, room)).collect();
        Self { boots, room, users, taken }
    }

    fn place_all(mut self, wanted: &[&'a Part<'a>]) -> Result<Choice, Refusal<'a>> {
        let mut order: Vec<usize> = (0..wanted.len()).collect();
        // What grows most comes last, so that it moves nothing else.
        order.sort_by_key(|&index| {
            let part = wanted[index];
            (
                !part.is_kernel(),
                !part.is(ImageType::FlatDt),
                part.is_overlay(),
                part.is(ImageType::Ramdisk),
            )
        });
        let (mut addresses, mut first, mut last) = (vec![0; wanted.len()], u64::MAX, 0);
        let mut of_overlays = Vec::new();
        for index in order {
            let (part, users) = (wanted[index], self.users_of(wanted[index]));
            // Overlays are applied one at a time, so they share their slots.
            if !part.is_overlay() {
                of_overlays
                    .drain(..)
                    .for_each(|(user, slot): (usize, _)| self.taken[user].push(slot));
            }
            let (address, slot) = self.place(part, &users)?;
            (addresses[index], first, last) = (address, first.min(slot.start), last.max(slot.end));
            for user in users {
                if part.is_overlay() {
                    of_overlays.push((user, slot.clone()));
                } else {
                    self.taken[user].push(slot.clone());
                }
            }
        }
        Ok(Choice { addresses, extent: first..last })
    }

    /// A boot command may add a part that no plan has to any of them.
    fn users_of(&self, part: &Part) -> Vec<usize> {
        self.users.get(&*part.name).cloned().unwrap_or_else(|| (0..self.boots.len()).collect())
    }

    /// Its address, and all that it keeps for itself.
    fn place(&self, part: &'a Part<'a>, users: &[usize]) -> Result<(u64, Range<u64>), Refusal<'a>> {
        let mut free = Vec::from_iter(std::iter::once(0..u64::MAX));
        for boot in users.iter().map(|&user| self.boots[user]) {
            if boot.ram().is_empty() {
                return Err(Refusal::UnknownRam(boot));
            }
            free = common(&free, boot.ram());
        }
        let start_of_ram = free.first().ok_or(Refusal::NoSharedRam(part))?.start;
        let free =
            without(&free, users.iter().flat_map(|&user| self.taken[user].clone()).collect());
        let slot = if part.content.format() == Some(Format::ZImage) {
            self.place_zimage(part, &free, start_of_ram)
        } else {
            let size = self.size_of_slot(part, users);
            lowest(&free, 0, size, alignment(part))
                .map(|address| (address, address..address + size))
        };
        slot.ok_or(Refusal::NoRoom(part))
    }

    fn size_of_slot(&self, part: &Part, users: &[usize]) -> u64 {
        if part.is_kernel() {
            return self.room.around(memory_size(part), 128 * MIB);
        } else if !part.is(ImageType::FlatDt) || part.is_overlay() {
            return self.room.around(part.loaded_size(), 2 * MIB);
        }
        let stack =
            |&user: &usize| self.boots[user].plan.in_role(Role::Fdt).map(Part::loaded_size).sum();
        self.room.around(users.iter().map(stack).max().unwrap_or(0), 2 * MIB)
    }

    fn place_zimage(
        &self,
        part: &Part,
        free: &[Range<u64>],
        ram: u64,
    ) -> Option<(u64, Range<u64>)> {
        let size = self.room.around(part.loaded_size(), 16 * MIB);
        let from = if self.room == Room::Tight { ram } else { ram + ZIMAGE_OFFSET };
        let address = lowest(free, from, size, alignment(part))?;
        let window = assumed_ram(ram)..assumed_ram(ram) + WINDOW;
        let end = unpacked_end(part, address, self.room).max(address + size);
        (address + part.loaded_size() <= window.end).then_some((address, window.start..end))
    }
}

fn alignment(part: &Part) -> (u64, u64) {
    let (unit, offset) = if part.is_kernel() { kernel_alignment(part) } else { (0, 0) };
    (unit.max(MIB), offset)
}

/// A zImage moves itself behind what it unpacks to.
fn unpacked_end(zimage: &Part, address: u64, room: Room) -> u64 {
    let unpacked = zimage.content.zimage.map_or(4 * zimage.loaded_size(), |it| it.end());
    assumed_ram(address) + room.around(unpacked + zimage.loaded_size(), WINDOW)
}

/// What a plan needs before any address is chosen.
fn taken_in(boot: Boot, file_size: u64, room: Room) -> Vec<Range<u64>> {
    let mut taken = boot.target.reserved.clone();
    taken.extend(
        boot.board.iter().flat_map(|board| &board.reserved).map(|(_, range)| range.clone()),
    );
    let from = |start: u64, size: u64| start..start.saturating_add(size);
    if let (Some(first), Some(last)) = (boot.ram().first(), boot.ram().last()) {
        taken.push(from(first.start, FIRMWARE));
        let own = own_memory_size(boot).min((last.end - last.start) / 2);
        taken.push(last.end - own..last.end);
    }
    let kernel = boot.plan.first(Role::Kernel);
    for scenario in Scenario::all(boot.file.format, boot.plan, boot.target) {
        let walk = loader::walk(boot, scenario);
        if walk.knows(&walk.file()) && scenario.loader != Loader::Bare {
            // A kernel_noload runs in the file, and its BSS may reach past the end.
            let in_place =
                kernel.filter(|it| it.is(ImageType::KernelNoload)).map_or(0, memory_size);
            taken.push(from(
                walk.file_address,
                room.around(file_size.saturating_add(in_place), 64 * MIB),
            ));
        }
        for holding in
            walk.holdings.iter().filter(|it| it.held != Held::Stored && walk.knows(&it.range))
        {
            let (part, start) = (holding.part, holding.range.start);
            taken.push(match holding.held {
                Held::Loaded if part.content.format() == Some(Format::ZImage) => {
                    assumed_ram(start)..unpacked_end(part, start, room).max(holding.range.end)
                }
                Held::Loaded if part.is_kernel() => {
                    from(start, room.around(memory_size(part), 128 * MIB))
                }
                _ => holding.range.start..holding.range.end.saturating_add(MIB),
            });
        }
    }
    taken.sort_by_key(|range| (range.start, range.end));
    taken.dedup();
    taken
}

/// The lowest address, not below `from`, that is a multiple of `unit` plus `offset` and has room.
fn lowest(free: &[Range<u64>], from: u64, size: u64, (unit, offset): (u64, u64)) -> Option<u64> {
    free.iter().find_map(|range| {
        let base = range.start.max(from).saturating_sub(offset).checked_next_multiple_of(unit)?;
        let address = base.checked_add(offset)?;
        (address.checked_add(size)? <= range.end).then_some(address)
    })
}

/// Both lists are sorted, and so is the result.
fn common(one: &[Range<u64>], other: &[Range<u64>]) -> Vec<Range<u64>> {
    let gaps = without(one, other.to_vec());
    without(one, gaps)
}

fn without(free: &[Range<u64>], mut taken: Vec<Range<u64>>) -> Vec<Range<u64>> {
    taken.sort_by_key(|range| range.start);
    let (mut left, mut taken, mut covered) = (Vec::new(), taken.iter().peekable(), 0);
    for range in free {
        let mut start = range.start.max(covered);
        while let Some(next) = taken.next_if(|next| next.start < range.end) {
            left.push(start..next.start);
            covered = covered.max(next.end);
            start = start.max(covered);
        }
        left.push(start..range.end);
    }
    left.retain(|range| !range.is_empty());
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_cut_across_banks() {
        let banks = [0..10, 20..30, 40..50];
        assert_eq!(without(&banks, vec![8..22, 2..4, 3..5, 25..45]), [0..2, 5..8, 22..25, 45..50]);
        assert_eq!(common(&banks, &[5..25, 49..99]), [5..10, 20..25, 49..50]);
    }
}
