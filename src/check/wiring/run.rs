//! Runs every rule on one board's tree.

use std::ops::Range;

use super::devices::Devices;
use super::reporter::{leave_unchecked, Reporter};
use super::{buses, console, gpios, partitions, pins, providers, registers, reserved};
use crate::diagnostic::Report;
use crate::tree::{overlay, Tree};

/// `ram` is the board's RAM if the user has stated it, and else empty.
pub fn run(tree: &Tree, ram: &[Range<u64>], report: &mut Report) {
    if overlay::is_overlay(tree) {
        let reason = "it is an overlay without its base".into();
        return leave_unchecked(tree, "the wiring", reason, report);
    }
    let (devices, reporter) = (&Devices::of(tree), &mut Reporter::new(tree, report));
    pins::pin_conflict(devices, reporter);
    pins::missing_pin_state(devices, reporter);
    gpios::check(devices, reporter);
    providers::disabled_provider(devices, reporter);
    buses::bus_address_conflict(devices, reporter);
    registers::register_overlap(devices, reporter);
    reserved::check(devices, ram, reporter);
    partitions::check(devices, reporter);
    console::dead_console(devices, reporter);
}
