//! Which device holds which pin.
//!
//! Before Linux probes a device, it claims the pins of its state named `default`, and gives up on
//! the device if another holds one of them. A state refers to groups below a pin controller, whose
//! form is the vendor's own: `decoders` has a function for each. `states` matches names to states.

mod decoders;
mod states;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::buses::are_alternatives;
use super::devices::{Devices, Site};
use super::reporter::{leave_unchecked, Description, Reporter};
use crate::diagnostic::{listed, Report, Rule};
use crate::tree::{Name, NodeId};
use decoders::Group;
pub(super) use states::missing_pin_state;

/// Many devices can refer to one large group, so claims can far outnumber a tree's bytes. A large
/// board has about a thousand.
const MOST_CLAIMS: usize = 200_000;

pub struct Claim<'t> {
    pub controller: NodeId,
    /// As the SoC's manual names it, or else the offset of its register.
    pub pin: Name,
    /// The device's `pinctrl-N`.
    pub site: Site<'t>,
    /// The node that this refers to.
    pub group: NodeId,
}

/// Each device's pins once, in the order of their lines. What cannot be read goes to `report`.
pub fn claims<'t>(devices: &Devices<'t>, report: &mut Report) -> Vec<Claim<'t>> {
    let mut states: Vec<Site> =
        devices.enabled.iter().filter_map(|&node| default_state(devices, node)).collect();
    states.sort_by_key(Site::order);
    let (mut claims, mut decoded, mut work) = (Vec::new(), FxHashMap::default(), 0);
    let mut is_understood = BTreeMap::new();
    for site in states {
        let mut held = FxHashSet::default();
        for (_, group) in devices.references(site) {
            let Some(controller) = controller_of(devices, group) else { continue };
            let pins = decoded.entry(group).or_insert_with(|| pins_of(devices, controller, group));
            *is_understood.entry(controller).or_insert(false) |= pins.is_some();
            let Some(pins) = pins else { continue };
            work += pins.len();
            if work > MOST_CLAIMS {
                let reason = format!("its devices claim more than {MOST_CLAIMS}");
                leave_unchecked(devices.tree, "the pins", reason, report);
                return Vec::new();
            }
            let new = pins.iter().filter(|&pin| held.insert((controller, pin.clone())));
            claims.extend(new.map(|pin| Claim { controller, pin: pin.clone(), site, group }));
        }
    }
    is_understood.retain(|_, is_understood| !*is_understood);
    if !is_understood.is_empty() {
        let names = listed(is_understood.keys().map(|&it| format!("`{}`", devices.name(it))), 3);
        let reason = "mkfit does not know the form of their groups".into();
        leave_unchecked(devices.tree, &format!("the pins on {names}"), reason, report);
    }
    claims
}

/// A state without a name is not the default, even if it is the only one.
fn default_state<'t>(devices: &Devices<'t>, node: NodeId) -> Option<Site<'t>> {
    let number = devices.tree[node].strings("pinctrl-names").position(|name| name == "default")?;
    if !is_probed(devices, node) {
        return None;
    }
    devices.site(node, &format!("pinctrl-{number}"))
}

/// Linux applies no state to a node that only describes a part of its parent, such as a key, nor to
/// a fixed clock, which it sets up before there are devices.
fn is_probed(devices: &Devices, node: NodeId) -> bool {
    if devices.is_compatible(node, &["fixed-clock", "fixed-factor-clock"]) {
        return false;
    }
    let is_led =
        || devices.ancestors(node).take(1).any(|it| devices.is_compatible(it, &["gpio-leds"]));
    devices.has(node, "compatible") || devices.name(node).contains("phy@") || is_led()
}

fn controller_of(devices: &Devices, group: NodeId) -> Option<NodeId> {
    let is_device = |&node: &NodeId| {
        node != NodeId::ROOT && (devices.has(node, "compatible") || devices.has(node, "reg"))
    };
    devices.ancestors(group).find(is_device).or(devices.tree[group].parent())
}

/// A group lists its pins itself, or in its children. None if its form is not known.
fn pins_of(devices: &Devices, controller: NodeId, group: NodeId) -> Option<Vec<Name>> {
    let nodes = [group].into_iter().chain(devices.enabled_children(group));
    let lists: Vec<Vec<Name>> =
        nodes.flat_map(|node| decoders::decode(&Group { devices, controller, node })).collect();
    (!lists.is_empty()).then(|| lists.concat())
}

/// Each claim that Linux would refuse, after the first claim on its pin.
pub fn conflicts<'c, 't>(devices: &Devices, claims: &'c [Claim<'t>]) -> Vec<[&'c Claim<'t>; 2]> {
    let (mut holders, mut conflicts) = (FxHashMap::default(), Vec::new());
    for claim in claims {
        let holder: &Claim = holders.entry((claim.controller, &claim.pin)).or_insert(claim);
        let nodes = [holder.site.node, claim.site.node];
        let takes_turns = || holder.group == claim.group && are_alternatives(devices, nodes);
        if nodes[0] != nodes[1] && !takes_turns() {
            conflicts.push([holder, claim]);
        }
    }
    conflicts
}

pub(super) fn pin_conflict<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    let claims = claims(devices, reporter.report);
    let mut pairs = BTreeMap::new();
    for [holder, claim] in conflicts(devices, &claims) {
        let pair = (claim.site.node, holder.site.node, claim.controller);
        pairs.entry(pair).or_insert((holder, Vec::new())).1.push(claim);
    }
    for (holder, refused) in pairs.into_values() {
        let claim = refused[0];
        reporter.flag(Rule::PinConflict, claim.site, || {
            let [one, other] = [claim, holder].map(|it| devices.name(it.site.node));
            let message = format!(
                "`{one}` and `{other}` both claim pin{} {} of `{}`",
                if refused.len() == 1 { "" } else { "s" },
                listed(refused.iter().map(|it| &it.pin), 4),
                devices.name(claim.controller),
            );
            let [own, others] = [claim, holder].map(|it| devices.name(it.group));
            let groups = if claim.group == holder.group {
                format!("both use the group `{own}`")
            } else {
                format!("{} is in the groups `{own}` and `{others}`", claim.pin)
            };
            Description::new(message)
                .with(holder.site, "the other claim")
                .help(format!("{groups}; Linux probes only the device that comes first"))
        });
    }
}
