//! Which device holds which GPIO.
//!
//! A driver requests each line that its node's `…-gpios` name, and a controller requests its hogs.
//! Linux refuses a second request for a line, unless the driver offers to share it. `claims` lists
//! the requests, `sharing` those that do no harm, and `lines` knows how many a controller has.

mod claims;
mod lines;
mod sharing;

use rustc_hash::{FxHashMap, FxHashSet};

use super::devices::Devices;
use super::reporter::{Description, Reporter};
use crate::diagnostic::Rule;
pub use claims::{claims, Claim};
use sharing::can_share;

pub(super) fn check<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    let claims = claims(devices);
    gpio_conflict(devices, &claims, reporter);
    gpio_out_of_range(devices, &claims, reporter);
}

/// Each claim that Linux would refuse, after the first claim on its line.
pub fn conflicts<'c, 't>(devices: &Devices, claims: &'c [Claim<'t>]) -> Vec<[&'c Claim<'t>; 2]> {
    let (mut holders, mut conflicts) = (FxHashMap::default(), Vec::new());
    for claim in claims {
        let holder: &Claim = holders.entry((claim.controller, &claim.line)).or_insert(claim);
        if !std::ptr::eq(holder, claim) && !can_share(devices, holder, claim) {
            conflicts.push([holder, claim]);
        }
    }
    conflicts
}

fn gpio_conflict<'t>(devices: &Devices<'t>, claims: &[Claim<'t>], reporter: &mut Reporter<'t>) {
    let mut reported = FxHashSet::default();
    for [holder, claim] in conflicts(devices, claims) {
        if !reported.insert([holder, claim].map(|it| (it.site.node, &it.site.property.name))) {
            continue;
        }
        reporter.flag(Rule::GpioConflict, claim.site, || {
            let [one, other] = [claim, holder].map(|it| devices.name(it.site.node));
            let gpio =
                format!("GPIO {} of `{}`", claim.line_name(), devices.name(claim.controller));
            let message = if claim.site.node == holder.site.node {
                format!("`{one}` claims {gpio} twice")
            } else {
                format!("`{one}` and `{other}` both claim {gpio}")
            };
            let note = if holder.is_hog { "the other claim, a hog" } else { "the other claim" };
            Description::new(message).with(holder.site, note)
        });
    }
}

fn gpio_out_of_range<'t>(devices: &Devices<'t>, claims: &[Claim<'t>], reporter: &mut Reporter<'t>) {
    for claim in claims {
        let (&[line], Some((count, stated))) =
            (&claim.line[..], lines::count(devices, claim.controller))
        else {
            continue;
        };
        if line >= count {
            reporter.flag(Rule::GpioOutOfRange, claim.site, || {
                let message = format!(
                    "`{}` asks for GPIO {line} of `{}`, whose last is {}",
                    claim.site.property.name,
                    devices.name(claim.controller),
                    count - 1
                );
                Description::new(message).with(stated, format!("this gives it {count} lines"))
            });
        }
    }
}
