//! Which cells of a value refer to nodes. A blob does not say, but the common bindings do.

use std::collections::HashMap;

use super::{is_phandle, Index, NodeId, Property};

/// Properties that list providers, each followed by as many cells as its `#…-cells` says.
const SPECIFIERS: [(&str, &str); 28] = [
    ("access-controllers", "#access-controller-cells"),
    ("assigned-clock-parents", "#clock-cells"),
    ("assigned-clocks", "#clock-cells"),
    ("clocks", "#clock-cells"),
    ("cooling-device", "#cooling-cells"),
    ("dmas", "#dma-cells"),
    ("hwlocks", "#hwlock-cells"),
    ("interconnects", "#interconnect-cells"),
    ("interrupts-extended", "#interrupt-cells"),
    ("io-backends", "#io-backend-cells"),
    ("io-channels", "#io-channel-cells"),
    ("iommus", "#iommu-cells"),
    ("mboxes", "#mbox-cells"),
    ("msi-parent", "#msi-cells"),
    ("mux-controls", "#mux-control-cells"),
    ("mux-states", "#mux-state-cells"),
    ("nvmem-cells", "#nvmem-cell-cells"),
    ("performance-domains", "#performance-domain-cells"),
    ("phys", "#phy-cells"),
    ("power-domains", "#power-domain-cells"),
    ("pwms", "#pwm-cells"),
    ("qcom,freq-domain", "#freq-domain-cells"),
    ("qcom,smem-states", "#qcom,smem-state-cells"),
    ("resets", "#reset-cells"),
    ("sound-dai", "#sound-dai-cells"),
    ("sound-dais", "#sound-dai-cells"),
    ("thermal-sensors", "#thermal-sensor-cells"),
    ("trigger-sources", "#trigger-source-cells"),
];

/// Properties in which every cell is a reference.
const PLAIN: &str = "backlight companion cpu cpu-idle-states cpus ddc-i2c-bus domain-idle-states \
    ethernet extcon i2c-parent interrupt-affinity interrupt-parent l2-cache memory-region \
    mmc-pwrseq monitored-battery next-level-cache operating-points-v2 pcs-handle phy-handle \
    regmap remote-endpoint required-opps sfp shmem sram target trip usb-phy wakeup-parent";

pub fn names_gpios(name: &str) -> bool {
    let stem = name.strip_suffix("gpios").or_else(|| name.strip_suffix("gpio"));
    stem.is_some_and(|stem| stem.is_empty() || stem.ends_with('-')) && !name.ends_with(",nr-gpios")
}

/// What one cell refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target<'t> {
    Node(NodeId),
    /// A label that an overlay expects in its base.
    Outside(&'t str),
}

/// A cell's index in its value, and its target.
pub type Link<'t> = (usize, Target<'t>);

pub struct Links<'t> {
    pub index: Index<'t>,
    /// What an overlay's own tables say.
    listed: Option<HashMap<(NodeId, &'t str), Vec<Link<'t>>>>,
}

impl<'t> Links<'t> {
    pub fn new(index: Index<'t>) -> Self {
        let tables = ["__fixups__", "__local_fixups__"].map(|name| index.child(NodeId::ROOT, name));
        let mut links = Self { index, listed: None };
        if tables != [None; 2] {
            let mut listed = HashMap::new();
            if let Some(fixups) = tables[0] {
                links.list_outside(fixups, &mut listed);
            }
            if let Some(local_fixups) = tables[1] {
                links.list_local(local_fixups, NodeId::ROOT, &mut listed);
            }
            listed.values_mut().for_each(|cells| cells.sort_by_key(|link| link.0));
            links.listed = Some(listed);
        }
        links
    }

