//! A loader that knows no header: it puts the file somewhere, and jumps to it.

use super::record::Action;
use super::{kernel, Walk};
use crate::boot::Role;

pub fn jump(walk: &mut Walk) {
    let Some(file) = walk.boot.plan.first(Role::Kernel) else { return };
    match walk.address_of(file) {
        Some(address) => walk.put(Action::Copy, Role::Kernel, file, address, file.stored.len()),
        None => walk.take_away(Action::Copy, Role::Kernel, file),
    }
    kernel::start(walk, file);
}
