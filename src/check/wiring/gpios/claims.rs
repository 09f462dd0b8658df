//! Every request for a GPIO that a tree makes.

use smallvec::SmallVec;

use crate::check::wiring::devices::{Devices, Site};
use crate::tree::links::names_gpios;
use crate::tree::NodeId;

/// No controller needs more to name a line and its flags.
const MOST_CELLS: usize = 4;
/// Each use of a connector searches its map, so this keeps the time linear.
const MOST_MAP_ENTRIES: usize = 256;
/// Connectors may lead to connectors, and a faulty one to itself.
const MOST_CONNECTORS: usize = 4;

type Cells = SmallVec<[u32; MOST_CELLS]>;

pub struct Claim<'t> {
    pub controller: NodeId,
    /// The cells before the flags: a line, or a bank and a line.
    pub line: Cells,
    pub site: Site<'t>,
    pub is_hog: bool,
}

impl Claim<'_> {
    pub fn line_name(&self) -> String {
        self.line.iter().map(u32::to_string).collect::<Vec<_>>().join(":")
    }
}

/// In the order of their lines in the source.
pub fn claims<'t>(devices: &Devices<'t>) -> Vec<Claim<'t>> {
    let mut claims = Vec::new();
    for &node in &devices.enabled {
        let is_hog = devices.has(node, "gpio-hog");
        for property in devices.tree[node].properties.iter().filter(|it| names_gpios(&it.name)) {
            let site = Site { node, property };
            let wanted = if is_hog { hogged(devices, site) } else { referred_to(devices, site) };
            for (controller, mut line) in wanted {
                line.truncate(line.len().max(2) - 1);
                claims.push(Claim { controller, line, site, is_hog });
            }
        }
    }
    claims.sort_by_key(|claim| claim.site.order());
    claims
}

fn width(devices: &Devices, controller: NodeId) -> Option<usize> {
    let width = devices.cell(controller, "#gpio-cells")? as usize;
    (1..=MOST_CELLS).contains(&width).then_some(width)
}

fn cells_at(site: Site, start: usize, count: usize) -> Option<Cells> {
    (start..start + count).map(|place| site.property.value.cell_at(place)).collect()
}

/// A hog lies in its controller, so its entries have no reference.
fn hogged(devices: &Devices, site: Site) -> Vec<(NodeId, Cells)> {
    let Some(controller) = devices.tree[site.node].parent() else { return Vec::new() };
    let Some(width) = width(devices, controller) else { return Vec::new() };
    let entries = (0..).map_while(|entry| cells_at(site, entry * width, width));
    entries.map(|cells| (controller, cells)).collect()
}

fn referred_to(devices: &Devices, site: Site) -> Vec<(NodeId, Cells)> {
    let entry = |(place, provider)| {
        let cells = cells_at(site, place + 1, width(devices, provider)?)?;
        through_connectors(devices, provider, cells)
    };
    devices.references(site).filter_map(entry).collect()
}

fn through_connectors(
    devices: &Devices,
    mut provider: NodeId,
    mut cells: Cells,
) -> Option<(NodeId, Cells)> {
    for _ in 0..=MOST_CONNECTORS {
        let Some(map) = devices.site(provider, "gpio-map") else { return Some((provider, cells)) };
        (provider, cells) = look_up(devices, map, &cells)?;
    }
    None
}

/// An entry of `gpio-map` is the connector's cells, a controller, and that one's cells.
fn look_up(devices: &Devices, map: Site, cells: &[u32]) -> Option<(NodeId, Cells)> {
    let mask = devices.site(map.node, "gpio-map-mask");
    let mask = |place| mask.and_then(|it| it.property.value.cell_at(place)).unwrap_or(u32::MAX);
    let mut start = 0;
    for _ in 0..MOST_MAP_ENTRIES {
        let key = cells_at(map, start, cells.len())?;
        let controller =
            devices.index().by_phandle(map.property.value.cell_at(start + key.len())?)?;
        let mapped = cells_at(map, start + key.len() + 1, width(devices, controller)?)?;
        if (0..key.len()).all(|place| (key[place] ^ cells[place]) & mask(place) == 0) {
            return Some((controller, mapped));
        }
        start += key.len() + 1 + mapped.len();
    }
    None
}
