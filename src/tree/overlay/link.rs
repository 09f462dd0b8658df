//! Renumbers an overlay's phandles for its base, and fills in the labels that it left open.

use rustc_hash::FxHashMap;

use super::base::Base;
use super::fragment::{fragments, malformed};
use crate::diagnostic::{did_you_mean, listed, Error, Finding, Result, Rule};
use crate::tree::links::parse_fixup;
use crate::tree::{Index, NodeId, Property, Tree};

const MOST_LABELS_REPORTED: usize = 20;

/// A cell of the overlay: its node, its property's name, and its byte offset.
type Cell<'t> = (NodeId, &'t str, usize);

/// A copy of the overlay whose references hold in the base.
pub(super) fn run(base: &mut Base, overlay: &Tree) -> Result<Tree> {
    let index = Index::new(overlay);
    let mut own: Vec<Cell> = Vec::new();
    for node in overlay.walk_authored() {
        let given = ["phandle", "linux,phandle"].into_iter().filter(|name| overlay[node].has(name));
        own.extend(given.map(|name| (node, name, 0)));
    }
    if let Some(table) = index.child(NodeId::ROOT, "__local_fixups__") {
        local_references(&index, table, NodeId::ROOT, &mut own)?;
    }
    own.sort_unstable();
    own.dedup();

    let mut copy = Patched::of(overlay);
    let shift = base.highest_phandle();
    for &cell in &own {
        copy.change(cell, |phandle| phandle.checked_add(shift).filter(|&it| it != u32::MAX))?;
    }
    fill_labels(base, &index, &mut copy)?;

    // Where both have a phandle for one node, the base's stays.
    let mut kept = FxHashMap::default();
    for (fragment, content) in fragments(overlay) {
        if let Some(target) = existing_target(base, &copy.tree, fragment) {
            shared_phandles(base, target, &copy.tree, content, &mut kept);
        }
    }
    for &cell in &own {
        copy.change(cell, |phandle| Some(kept.get(&phandle).copied().unwrap_or(phandle)))?;
    }
    Ok(copy.tree)
}

/// Unlike `target`, this spends no time on advice: an earlier fragment may yet add the node.
fn existing_target(base: &mut Base, overlay: &Tree, fragment: NodeId) -> Option<NodeId> {
    match overlay[fragment].cell("target").filter(|&phandle| phandle != 0) {
        Some(phandle) => base.by_phandle(phandle),
        None => base.find(overlay[fragment].string("target-path")?),
    }
}

struct Patched<'t> {
    tree: Tree,
    places: FxHashMap<(NodeId, &'t str), usize>,
}

impl<'t> Patched<'t> {
    fn of(overlay: &'t Tree) -> Self {
        let places = overlay.walk().flat_map(|node| {
            let properties = overlay[node].properties.iter().enumerate().rev();
            properties.map(move |(place, property)| ((node, property.name.as_str()), place))
        });
        Self { tree: overlay.clone(), places: places.collect() }
    }

    fn change(
        &mut self,
        (node, name, offset): Cell,
        new: impl Fn(u32) -> Option<u32>,
    ) -> Result<()> {
        let changed = self.places.get(&(node, name)).and_then(|&place| {
            let bytes = self.tree[node].properties[place].value.bytes_mut();
            let cell = bytes.get_mut(offset..)?.first_chunk_mut::<4>()?;
            *cell = new(u32::from_be_bytes(*cell))?.to_be_bytes();
            Some(())
        });
        changed.ok_or_else(|| {
            malformed(&self.tree, node, format!("`{name}` has no usable phandle at byte {offset}"))
        })
    }
}

fn local_references<'t>(
    index: &Index<'t>,
    table: NodeId,
    node: NodeId,
    cells: &mut Vec<Cell<'t>>,
) -> Result<()> {
    let tree = index.tree;
    for Property { name, value, .. } in &tree[table].properties {
        if value.len() % 4 != 0 {
            return Err(malformed(tree, table, format!("`{name}` is not a list of offsets")));
        }
        cells.extend(value.as_cells().map(|offset| (node, name.as_str(), offset as usize)));
    }
    for &child in tree[table].children() {
        let mirrored = index.child(node, &tree[child].name);
        let mirrored = mirrored.ok_or_else(|| malformed(tree, child, "a fixup is for no node"))?;
        local_references(index, child, mirrored, cells)?;
    }
    Ok(())
}

fn fill_labels(base: &mut Base, index: &Index, copy: &mut Patched) -> Result<()> {
    let overlay = index.tree;
    let Some(table) = index.child(NodeId::ROOT, "__fixups__") else { return Ok(()) };
    let labels = &overlay[table].properties;
    let mut findings = Vec::new();
    for label in labels {
        let at = |finding: Finding| finding.at(overlay.locate(label.origin));
        let Some(symbols) = base.child(NodeId::ROOT, "__symbols__") else {
            let names = listed(labels.iter().map(|label| format!("`{}`", label.name)), 5);
            let message = format!(
                "the overlay refers to {names}, but its base has no __symbols__: it was built without -@"
            );
            let help = format!("compile the source of {} with -@", base.tree.file().display());
            return Err(at(Finding::new(Rule::BaseWithoutSymbols, message)).help(help).into());
        };
        match labelled(base, symbols, &label.name) {
            Ok(phandle) => {
                for entry in label.value.as_strings() {
                    let cell = parse_fixup(entry)
                        .and_then(|(path, name, at)| Some((index.find(path)?, name, at)));
                    let cell = cell.ok_or_else(|| {
                        malformed(overlay, table, format!("the fixup `{entry}` names nothing"))
                    })?;
                    copy.change(cell, |_| Some(phandle))?;
                }
            }
            Err(finding) => findings.push(at(*finding)),
        }
        if findings.len() == MOST_LABELS_REPORTED {
            break;
        }
    }
    match findings.is_empty() {
        true => Ok(()),
        false => Err(Error { findings }),
    }
}

fn labelled(base: &mut Base, symbols: NodeId, label: &str) -> Result<u32, Box<Finding>> {
    let missing = |problem: &str| {
        Finding::new(
            Rule::OverlayTarget,
            format!("the overlay refers to the label `{label}`, {problem}"),
        )
    };
    let Some(path) = base.property(symbols, label).map(|it| it.value.to_text().into_owned()) else {
        let known = base.tree[symbols].properties.iter().map(|symbol| symbol.name.as_str());
        return Err(missing(&format!("which {} does not have", base.title()))
            .maybe_help(did_you_mean(label, known))
            .into());
    };
    let phandle = base.find(&path).and_then(|node| base.phandle(node));
    phandle.ok_or_else(|| {
        missing(&format!("but {} has no node with a phandle at {path}", base.title())).into()
    })
}

fn shared_phandles(
    base: &mut Base,
    target: NodeId,
    overlay: &Tree,
    node: NodeId,
    kept: &mut FxHashMap<u32, u32>,
) {
    kept.extend(overlay[node].phandle().zip(base.phandle(target)));
    for &child in overlay[node].children() {
        if let Some(existing) = base.child(target, &overlay[child].name) {
            shared_phandles(base, existing, overlay, child, kept);
        }
    }
}
