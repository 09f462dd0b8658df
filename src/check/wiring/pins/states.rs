//! Names in `pinctrl-names` that have no state.

use crate::check::wiring::devices::{Devices, Site};
use crate::check::wiring::reporter::{Description, Reporter};
use crate::diagnostic::{counted, nearest, Rule};

pub fn missing_pin_state<'t>(devices: &Devices<'t>, reporter: &mut Reporter<'t>) {
    for names in devices.enabled.iter().filter_map(|&node| devices.site(node, "pinctrl-names")) {
        if let Some(description) = fault(devices, names) {
            reporter.flag(Rule::MissingPinState, names, || description);
        }
    }
}

fn fault<'t>(devices: &Devices<'t>, names: Site<'t>) -> Option<Description<'t>> {
    let state = |number: usize| devices.site(names.node, &format!("pinctrl-{number}"));
    let mut numbered = names.property.value.as_strings().enumerate();
    let (number, name) = numbered.find(|&(number, _)| state(number).is_none())?;
    let count = names.property.value.as_strings().count();
    let description = Description::new(format!(
        "`pinctrl-names` lists {}, but there is no `pinctrl-{number}` for \"{name}\"",
        counted(count, "state")
    ));
    if let Some(last) = number.checked_sub(1).and_then(state) {
        return Some(description.with(last, "the last state that Linux reads"));
    }
    let properties = devices.tree[names.node].properties.iter().map(|it| it.name.as_str());
    match nearest("pinctrl-0", properties).and_then(|near| devices.site(names.node, near)) {
        Some(near) => Some(description.with(near, "Linux reads no state unless there is a first")),
        // Many nodes that need no pins are left with a lone name.
        None => (count > 1).then_some(description),
    }
}
