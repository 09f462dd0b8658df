//! Which RAM a zImage uses while it unpacks itself.

use std::ops::Range;

/// A zImage takes its own address, rounded down to this, for the start of RAM.
pub const WINDOW: u64 = 128 << 20;
/// Linux's largest, for when a zImage does not give its own.
pub const MAX_TEXT_OFFSET: u64 = 0x30_8000;
/// For the unpacker's heap and stack, and for the DTB to grow as the loader's ATAGs are merged.
const HEADROOM: u64 = 2 << 20;
const PAGE: u64 = 4096;

/// What a zImage with an appended DTB takes for the start of RAM. It reads no memory node.
pub fn assumed_ram(load: u64) -> u64 {
    load - load % WINDOW
}

/// From the start of RAM to the end of the unpacked kernel. Where RAM begins past `assumed_ram`, a
/// kernel that was built for this board alone unpacks there, so the range goes by that.
pub fn unpacked_range(memory: &[Range<u64>], load: u64, kernel_end: u64) -> Range<u64> {
    let bank = memory.iter().find(|bank| bank.contains(&load));
    let start = assumed_ram(load).max(bank.map_or(0, |bank| bank.start));
    start..start.saturating_add(kernel_end)
}

/// The first address that unpacking leaves alone. A zImage that is in the way moves itself and
/// its DTB, together `length` bytes, to just past the unpacked kernel.
pub fn safe_address(unpacked: &Range<u64>, load: u64, length: u64) -> u64 {
    let end = load.max(unpacked.end).saturating_add(length + HEADROOM);
    end.checked_next_multiple_of(PAGE).unwrap_or(u64::MAX)
}
