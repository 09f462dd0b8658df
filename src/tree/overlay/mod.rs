//! Applies overlays, with the result that libfdt gives.
//!
//! There are three steps. `link` copies the overlay, moves its phandles past those of the base, and
//! fills in the labels that it left open. Each `fragment` is then merged into its target. Last, the
//! overlay's symbols are added to the base's, for later overlays. `base` finds and orders members
//! as libfdt does, so the result is the tree that U-Boot would boot with.

mod base;
mod fragment;
mod link;

use std::collections::HashMap;

use base::Base;
pub use fragment::fragments;
use fragment::malformed;

use super::{is_phandle, Node, NodeId, Origin, Property, Tree, Value};
use crate::diagnostic::{Finding, Result, Rule};

pub fn is_overlay(tree: &Tree) -> bool {
    let mut children = tree.root().children().iter();
    tree.plugin || fragments(tree).next().is_some() || children.any(|&it| tree.is_fixup_table(it))
}

/// A tree that takes overlays, one after another. It is indexed once, however many follow, and
/// is in order again when this is dropped.
pub struct Overlaid<'t>(Base<'t>);

impl<'t> Overlaid<'t> {
    pub fn new(tree: &'t mut Tree) -> Self {
        Self(Base::new(tree))
    }

    /// After an error, the tree may hold a part of the overlay.
    pub fn apply(&mut self, overlay: &Tree) -> Result<()> {
        let source = self.0.tree.adopt_sources(overlay);
        let overlay = link::run(&mut self.0, overlay)?;
        let mut merge = Merge { base: &mut self.0, overlay: &overlay, source };
        let mut paths = HashMap::new();
        for (fragment, content) in fragments(&overlay) {
            let target = target(merge.base, &overlay, fragment)?;
            merge.node(content, target)?;
            let fragment = &overlay[fragment];
            let has_phandle = fragment.cell("target").unwrap_or(0) != 0;
            let written = if has_phandle { None } else { fragment.string("target-path") };
            paths.insert(fragment.name.as_str(), (written, target));
        }
        merge.symbols(&paths)
    }

    /// If an overlay surely applies to the tree as it is: its targets, and the nodes above them. This
    /// changes nothing, so it can be asked for many.
    pub fn targets_of(&mut self, overlay: &Tree) -> Option<Vec<&Node>> {
        let overlay = link::run(&mut self.0, overlay).ok()?;
        let mut targets = HashMap::new();
        for (fragment, _) in fragments(&overlay) {
            targets.insert(
                overlay[fragment].name.as_str(),
                target(&mut self.0, &overlay, fragment).ok()?,
            );
        }
        let symbols = overlay
            .child(NodeId::ROOT, "__symbols__")
            .into_iter()
            .flat_map(|it| &overlay[it].properties);
        for symbol in symbols {
            let fragment = symbol.value.as_str()?.strip_prefix('/')?.split('/').next()?;
            targets.get(fragment)?;
        }
        let tree = &*self.0.tree;
        let with_ancestors = |node| tree.lineage(node);
        Some(targets.into_values().flat_map(with_ancestors).map(|node| &tree[node]).collect())
    }
}

/// The node of the base that a fragment changes.
fn target(base: &mut Base, overlay: &Tree, fragment: NodeId) -> Result<NodeId> {
    let node = &overlay[fragment];
    let missing = |property, message: String| -> Finding {
        overlay.finding_at(Rule::OverlayTarget, fragment, property, message)
    };
    match (node.value("target").map(Value::as_cell), node.string("target-path")) {
        (Some(Some(phandle)), _) if is_phandle(phandle) => {
            base.by_phandle(phandle).ok_or_else(|| {
                let message = format!("no node of {} has the phandle {phandle:#x}", base.title());
                missing("target", message).into()
            })
        }
        (None | Some(Some(0)), Some(path)) => base.find(path).ok_or_else(|| {
            let message =
                format!("the overlay changes `{path}`, and {} has no such path", base.title());
            missing("target-path", message).maybe_help(base.nearest_path(path)).into()
        }),
        _ => {
            Err(malformed(overlay, fragment, "a fragment has no usable `target` or `target-path`"))
        }
    }
}

struct Merge<'m, 't> {
    base: &'m mut Base<'t>,
    overlay: &'m Tree,
    /// What the overlay's sources are numbered from in the base.
    source: u32,
}

impl Merge<'_, '_> {
    fn origin(&self, origin: Origin) -> Origin {
        Origin { source: origin.source + self.source, ..origin }
    }

    fn node(&mut self, from: NodeId, into: NodeId) -> Result<()> {
        for Property { name, value, origin, .. } in &self.overlay[from].properties {
            self.base.set(into, Property::new(name.clone(), value.clone(), self.origin(*origin)));
        }
        for &child in self.overlay[from].children() {
            let node = &self.overlay[child];
            let target = self.base.child_or_add(into, &node.name, self.origin(node.origin))?;
            self.node(child, target)?;
        }
        Ok(())
    }

    /// Adds the overlay's labels to the base's, so that later overlays can use them. `fragments`
    /// has each one's target, and its path if the overlay wrote one.
    fn symbols(&mut self, fragments: &HashMap<&str, (Option<&str>, NodeId)>) -> Result<()> {
        let overlay = self.overlay;
        let Some(symbols) = overlay.child(NodeId::ROOT, "__symbols__") else { return Ok(()) };
        let origin = self.origin(overlay[symbols].origin);
        let table = self.base.child_or_add(NodeId::ROOT, "__symbols__", origin)?;
        for symbol in &overlay[symbols].properties {
            let bad = || {
                malformed(
                    overlay,
                    symbols,
                    format!("the symbol `{}` names no fragment", symbol.name),
                )
            };
            let path =
                symbol.value.as_str().and_then(|path| path.strip_prefix('/')).ok_or_else(bad)?;
            let mut parts = path.splitn(3, '/');
            let (Some(fragment), Some("__overlay__")) = (parts.next(), parts.next()) else {
                continue;
            };
            let &(written, target) = fragments.get(fragment).ok_or_else(bad)?;

            let top = written.map_or_else(|| self.base.tree.path(target), Into::into);
            let top = if top == "/" { "" } else { &top };
            let path = Value::string(&format!("{top}/{}", parts.next().unwrap_or_default()));
            self.base.claim(path.len())?;
            self.base
                .set(table, Property::new(symbol.name.clone(), path, self.origin(symbol.origin)));
        }
        Ok(())
    }
}
