//! How turning one of dtc's checks off affects the others.

use super::lists;
use crate::diagnostic::{Level, Policy, Rule};

/// Each rule, and one that it builds on.
static FOUNDATIONS: &[(Rule, Rule)] = &[
    (Rule::AddrSizeCells, Rule::AddressCellsIsCell),
    (Rule::AddrSizeCells, Rule::SizeCellsIsCell),
    (Rule::RegFormat, Rule::AddrSizeCells),
    (Rule::RangesFormat, Rule::AddrSizeCells),
    (Rule::DmaRangesFormat, Rule::AddrSizeCells),
    (Rule::AvoidDefaultAddrSize, Rule::AddrSizeCells),
    (Rule::AvoidUnnecessaryAddrSize, Rule::AvoidDefaultAddrSize),
    (Rule::UniqueUnitAddress, Rule::AvoidDefaultAddrSize),
    (Rule::UniqueUnitAddressIfEnabled, Rule::AvoidDefaultAddrSize),
    (Rule::UnitAddressFormat, Rule::PciBridge),
    (Rule::UnitAddressFormat, Rule::SimpleBusBridge),
    (Rule::PciBridge, Rule::DeviceTypeIsString),
    (Rule::PciBridge, Rule::AddrSizeCells),
    (Rule::PciDeviceReg, Rule::PciBridge),
    (Rule::PciDeviceReg, Rule::RegFormat),
    (Rule::PciDeviceBusNum, Rule::PciBridge),
    (Rule::PciDeviceBusNum, Rule::RegFormat),
    (Rule::SimpleBusBridge, Rule::AddrSizeCells),
    (Rule::SimpleBusBridge, Rule::CompatibleIsStringList),
    (Rule::SimpleBusReg, Rule::SimpleBusBridge),
    (Rule::SimpleBusReg, Rule::RegFormat),
    (Rule::I2cBusBridge, Rule::AddrSizeCells),
    (Rule::I2cBusReg, Rule::I2cBusBridge),
    (Rule::I2cBusReg, Rule::RegFormat),
    (Rule::SpiBusBridge, Rule::AddrSizeCells),
    (Rule::SpiBusReg, Rule::SpiBusBridge),
    (Rule::SpiBusReg, Rule::RegFormat),
    (Rule::InterruptMap, Rule::InterruptProvider),
    (Rule::InterruptMap, Rule::AddrSizeCells),
    (Rule::GraphPort, Rule::GraphNodes),
    (Rule::GraphEndpoint, Rule::GraphNodes),
    (Rule::GraphChildAddress, Rule::GraphPort),
    (Rule::GraphChildAddress, Rule::GraphEndpoint),
];

/// As with dtc, turning a rule off takes along those that build on it, unless a later switch
/// turns them on again.
pub fn is_wanted(rule: Rule, policy: &Policy) -> bool {
    let mut later = policy.levels.iter().rev().take_while(|(named, _)| *named != rule);
    match policy.level(rule) {
        Level::Off => false,
        Level::Error => true,
        _ => !later.any(|&(other, level)| level == Level::Off && builds_on(rule, other)),
    }
}

fn builds_on(rule: Rule, other: Rule) -> bool {
    let listed = FOUNDATIONS.iter().filter(|(upper, _)| *upper == rule).map(|&(_, lower)| lower);
    listed.chain(lists::foundation_of(rule)).any(|lower| lower == other || builds_on(lower, other))
}
