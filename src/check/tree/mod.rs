//! dtc's checks, under dtc's names. Those that a Linux build silences are off by default.

mod addresses;
mod blob;
mod buses;
mod checker;
mod graph;
mod interrupts;
mod names;
mod providers;
mod shapes;

use std::sync::LazyLock;

use checker::Checker;

use crate::diagnostic::{Policy, Report, Rule};
use crate::tree::Tree;

pub static RULES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
    let topics = [
        shapes::RULES,
        names::RULES,
        addresses::RULES,
        buses::RULES,
        interrupts::RULES,
        graph::RULES,
    ];
    topics.concat().into_iter().chain(providers::rules()).collect()
});

/// Each rule, and one that it builds on.
static FOUNDATIONS: &[(&Rule, &Rule)] = &[
    (&addresses::ADDR_SIZE_CELLS, &shapes::ADDRESS_CELLS_IS_CELL),
    (&addresses::ADDR_SIZE_CELLS, &shapes::SIZE_CELLS_IS_CELL),
    (&addresses::REG_FORMAT, &addresses::ADDR_SIZE_CELLS),
    (&addresses::RANGES_FORMAT, &addresses::ADDR_SIZE_CELLS),
    (&addresses::DMA_RANGES_FORMAT, &addresses::ADDR_SIZE_CELLS),
    (&addresses::AVOID_DEFAULT_ADDR_SIZE, &addresses::ADDR_SIZE_CELLS),
    (&addresses::AVOID_UNNECESSARY_ADDR_SIZE, &addresses::AVOID_DEFAULT_ADDR_SIZE),
    (&addresses::UNIQUE_UNIT_ADDRESS, &addresses::AVOID_DEFAULT_ADDR_SIZE),
    (&addresses::UNIQUE_UNIT_ADDRESS_IF_ENABLED, &addresses::AVOID_DEFAULT_ADDR_SIZE),
    (&addresses::UNIT_ADDRESS_FORMAT, &buses::PCI_BRIDGE),
    (&addresses::UNIT_ADDRESS_FORMAT, &buses::SIMPLE_BUS_BRIDGE),
    (&buses::PCI_BRIDGE, &shapes::DEVICE_TYPE_IS_STRING),
    (&buses::PCI_BRIDGE, &addresses::ADDR_SIZE_CELLS),
    (&buses::PCI_DEVICE_REG, &buses::PCI_BRIDGE),
    (&buses::PCI_DEVICE_REG, &addresses::REG_FORMAT),
    (&buses::PCI_DEVICE_BUS_NUM, &buses::PCI_BRIDGE),
    (&buses::PCI_DEVICE_BUS_NUM, &addresses::REG_FORMAT),
    (&buses::SIMPLE_BUS_BRIDGE, &addresses::ADDR_SIZE_CELLS),
    (&buses::SIMPLE_BUS_BRIDGE, &shapes::COMPATIBLE_IS_STRING_LIST),
    (&buses::SIMPLE_BUS_REG, &buses::SIMPLE_BUS_BRIDGE),
    (&buses::SIMPLE_BUS_REG, &addresses::REG_FORMAT),
    (&buses::I2C_BUS_BRIDGE, &addresses::ADDR_SIZE_CELLS),
    (&buses::I2C_BUS_REG, &buses::I2C_BUS_BRIDGE),
    (&buses::I2C_BUS_REG, &addresses::REG_FORMAT),
    (&buses::SPI_BUS_BRIDGE, &addresses::ADDR_SIZE_CELLS),
    (&buses::SPI_BUS_REG, &buses::SPI_BUS_BRIDGE),
    (&buses::SPI_BUS_REG, &addresses::REG_FORMAT),
    (&interrupts::INTERRUPT_MAP, &interrupts::INTERRUPT_PROVIDER),
    (&interrupts::INTERRUPT_MAP, &addresses::ADDR_SIZE_CELLS),
    (&graph::GRAPH_PORT, &graph::GRAPH_NODES),
    (&graph::GRAPH_ENDPOINT, &graph::GRAPH_NODES),
    (&graph::GRAPH_CHILD_ADDRESS, &graph::GRAPH_PORT),
    (&graph::GRAPH_CHILD_ADDRESS, &graph::GRAPH_ENDPOINT),
];

/// The rules that dtc runs unless it is told not to, though a Linux build tells it so.
pub static NOISY: [&Rule; 6] = [
    &addresses::UNIQUE_UNIT_ADDRESS,
    &addresses::UNIT_ADDRESS_VS_REG,
    &addresses::AVOID_UNNECESSARY_ADDR_SIZE,
    &names::ALIAS_PATHS,
    &graph::GRAPH_CHILD_ADDRESS,
    &buses::SIMPLE_BUS_REG,
];

/// Runs the rules that `report` wants. On a blob, those include the errors that the compiler
/// finds in a source.
pub fn run(tree: &Tree, report: &mut Report) {
    Checker::with(tree, report, |checker| {
        if !tree.from_source {
            blob::check(checker);
        }
        shapes::check(checker);
        names::check(checker);
        addresses::check(checker);
        buses::check(checker);
        providers::check(checker);
        interrupts::check(checker);
        graph::check(checker);
    });
}

/// As with dtc, turning a rule off takes along those that build on it, unless a later switch
/// turns them on again.
fn is_wanted(rule: &Rule, policy: &Policy) -> bool {
    let last_switch = policy.switches.iter().rposition(|(name, _)| name == rule.name);
    let later = &policy.switches[last_switch.map_or(0, |place| place + 1)..];
    let undermined = || later.iter().any(|(name, on)| !on && builds_on(rule, name));
    policy.wants(rule) && (policy.promoted.iter().any(|name| name == rule.name) || !undermined())
}

fn builds_on(rule: &Rule, name: &str) -> bool {
    let own = FOUNDATIONS.iter().copied().chain(providers::foundations());
    own.filter(|(upper, _)| upper.name == rule.name)
        .any(|(_, lower)| lower.name == name || builds_on(lower, name))
}
