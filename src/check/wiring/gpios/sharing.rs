//! The ways in which two nodes may name one GPIO with no harm.

use super::claims::Claim;
use crate::check::wiring::buses::are_alternatives;
use crate::check::wiring::devices::Devices;

/// Ethernet PHYs whose drivers ask for these as shared lines.
const SHARED_BY_PHYS: [&str; 2] = ["coma-mode-gpios", "load-save-gpios"];

pub fn can_share(devices: &Devices, one: &Claim, other: &Claim) -> bool {
    // A hog is always first, so it never meets a line that is taken.
    let yields = |it: &Claim| it.is_hog || enables_regulator(devices, it);
    if yields(one) && yields(other) {
        return !(one.is_hog && other.is_hog);
    }
    let [name, other_name] = [one, other].map(|it| it.site.property.name.as_str());
    let nodes = [one.site.node, other.site.node];
    if nodes[0] == nodes[1] {
        // Linux reads only one of `reset-gpios` and the older `reset-gpio`.
        return name != other_name
            && name.trim_end_matches('s') == other_name.trim_end_matches('s');
    }
    name == other_name
        && (SHARED_BY_PHYS.contains(&name)
            || are_alternatives(devices, nodes)
            || are_twin_amplifiers(devices, one, other)
            || are_halves_of_hub(devices, one, other))
}

/// The `gpios` of a `regulator-gpio` choose its voltage, and are its own. A codec may hold LDOs.
fn enables_regulator(devices: &Devices, claim: &Claim) -> bool {
    let node = claim.site.node;
    if devices.is_compatible(node, &["regulator-gpio"]) {
        return claim.site.property.name.starts_with("enable-");
    }
    devices.is_compatible(node, &["regulator-fixed"])
        || devices.has(node, "regulator-name")
        || claim.site.property.name.contains("ldo")
}

/// Their drivers share a reset, or leave it to whichever came first.
fn are_twin_amplifiers(devices: &Devices, one: &Claim, other: &Claim) -> bool {
    let [one, other] = [one.site.node, other.site.node];
    devices.has(one, "#sound-dai-cells") && devices.are_same_model(one, other)
}

/// A USB 3 hub has a node for each speed, and one driver for both.
fn are_halves_of_hub(devices: &Devices, one: &Claim, other: &Claim) -> bool {
    let peer = devices.cell(one.site.node, "peer-hub");
    peer.and_then(|phandle| devices.index().by_phandle(phandle)) == Some(other.site.node)
}