    fn list_outside(&self, table: NodeId, listed: &mut HashMap<(NodeId, &'t str), Vec<Link<'t>>>) {
        for label in &self.index.tree[table].properties {
            for (path, property, offset) in label.value.as_strings().filter_map(parse_fixup) {
                if let Some(node) = self.index.find(path) {
                    let link = (offset / 4, Target::Outside(&label.name));
                    listed.entry((node, property)).or_default().push(link);
                }
            }
        }
    }

    fn list_local(
        &self,
        table: NodeId,
        node: NodeId,
        listed: &mut HashMap<(NodeId, &'t str), Vec<Link<'t>>>,
    ) {
        let tree = self.index.tree;
        for offsets in &tree[table].properties {
            let Some(property) = self.index.property(node, &offsets.name) else { continue };
            let links =
                offsets.value.as_cells().filter_map(|at| self.link_at(property, at as usize / 4));
            listed.entry((node, &offsets.name)).or_default().extend(links);
        }
        for &child in tree[table].children() {
            if let Some(mirrored) = self.index.child(node, &tree[child].name) {
                self.list_local(child, mirrored, listed);
            }
        }
    }

    fn link_at(&self, property: &Property, place: usize) -> Option<Link<'t>> {
        Some((place, Target::Node(self.index.by_phandle(property.value.cell_at(place)?)?)))
    }

    /// The references in a value, in order; none if there is no telling.
    pub fn of(&self, node: NodeId, property: &Property) -> Option<Vec<Link<'t>>> {
        if let Some(listed) = &self.listed {
            return Some(listed.get(&(node, property.name.as_str())).cloned().unwrap_or_default());
        }
        let written = property.value.references();
        if !written.is_empty() && written.iter().all(|offset| offset % 4 == 0) {
            return Some(
                written.iter().filter_map(|&at| self.link_at(property, at as usize / 4)).collect(),
            );
        }
        let name = property.name.as_str();
        let state = name.strip_prefix("pinctrl-").is_some_and(|it| it.parse::<u32>().is_ok());
        let specifier = SPECIFIERS.binary_search_by_key(&name, |entry| entry.0).ok();
        if property.value.len() % 4 != 0 {
            None
        } else if let Some(entry) = specifier {
            self.list(property, 0, |provider| {
                self.index.cell(provider, SPECIFIERS[entry].1).or(Some(0))
            })
        } else if names_gpios(name) && self.index.property(node, "gpio-hog").is_none() {
            self.list(property, 0, |provider| self.index.cell(provider, "#gpio-cells"))
        } else if state || name.ends_with("-supply") || PLAIN.split(' ').any(|it| it == name) {
            self.list(property, 0, |_| Some(0))
        } else {
            self.table(node, property)
        }
    }

    fn table(&self, node: NodeId, property: &Property) -> Option<Vec<Link<'t>>> {
        match property.name.as_str() {
            "gpio-ranges" | "rockchip,pins" if property.value.len() % 16 != 0 => None,
            "gpio-ranges" => self.list(property, 0, |_| Some(3)),
            "rockchip,pins" => self.list(property, 3, |_| Some(0)),
            "iommu-map" | "msi-map" => self.list(property, 1, |_| Some(2)),
            "interrupt-map" => {
                let width = |node| {
                    let address = self.index.cell(node, "#address-cells").unwrap_or(0);
                    self.index.cell(node, "#interrupt-cells")?.checked_add(address)
                };
                self.list(property, width(node)? as usize, width)
            }
            _ => None,
        }
    }

    /// Entries of `before` cells, a reference, and as many cells as `after` says for its target.
    fn list(
        &self,
        property: &Property,
        before: usize,
        after: impl Fn(NodeId) -> Option<u32>,
    ) -> Option<Vec<Link<'t>>> {
        let (count, mut links, mut place) = (property.value.as_cells().len(), Vec::new(), 0usize);
        while place < count {
            place = place.checked_add(before)?;
            let cell = property.value.cell_at(place)?;
            if is_phandle(cell) {
                let target = self.index.by_phandle(cell)?;
                links.push((place, Target::Node(target)));
                place = place.checked_add(after(target)? as usize)?;
            }
            place = place.checked_add(1)?;
        }
        (place == count).then_some(links)
    }
}

/// An entry of `__fixups__`: `/path:property:offset`.
pub fn parse_fixup(entry: &str) -> Option<(&str, &str, usize)> {
    let (path, rest) = entry.split_once(':')?;
    let (property, offset) = rest.split_once(':')?;
    Some((path, property, offset.parse().ok()?))
}
