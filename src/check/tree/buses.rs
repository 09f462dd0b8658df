//! PCI, simple, I2C and SPI buses, and the addresses of their children.

use std::ops::RangeInclusive;

use super::addresses::sound_reg;
use super::checker::{Checker, Facts};
use crate::diagnostic::Rule;
use crate::tree::{NodeId, Property};

pub fn check(checker: &mut Checker) {
    let simple = checker.wants(Rule::SimpleBusReg);
    for &node in checker.nodes {
        let bus = checker.facts(node);
        if bus.bad_counts {
            continue;
        }
        if bus.is_pci_bridge {
            pci(checker, node, bus);
        }
        if bus.is_simple_bus && simple {
            simple_bus(checker, node, bus);
        }
        if is_spi(checker, node) {
            spi(checker, node, bus);
        }
        if is_i2c(bus) {
            i2c(checker, node, bus);
        }
    }
}

pub fn is_bus(checker: &Checker, node: NodeId) -> bool {
    let facts = checker.facts(node);
    facts.is_pci_bridge || facts.is_simple_bus || is_i2c(facts) || is_spi(checker, node)
}

fn is_i2c(facts: &Facts) -> bool {
    matches!(facts.base_name, "i2c" | "i2c-bus" | "i2c-arb")
}

fn is_spi(checker: &Checker, node: NodeId) -> bool {
    let facts = checker.facts(node);
    facts.base_name == "spi"
        || (facts.counts() == (1, 0)
            && checker.children(node).any(|child| child.1.has_spi_property))
}

/// Says whether the bus has those counts.
fn require_counts(checker: &mut Checker, rule: Rule, node: NodeId, wanted: (u64, u64)) -> bool {
    let (address, size) = checker.facts(node).counts();
    if (address, size) != wanted {
        let message = format!(
            "this bus needs #address-cells {} and #size-cells {}, not {address} and {size}",
            wanted.0, wanted.1
        );
        checker.flag(rule, node, message);
    }
    (address, size) == wanted
}

pub fn require_unit_address(checker: &mut Checker, rule: Rule, node: NodeId, address: u64) {
    let written = checker.facts(node).unit_address;
    let plain = written.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let padded = written.len() > 1 && written.starts_with('0');
    if !plain || padded || u64::from_str_radix(written, 16) != Ok(address) {
        checker.flag(
            rule,
            node,
            format_args!("the unit address should be `{address:x}`, to match the node's address"),
        );
    }
}

/// The device's `reg`, if it can be read; a missing one is reported.
fn device_reg<'t>(
    checker: &mut Checker<'t>,
    rule: Rule,
    node: NodeId,
    bus: &Facts,
) -> Option<&'t Property> {
    let device = checker.facts(node);
    if device.reg.is_none() {
        checker.flag(rule, node, "a device on this bus needs `reg`");
    }
    sound_reg(device, bus)
}

fn pci(checker: &mut Checker, node: NodeId, bridge: &Facts) {
    if !matches!(bridge.base_name, "pci" | "pcie") {
        checker.flag(Rule::PciBridge, node, "a PCI bridge should be named `pci` or `pcie`");
    }
    if bridge.ranges.is_none() {
        checker.flag(
            Rule::PciBridge,
            node,
            "a PCI bridge needs `ranges`; a device should not have this `device_type`",
        );
    }
    let mut readable = require_counts(checker, Rule::PciBridge, node, (3, 2));
    let mut buses = 0..=0;
    if let Some(range) = checker.tree[node].property("bus-range") {
        match (range.value.len(), range.value.cell_at(0), range.value.cell_at(1)) {
            (8, Some(first), Some(last @ ..=0xff)) if first <= last => buses = first..=last,
            _ => {
                checker.flag_property(
                    Rule::PciBridge,
                    node,
                    range,
                    "should be two rising bus numbers, up to 255",
                );
                readable = false;
            }
        }
    }
    if !readable || bridge.is_simple_bus {
        return;
    }
    for (child, device) in checker.children(node) {
        if let Some(reg) = sound_reg(device, bridge) {
            pci_device(checker, child, reg, &buses);
        }
    }
}

