//! Lists such as `clocks`: a provider's phandle, then as many cells as the provider asks for.

use super::lists::kind_of;
use super::Checker;
use crate::diagnostic::{counted, Rule};
use crate::tree::links::names_gpios;
use crate::tree::{is_phandle, NodeId, Property};

pub fn check(checker: &mut Checker) {
    for &node in checker.nodes {
        for property in &checker.tree[node].properties {
            if let Some(kind) = kind_of(&property.name) {
                list(checker, kind.list_rule, node, property, kind.count);
            } else if names_gpios(&property.name) {
                if property.name.ends_with("gpio") {
                    checker.flag_property(
                        Rule::DeprecatedGpioProperty,
                        node,
                        property,
                        "should end in `gpios`",
                    );
                }
                if checker.index.property(node, "gpio-hog").is_none() {
                    list(checker, Rule::GpiosProperty, node, property, "#gpio-cells");
                }
            }
        }
    }
}

fn list(checker: &mut Checker, rule: Rule, node: NodeId, property: &Property, count: &str) {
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
