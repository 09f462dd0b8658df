//! One value in source syntax, for a tree that has no source.

use std::path::Path;

use super::{print, Compiler, Options, PrintOptions};
use crate::diagnostic::{Error, Finding, Report, Result, Rule};
use crate::tree::{overlay, NodeId, Tree, Value};

const PROPERTY: &str = "the-new-value";

/// References are to nodes of `tree`, which gain a phandle if they need one.
pub fn parse_value(text: &str, tree: &mut Tree, report: &mut Report) -> Result<Value> {
    let bare = Tree::new(&tree.file());
    // An overlay's references would need entries in its fixup tables.
    let may_refer = text.contains('&') && !overlay::is_overlay(tree);
    let context = if may_refer { skeleton(tree) } else { bare };
    let mut source = print(&context, &PrintOptions::default())?;
    source.extend(format!("/ {{ {PROPERTY} = {text}\n; }};").bytes());
    let mut own = report.fork();
    let compiled = Compiler::new(Options::default()).compile_text(Path::new(""), &source, &mut own);
    let compiled = compiled.map_err(|error| explain(text, error.findings.first()))?.tree;
    // Such as a number that was cut to fit its cell.
    if let Some(warning) = own.findings().first() {
        return Err(explain(text, Some(warning)));
    }
    let count = |tree: &Tree| {
        let properties = tree.walk().flat_map(|node| &tree[node].properties);
        tree.walk().count() + properties.filter(|it| it.name != "phandle").count()
    };
    let (Some(value), true) =
        (compiled.root().value(PROPERTY), count(&compiled) == count(&context) + 1)
    else {
        return Err(explain(text, None));
    };
    let phandles: Vec<(NodeId, u32)> = (tree.walk().zip(compiled.walk()))
        .filter(|&(own, _)| tree[own].phandle().is_none())
        .filter_map(|(own, copy)| Some((own, compiled[copy].phandle()?)))
        .collect();
    for (node, phandle) in phandles {
        tree[node].set("phandle", Value::cell(phandle));
    }
    Ok(value.clone())
}

/// The same nodes, with only their phandles and labels.
fn skeleton(tree: &Tree) -> Tree {
    let mut skeleton = tree.clone();
    let symbols = tree.child(NodeId::ROOT, "__symbols__");
    for node in tree.walk().filter(|&node| Some(node) != symbols) {
        skeleton[node].properties.clear();
        if let Some(phandle) = tree[node].phandle() {
            skeleton[node].set("phandle", Value::cell(phandle));
        }
    }
    skeleton
}

/// The source's lines are of our making, so they are not shown.
fn explain(text: &str, cause: Option<&Finding>) -> Error {
    let message =
        format!("`{text}` is no value: {}", cause.map_or("it goes on past one", Finding::message));
    let mut finding = Finding::new(Rule::Syntax, message);
    if text.trim_start().starts_with(['"', '<', '[', '&', '/']) {
        finding.help.extend(cause.into_iter().flat_map(|cause| cause.help.clone()));
    } else {
        finding = finding
            .help("write \"text\", <numbers> or [bytes], all inside single quotes for the shell");
    }
    finding.into()
}
