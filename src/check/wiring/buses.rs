//! Two devices at one I2C address, or on one SPI chip select.

use rustc_hash::FxHashMap;

use super::devices::{Devices, Site};
use super::reporter::{Description, Reporter};
use crate::diagnostic::Rule;
use crate::tree::NodeId;

#[derive(Clone, Copy, PartialEq)]
enum Bus {
    I2c,
    Spi,
}

/// The first device at each address of each bus.
type Holders<'t> = FxHashMap<(NodeId, u32), Site<'t>>;

/// Muxes may hang on muxes, and a faulty one on itself.
const MOST_MUXES: usize = 8;

/// Unlike dtc's checks, this goes by a part of the name, since Linux does not care about it at all.
fn is_i2c(devices: &Devices, node: NodeId) -> bool {
    devices.tree[node].base_name().contains("i2c")
}

fn kind_of(devices: &Devices, node: NodeId) -> Option<Bus> {
    if devices.counts(node) != (1, 0) {
        None
    } else if is_i2c(devices, node) {
        Some(Bus::I2c)
    } else if devices.tree[node].base_name().contains("spi")
        || devices.enabled_children(node).any(|it| devices.has(it, "spi-max-frequency"))
    {
        Some(Bus::Spi)
    } else {
        None
    }
}

/// Boards list each make of a part that they may be fitted with, such as a trackpad. The one that is
/// not there fails to probe, and lets go of what it held.
pub fn are_alternatives(devices: &Devices, [one, other]: [NodeId; 2]) -> bool {
    let (tree, bus) = (devices.tree, devices.tree[one].parent());
    bus == tree[other].parent()
        && bus.is_some_and(|bus| is_i2c(devices, bus))
        && tree[one].base_name() == tree[other].base_name()
        && !devices.are_same_model(one, other)
}

/// Each address of each device on a bus. A child without `compatible` is no device.
fn addresses<'t>(devices: &Devices<'t>, bus: NodeId) -> Vec<(u32, Site<'t>)> {
    let children = devices.enabled_children(bus).filter(|&it| devices.has(it, "compatible"));
    let mut regs: Vec<Site> = children.filter_map(|child| devices.site(child, "reg")).collect();
    regs.sort_by_key(Site::order);
    let of_device = |reg: Site<'t>| reg.property.value.as_cells().map(move |cell| (cell, reg));
    regs.into_iter().flat_map(of_device).collect()
}

/// The bus that an I2C mux connects this channel to. Its devices answer on the channel too.
fn upstream(devices: &Devices, channel: NodeId) -> Option<NodeId> {
    let mux = devices.tree[channel].parent()?;
    if let Some(parent) = devices.site(mux, "i2c-parent") {
        return devices.references(parent).next().map(|(_, bus)| bus);
    }
    if devices.is_of_family(mux, &["nxp,pca954", "nxp,pca984"]) {
        return devices.tree[mux].parent();
    }
    None
}

pub fn bus_address_conflict<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    let (mut holders, mut all) = (Holders::default(), Vec::new());
    for bus in devices.tree.walk_authored().filter(|&bus| devices.is_enabled(bus)) {
        let Some(kind) = kind_of(devices, bus) else { continue };
        for (address, site) in addresses(devices, bus) {
            holders.entry((bus, address)).or_insert(site);
            all.push((kind, bus, address, site));
        }
    }
    for (kind, bus, address, site) in all {
        let buses = std::iter::successors(Some(bus), |&bus| upstream(devices, bus));
        let mut others =
            buses.take(MOST_MUXES).filter_map(|it| Some((it, holders.get(&(it, address))?)));
        let Some((shared, &holder)) = others.find(|(_, other)| other.node != site.node) else {
            continue;
        };
        reporter.flag(Rule::BusAddressConflict, site, || {
            let [one, other, name] = [site.node, holder.node, shared].map(|it| devices.name(it));
            let place = match kind {
                Bus::I2c => format!("address {address:#x}"),
                Bus::Spi => format!("chip select {address}"),
            };
            let help = "a device ahead of a mux answers on each of its channels";
            Description::new(format!("`{one}` and `{other}` both have {place} on `{name}`"))
                .with(holder, "the other device")
                .help((shared != bus).then(|| help.into()))
        });
    }
}
