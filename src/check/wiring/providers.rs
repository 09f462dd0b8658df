//! Devices that wait for a provider that is turned off.
//!
//! Clocks and DMA channels are left out: drivers commonly do without those that are not there.

use rustc_hash::FxHashSet;

use super::devices::{Devices, Site};
use super::reporter::{Description, Reporter};
use crate::diagnostic::Rule;
use crate::tree::links::names_gpios;
use crate::tree::NodeId;

/// What a property's providers are, if a driver needs them.
fn kind_of(property: &str) -> Option<&'static str> {
    match property {
        "pwms" => Some("PWM"),
        "resets" => Some("reset controller"),
        "phys" | "phy-handle" => Some("PHY"),
        _ if property.ends_with("-supply") => Some("supply"),
        _ if names_gpios(property) => Some("GPIO controller"),
        _ => None,
    }
}

/// `off` is the node whose `status` disables the provider.
fn is_optional(devices: &Devices, site: Site, off: NodeId) -> bool {
    let parent_has = |name| devices.tree[off].parent().is_some_and(|it| devices.has(it, name));
    match site.property.name.as_str() {
        // Linux does not wait for a port of a PHY that has probed, or for a stand-in for a PHY.
        "phys" => {
            devices.is_compatible(off, &["usb-nop-xceiv"])
                || !devices.has(off, "compatible")
                    && devices.has(off, "#phy-cells")
                    && parent_has("reg")
        }
        // The channels of an MDIO mux lead to slots, which the loader turns on as it finds cards.
        "phy-handle" => parent_has("mdio-parent-bus"),
        _ => false,
    }
}

pub fn disabled_provider<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    for &node in &devices.enabled {
        let mut reported = FxHashSet::default();
        for property in &devices.tree[node].properties {
            let Some(kind) = kind_of(&property.name) else { continue };
            let site = Site { node, property };
            for (_, provider) in devices.references(site) {
                let Some(status) = devices.disabled_at(provider) else { continue };
                if is_optional(devices, site, status.node) || !reported.insert(status.node) {
                    continue;
                }
                reporter.flag(Rule::DisabledProvider, site, || {
                    let [user, name] = [node, provider].map(|it| devices.name(it));
                    let message = format!("`{user}` needs the {kind} `{name}`, which is disabled");
                    Description::new(message).with(status, "it is turned off here")
                });
            }
        }
    }
}