/// `buses` are the numbers that its bridge has.
fn pci_device(checker: &mut Checker, node: NodeId, reg: &Property, buses: &RangeInclusive<u32>) {
    let device = checker.facts(node);
    let [address, middle, low] = [0, 1, 2].map(|place| reg.value.cell_at(place).unwrap_or(0));
    if address & 0xff00_00ff != 0 || middle != 0 || low != 0 {
        checker.flag_property(
            Rule::PciDeviceReg,
            node,
            reg,
            "should begin with the start of the device's configuration space",
        );
    }
    let (bus, slot, function) = (address >> 16 & 0xff, address >> 11 & 0x1f, address >> 8 & 7);
    let full = format!("{slot:x},{function:x}");
    if device.unit_address != full && Some(device.unit_address) != full.strip_suffix(",0") {
        checker.flag(
            Rule::PciDeviceReg,
            node,
            format_args!("the unit address should be `{full}`, to match `reg`"),
        );
    }
    if !buses.contains(&bus) {
        let problem =
            format!("names bus {bus}, outside the bridge's {} to {}", buses.start(), buses.end());
        checker.flag_property(Rule::PciDeviceBusNum, node, reg, problem);
    }
}

fn simple_bus(checker: &mut Checker, node: NodeId, bus: &Facts) {
    for (child, device) in checker.children(node) {
        let (property, skip) = match (device.reg, device.mapped_ranges()) {
            (Some(reg), _) if sound_reg(device, bus).is_some() => (reg, 0),
            (None, Some(ranges)) => (ranges, device.counts().0),
            (None, None) if node != NodeId::ROOT && !device.is_simple_bus => {
                checker.flag(
                    Rule::SimpleBusReg,
                    child,
                    "a child of a simple-bus needs `reg` or `ranges`",
                );
                continue;
            }
            _ => continue,
        };
        let cells = property.value.as_cells().skip(skip as usize).take(bus.counts().0 as usize);
        let address = cells.fold(0u64, |address, cell| address << 32 | u64::from(cell));
        require_unit_address(checker, Rule::SimpleBusReg, child, address);
    }
}

fn i2c(checker: &mut Checker, node: NodeId, bus: &Facts) {
    const TEN_BITS: u32 = 1 << 31;
    const OWN_ADDRESS: u32 = 1 << 30;
    if !bus.has_children || !require_counts(checker, Rule::I2cBusBridge, node, (1, 0)) {
        return;
    }
    for (child, _) in checker.children(node) {
        let Some(reg) = device_reg(checker, Rule::I2cBusReg, child, bus) else { continue };
        let mut addresses = reg.value.as_cells().map(|cell| cell & !OWN_ADDRESS);
        require_unit_address(
            checker,
            Rule::I2cBusReg,
            child,
            addresses.clone().next().unwrap_or(0).into(),
        );
        let bits = |address: u32| if address & TEN_BITS == 0 { 7 } else { 10 };
        if let Some(address) =
            addresses.find(|&address| (address & !TEN_BITS) >> bits(address) != 0)
        {
            let problem =
                format!("has the address {address:#x}, which is over {} bits", bits(address));
            checker.flag_property(Rule::I2cBusReg, child, reg, problem);
        }
    }
}

fn spi(checker: &mut Checker, node: NodeId, bus: &Facts) {
    if bus.base_name != "spi" && bus.reg.is_some() {
        checker.flag(Rule::SpiBusBridge, node, "an SPI bus should be named `spi`");
    }
    let is_slave = checker.tree[node].has("spi-slave");
    let counts = (u64::from(!is_slave), 0);
    if !bus.has_children || !require_counts(checker, Rule::SpiBusBridge, node, counts) || is_slave {
        return;
    }
    for (child, _) in checker.children(node) {
        if let Some(address) =
            device_reg(checker, Rule::SpiBusReg, child, bus).and_then(|reg| reg.value.cell_at(0))
        {
            require_unit_address(checker, Rule::SpiBusReg, child, address.into());
        }
    }
}
