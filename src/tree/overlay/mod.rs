//! Applies overlays, with the result that libfdt gives.

mod base;
mod link;

use std::collections::HashMap;

use base::Base;

use super::{is_phandle, NodeId, Origin, Property, Tree, Value};
use crate::diagnostic::{Error, Finding, Result, Rule};

pub static WITHOUT_SYMBOLS: Rule = Rule::error(
    "base-without-symbols",
    "An overlay refers to labels, but its base was compiled without -@ and so has none. Compile the base with -@.",
)
.console("base fdt does not have a /__symbols__ node");

pub static MISSING_TARGET: Rule = Rule::error(
    "overlay-target",
    "An overlay names a label, a path or a phandle that its base does not have. It was written for another board, or needs another overlay first.",
)
.console("failed on fdt_overlay_apply(): FDT_ERR_NOTFOUND");

pub static MALFORMED: Rule = Rule::error(
    "overlay-malformed",
    "An overlay's fragments or fixup tables do not fit its own content. Compile it again from source that says /plugin/;.",
)
.console("failed on fdt_overlay_apply(): FDT_ERR_BADOVERLAY");

pub static NOT_AN_OVERLAY: Rule = Rule::warning(
    "not-an-overlay",
    "A DTB that is applied as an overlay has no fragments, so it changes nothing. Its source needs /plugin/; and `&label { }` blocks.",
);

pub static RULES: &[&Rule] = &[&WITHOUT_SYMBOLS, &MISSING_TARGET, &MALFORMED, &NOT_AN_OVERLAY];

pub fn is_overlay(tree: &Tree) -> bool {
    let mut children = tree.root().children().iter();
    tree.plugin || fragments(tree).next().is_some() || children.any(|&it| tree.is_fixup_table(it))
}

/// Each fragment, with its `__overlay__`.
pub fn fragments(tree: &Tree) -> impl Iterator<Item = (NodeId, NodeId)> + '_ {
    let children = tree.root().children().iter();
    children.filter_map(|&fragment| Some((fragment, tree.child(fragment, "__overlay__")?)))
}

/// After an error, `base` may hold a part of the overlay.
pub fn apply(base: &mut Tree, overlay: &Tree) -> Result<()> {
    let source = base.adopt_sources(overlay);
    let mut base = Base::new(base);
    let merged = link::run(&mut base, overlay).and_then(|overlay| {
        let mut merge = Merge { base: &mut base, overlay: &overlay, source };
        let mut paths = HashMap::new();
        for (fragment, content) in fragments(&overlay) {
            let target = target(merge.base, &overlay, fragment)?;
            merge.node(content, target)?;
            let fragment = &overlay[fragment];
            let written = fragment
                .string("target-path")
                .filter(|_| fragment.cell("target").unwrap_or(0) == 0);
            paths.insert(fragment.name.as_str(), (written, target));
        }
        merge.symbols(&paths)
    });
    base.finish();
    merged
}

fn malformed(overlay: &Tree, node: NodeId, problem: impl std::fmt::Display) -> Error {
    overlay.finding(&MALFORMED, node, format!("the overlay cannot be applied: {problem}")).into()
}

/// The node of the base that a fragment changes.
fn target(base: &mut Base, overlay: &Tree, fragment: NodeId) -> Result<NodeId> {
    let node = &overlay[fragment];
    let missing = |property, message: String| -> Finding {
        overlay.finding_at(&MISSING_TARGET, fragment, property, message)
    };
    match (node.value("target").map(Value::as_cell), node.string("target-path")) {
        (Some(Some(phandle)), _) if is_phandle(phandle) => {
            base.by_phandle(phandle).ok_or_else(|| {
                missing("target", format!("no node of the base has the phandle {phandle:#x}"))
                    .into()
            })
        }
        (None | Some(Some(0)), Some(path)) => base.find(path).ok_or_else(|| {
            let message = format!("the overlay changes `{path}`, and the base has no such path");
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
