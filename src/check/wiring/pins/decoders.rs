//! The pins that one node of a pin controller switches to a function.
//!
//! To add a vendor, write a function that names the pins, and give it a row in `DECODERS`. Equal
//! names on one controller are one pin. A node that only sets a bias or a drive strength claims
//! nothing.

use compact_str::format_compact;

use crate::check::wiring::devices::Devices;
use crate::tree::{Name, NodeId, Value};

/// No pin has a longer name, and each claim copies it.
const LONGEST_NAME: usize = 64;

pub struct Group<'a> {
    pub devices: &'a Devices<'a>,
    pub controller: NodeId,
    pub node: NodeId,
}

/// Gives `None` for a form that it does not know.
type Decoder = fn(&Group, &Value) -> Option<Vec<Name>>;

/// Each property that lists pins, and what reads it.
static DECODERS: &[(&str, Decoder)] = &[
    ("pinctrl-single,pins", single_pins),
    ("pinctrl-single,bits", single_bits),
    ("rockchip,pins", rockchip),
    ("fsl,pins", imx),
    ("pinmux", pinmux),
    ("pins", |group, value| beside(group, value, "function")),
    ("groups", |group, value| beside(group, value, "function")),
    ("brcm,pins", |group, value| beside(group, value, "brcm,function")),
    ("marvell,pins", |group, value| beside(group, value, "marvell,function")),
    ("samsung,pins", |group, value| beside(group, value, "samsung,pin-function")),
];

/// The pins in each of the node's properties that a decoder knows.
pub fn decode(group: &Group) -> Vec<Vec<Name>> {
    let decode = |&(property, decoder): &(&str, Decoder)| {
        decoder(group, &group.devices.site(group.node, property)?.property.value)
    };
    DECODERS.iter().filter_map(decode).collect()
}

impl Group<'_> {
    fn controller_cell(&self, name: &str) -> Option<u32> {
        self.devices.cell(self.controller, name)
    }

    fn controller_is(&self, starts: &[&str]) -> bool {
        self.devices.is_of_family(self.controller, starts)
    }
}

/// Reads a table of `width` cells a row; none if the last row is short, as the width is wrong then.
fn rows<T>(value: &Value, width: usize, read: impl Fn(&[u32]) -> T) -> Option<Vec<T>> {
    let cells: Vec<u32> = value.as_cells().collect();
    (cells.len().checked_rem(width) == Some(0)).then(|| cells.chunks(width).map(read).collect())
}

fn register(offset: u32) -> Name {
    format_compact!("{offset:#x}")
}

fn number(pin: u32) -> Name {
    format_compact!("{pin}")
}

/// A register's offset, and `#pinctrl-cells` values for it.
fn single_pins(group: &Group, value: &Value) -> Option<Vec<Name>> {
    let values = group.controller_cell("#pinctrl-cells").unwrap_or(1) as usize;
    rows(value, values.saturating_add(1), |row| register(row[0]))
}

/// An offset, a value and a mask. A register has a field for each pin, as wide as the function mask.
fn single_bits(group: &Group, value: &Value) -> Option<Vec<Name>> {
    let function_mask = group.controller_cell("pinctrl-single,function-mask")?;
    let width = function_mask.checked_ilog2()? as usize + 1;
    let fields = |row: &[u32]| -> Vec<Name> {
        let shifts = (0..32).step_by(width).filter(|shift| row[2] >> shift & function_mask != 0);
        shifts.map(|shift| format_compact!("{:#x}:{shift}", row[0])).collect()
    };
    Some(rows(value, 3, fields)?.concat())
}

/// A bank, a pin, a function and a reference to the settings. A bank has four ports of eight pins.
fn rockchip(_: &Group, value: &Value) -> Option<Vec<Name>> {
    rows(value, 4, |row| match ['A', 'B', 'C', 'D'].get(row[1] as usize / 8) {
        Some(port) => format_compact!("GPIO{}_{port}{}", row[0], row[1] % 8),
        None => format_compact!("GPIO{}_{}", row[0], row[1]),
    })
}

fn imx(group: &Group, value: &Value) -> Option<Vec<Name>> {
    const BY_NUMBER: &[&str] =
        &["fsl,imx8qm-", "fsl,imx8qxp-", "fsl,imx8dxl-", "fsl,imx1-", "fsl,imx21-", "fsl,imx27-"];
    const ONE_REGISTER: &[&str] = &["fsl,imx7ulp-", "fsl,imx8ulp-", "fsl,vf610-"];
    if group.controller_is(BY_NUMBER) {
        rows(value, 3, |row| number(row[0]))
    } else if group.controller_is(ONE_REGISTER) {
        rows(value, 5, |row| register(row[0]))
    } else {
        // The mux register, and then the pad's. A pad with only one function has no mux register.
        rows(value, 6, |row| register(if row[0] == 0 { row[1] } else { row[0] }))
    }
}

/// Each vendor packs a pin and its function into a cell in its own way. These two have the function
/// in the low byte, and an STM32 has 16 pins to a port.
fn pinmux(group: &Group, value: &Value) -> Option<Vec<Name>> {
    let stm32 = |pin: u32| match ('A'..='Z').nth(pin as usize / 16) {
        Some(port) => format_compact!("P{port}{}", pin % 16),
        None => number(pin),
    };
    if group.controller_is(&["st,stm32"]) {
        rows(value, 1, |row| stm32(row[0] >> 8))
    } else if group.controller_is(&["mediatek,"]) {
        rows(value, 1, |row| number(row[0] >> 8))
    } else {
        None
    }
}

/// Names or numbers, beside the property that gives their function. Only the driver knows the pins
/// behind a name in `groups`, so that counts as one pin.
fn beside(group: &Group, value: &Value, function: &str) -> Option<Vec<Name>> {
    if !group.devices.has(group.node, function) {
        Some(Vec::new())
    } else if value.bytes().first() == Some(&0) {
        rows(value, 1, |row| number(row[0]))
    } else {
        Some(value.as_strings().filter(|name| name.len() <= LONGEST_NAME).map(Name::from).collect())
    }
}
