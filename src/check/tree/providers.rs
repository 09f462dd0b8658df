//! Lists such as `clocks`: a provider's phandle, then as many cells as the provider asks for.

use super::Checker;
use crate::diagnostic::{counted, Rule};
use crate::tree::links::names_gpios;
use crate::tree::{is_phandle, NodeId, Property};

struct Kind {
    /// The provider's property that counts the cells.
    count: &'static str,
    list_rule: Rule,
    count_rule: Rule,
}

macro_rules! kinds {
    ($($rule:literal: $list:literal, $count:literal;)*) => {
        static KINDS: &[Kind] = &[$(Kind {
            count: $count,
            list_rule: Rule::warning(
                concat!($rule, "_property"),
                concat!("An entry of `", $list, "` is not a reference to a node with `", $count, "`, followed by that many cells."),
            ),
            count_rule: Rule::warning(concat!($rule, "_is_cell"), concat!("`", $count, "` is not one cell.")),
        },)*];

        fn kind_of(list: &str) -> Option<&'static Kind> {
            let count = match list {
                $($list => $count,)*
                _ => return None,
            };
            KINDS.iter().find(|kind| kind.count == count)
        }
    };
}

kinds! {
    "clocks": "clocks", "#clock-cells";
    "cooling_device": "cooling-device", "#cooling-cells";
    "dmas": "dmas", "#dma-cells";
    "hwlocks": "hwlocks", "#hwlock-cells";
    "interrupts_extended": "interrupts-extended", "#interrupt-cells";
    "io_channels": "io-channels", "#io-channel-cells";
    "iommus": "iommus", "#iommu-cells";
    "mboxes": "mboxes", "#mbox-cells";
    "msi_parent": "msi-parent", "#msi-cells";
    "mux_controls": "mux-controls", "#mux-control-cells";
    "phys": "phys", "#phy-cells";
    "power_domains": "power-domains", "#power-domain-cells";
    "pwms": "pwms", "#pwm-cells";
    "resets": "resets", "#reset-cells";
    "sound_dai": "sound-dai", "#sound-dai-cells";
    "thermal_sensors": "thermal-sensors", "#thermal-sensor-cells";
}

static GPIOS_PROPERTY: Rule = Rule::warning(
    "gpios_property",
    "An entry of a list of GPIOs is not a reference to a node with `#gpio-cells`, followed by that many cells.",
);
static DEPRECATED_GPIO_PROPERTY: Rule = Rule::warning(
    "deprecated_gpio_property",
    "A property's name ends in `gpio`; new bindings use `gpios`.",
)
.off_by_default();

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let listed = KINDS.iter().flat_map(|kind| [&kind.list_rule, &kind.count_rule]);
    listed.chain([&GPIOS_PROPERTY, &DEPRECATED_GPIO_PROPERTY])
}

pub fn foundations() -> impl Iterator<Item = (&'static Rule, &'static Rule)> {
    KINDS.iter().map(|kind| (&kind.list_rule, &kind.count_rule))
}

pub fn rule_for_count(name: &str) -> Option<&'static Rule> {
    KINDS.iter().find(|kind| kind.count == name).map(|kind| &kind.count_rule)
}

pub fn check(checker: &mut Checker) {
    for &node in checker.nodes {
        for property in &checker.tree[node].properties {
            if let Some(kind) = kind_of(&property.name) {
                list(checker, &kind.list_rule, node, property, kind.count);
            } else if names_gpios(&property.name) {
                if property.name.ends_with("gpio") {
                    checker.flag_property(
                        &DEPRECATED_GPIO_PROPERTY,
                        node,
                        property,
                        "should end in `gpios`",
                    );
                }
                if checker.index.property(node, "gpio-hog").is_none() {
                    list(checker, &GPIOS_PROPERTY, node, property, "#gpio-cells");
                }
            }
        }
    }
}

fn list(
    checker: &mut Checker,
    rule: &'static Rule,
    node: NodeId,
    property: &Property,
    count: &str,
) {
    let value = &property.value;
    if value.len() % 4 != 0 {
        return checker.flag_property(rule, node, property, "is not whole cells");
    }
    let mut place = 0;
    while let Some(phandle) = value.cell_at(place) {
        if !is_phandle(phandle) {
            // An empty slot; in an overlay, a provider whose count only the base knows.
            place = if checker.is_overlay { usize::MAX } else { place + 1 };
            continue;
        }
        let is_reference = !checker.tree.from_source
            || value.references().binary_search(&(4 * place as u32)).is_ok();
        let provider = checker.index.by_phandle(phandle);
        let cells = provider.and_then(|provider| checker.index.property(provider, count));
        let problem = match (provider, cells.map(|cells| cells.value.as_cell())) {
            _ if !is_reference => {
                format!("has the number {phandle:#x} in cell {place}, where a reference belongs")
            }
            (None, _) => format!("has {phandle:#x} in cell {place}, which is no node's phandle"),
            (_, None) if count == "#msi-cells" => {
                place += 1;
                continue;
            }
            (Some(provider), None) => {
                format!("refers to {}, which has no `{count}`", checker.tree.path(provider))
            }
            (_, Some(None)) => return,
            (Some(provider), Some(Some(cells))) => {
                let left = value.as_cells().len() - place - 1;
                if cells as usize <= left {
                    place += cells as usize + 1;
                    continue;
                }
                format!(
                    "gives {} for {}, whose `{count}` is {cells}",
                    counted(left, "cell"),
                    checker.tree.path(provider)
                )
            }
        };
        return checker.flag_property(rule, node, property, problem);
    }
}
