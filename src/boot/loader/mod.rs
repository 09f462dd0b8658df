//! Does to a plan what the real loader would, and records each step.
//!
//! A loader is a short function on a `Walk`, which knows what lies where in RAM and whether it is
//! still needed. Most faults are then one fact: a step wrote over bytes that a later step, or the
//! kernel, needs. The same record draws the memory map, explains a finding and tests a candidate
//! address. What is not known of the board is not guessed: there is a `Scenario` for each
//! possibility, and the caller walks them all.

mod bare;
mod barebox;
mod kernel;
mod record;
mod scenario;
mod spl;
mod u_boot;
mod walk;

pub use kernel::memory_size;
pub use record::{span, Action, Fault, Held, Step};
pub use scenario::Scenario;
pub use u_boot::{own_memory_size, UNPACK_RATIO};
pub use walk::{Boot, Walk};

use super::Loader;

pub fn walk<'a>(boot: Boot<'a>, scenario: Scenario) -> Walk<'a> {
    let mut walk = Walk::new(boot, scenario);
    match scenario.loader {
        Loader::UBoot => u_boot::bootm(&mut walk),
        Loader::Spl => spl::load(&mut walk),
        Loader::Barebox => barebox::bootm(&mut walk),
        Loader::Bare => bare::jump(&mut walk),
    }
    walk
}
