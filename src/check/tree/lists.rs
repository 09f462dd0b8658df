//! The kinds of list whose entries are a provider's phandle and its cells, with their rules.

use crate::diagnostic::Rule;

pub struct Kind {
    /// The provider's property that counts the cells.
    pub count: &'static str,
    pub list_rule: Rule,
    count_rule: Rule,
}

macro_rules! kinds {
    ($($list:literal, $count:literal: $list_rule:ident, $count_rule:ident;)*) => {
        static KINDS: &[Kind] = &[$(Kind { count: $count, list_rule: Rule::$list_rule, count_rule: Rule::$count_rule },)*];

        pub fn kind_of(list: &str) -> Option<&'static Kind> {
            let count = match list {
                $($list => $count,)*
                _ => return None,
            };
            KINDS.iter().find(|kind| kind.count == count)
        }
    };
}

kinds! {
    "clocks", "#clock-cells": ClocksProperty, ClocksIsCell;
    "cooling-device", "#cooling-cells": CoolingDeviceProperty, CoolingDeviceIsCell;
    "dmas", "#dma-cells": DmasProperty, DmasIsCell;
    "hwlocks", "#hwlock-cells": HwlocksProperty, HwlocksIsCell;
    "interrupts-extended", "#interrupt-cells": InterruptsExtendedProperty, InterruptsExtendedIsCell;
    "io-channels", "#io-channel-cells": IoChannelsProperty, IoChannelsIsCell;
    "iommus", "#iommu-cells": IommusProperty, IommusIsCell;
    "mboxes", "#mbox-cells": MboxesProperty, MboxesIsCell;
    "msi-parent", "#msi-cells": MsiParentProperty, MsiParentIsCell;
    "mux-controls", "#mux-control-cells": MuxControlsProperty, MuxControlsIsCell;
    "phys", "#phy-cells": PhysProperty, PhysIsCell;
    "power-domains", "#power-domain-cells": PowerDomainsProperty, PowerDomainsIsCell;
    "pwms", "#pwm-cells": PwmsProperty, PwmsIsCell;
    "resets", "#reset-cells": ResetsProperty, ResetsIsCell;
    "sound-dai", "#sound-dai-cells": SoundDaiProperty, SoundDaiIsCell;
    "thermal-sensors", "#thermal-sensor-cells": ThermalSensorsProperty, ThermalSensorsIsCell;
}

pub fn rule_for_count(name: &str) -> Option<Rule> {
    KINDS.iter().find(|kind| kind.count == name).map(|kind| kind.count_rule)
}

/// The rule about the count, which the rule about a list builds on.
pub fn foundation_of(rule: Rule) -> Option<Rule> {
    KINDS.iter().find(|kind| kind.list_rule == rule).map(|kind| kind.count_rule)
}
