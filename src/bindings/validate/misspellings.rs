//! Misspelt standard properties. Without the core schemas an unknown name is no fault in itself,
//! but one that is a single keystroke from a name in the specification is hardly meant.

use rustc_hash::FxHashMap;

use crate::bindings::decode::{Decoded, Member, Object};

pub const BINDING: &str = "mkfit:/bindings/standard-properties.yaml";

const STANDARD: &str = "#address-cells #interrupt-cells #size-cells bootargs cache-level \
    cache-unified clock-frequency compatible current-speed device_type dma-coherent dma-ranges \
    enable-method interrupt-controller interrupt-map interrupt-map-mask interrupt-parent interrupts \
    interrupts-extended local-mac-address next-level-cache no-map ranges reusable status stdout-path";

/// Names in common use that are as near.
const INNOCENT: [&str; 1] = ["states"];

/// The standard name that each undeclared name is near, by name id.
#[derive(Default)]
pub struct Misspellings(FxHashMap<u32, Option<&'static str>>);

impl Misspellings {
    /// The standard property that `member` seems to be meant as, which its node lacks.
    pub fn meant(&mut self, member: &Member, node: &Object) -> Option<&'static str> {
        if member.is_declared
            || INNOCENT.contains(&member.name)
            || matches!(member.value, Decoded::Node(_))
        {
            return None;
        }
        let is_near = |name: &&str| {
            name.len().abs_diff(member.name.len()) < 2
                && strsim::osa_distance(name, member.name) == 1
        };
        let meant =
            *self.0.entry(member.name_id).or_insert_with(|| STANDARD.split(' ').find(is_near));
        meant.filter(|&name| node.members.iter().all(|other| other.name != name))
    }
}
