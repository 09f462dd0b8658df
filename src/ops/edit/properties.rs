//! Sets and deletes in one tree: a board's, or the FIT's own.

use std::collections::HashSet;
use std::path::PathBuf;

use super::request::Change;
use crate::check;
use crate::content::BoardDtb;
use crate::diagnostic::{nearest, Advice, Error, Finding, Report, Result};
use crate::dts::{self, Compiler};
use crate::fit::format::DATA_AND_LOCATION;
use crate::ops::inputs::DeviceTree;
use crate::tree::{Found, LabelPaths, NodeId, Place, Tree, Value};

/// Reports what the rules find in the changed tree, and did not find before.
pub(super) fn change_board(
    tree: &mut Tree,
    changes: &[&Change],
    compiler: &Compiler,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<()> {
    let before = findings(tree, report);
    for change in changes {
        match change {
            Change::Set { place, value } => set(tree, place, value.as_deref(), report)?,
            Change::Delete(place) => delete(tree, place)?,
            Change::Overlay { file, .. } => {
                inputs.push(file.clone());
                let overlay = DeviceTree::open(file, compiler, report)?.into_board(file, inputs)?;
                let mut board = BoardDtb::new(tree.clone());
                board.apply(&[overlay], report)?;
                tree.clone_from(board.tree());
            }
            _ => {}
        }
    }
    let identity = |it: &Finding| (it.rule, it.node.clone(), it.message.clone());
    let known: HashSet<_> = before.iter().map(identity).collect();
    let new = findings(tree, report).into_iter().filter(|it| !known.contains(&identity(it)));
    new.collect::<Vec<_>>().into_iter().for_each(|finding| report.add(finding));
    Ok(())
}

fn findings(tree: &Tree, report: &Report) -> Vec<Finding> {
    let mut own = report.fork();
    check::tree::run(tree, &mut own);
    own.findings().to_vec()
}

pub(super) fn change_fit(tree: &mut Tree, change: &Change, report: &mut Report) -> Result<()> {
    let (Change::Set { place, .. } | Change::Delete(place)) = change else {
        return Err(Error::unmet(
            "in a FIT, an overlay needs the name of the image to apply it to",
            &[],
        ));
    };
    let last = place.to_string();
    let last = last.rsplit('/').next().unwrap_or_default();
    if DATA_AND_LOCATION.contains(&last) {
        return Err(place
            .refusal(tree, "that is where a payload lies")
            .advise(Advice::ReplacePayload)
            .into());
    }
    match change {
        Change::Set { value, .. } => set(tree, place, value.as_deref(), report),
        _ => delete(tree, place),
    }
}

fn set(tree: &mut Tree, place: &Place, text: Option<&str>, report: &mut Report) -> Result<()> {
    let (node, name) = match place.find(tree, &LabelPaths::new())? {
        Found::Property(node, name) => (node, name),
        Found::Node(_) if text.is_none() && place.is_node => return Ok(()),
        Found::Missing(parent, mut names) if text.is_none() || !place.is_node => {
            let name = if place.is_node { None } else { names.pop() };
            let node = add_nodes(tree, place, parent, &names, report)?;
            let Some(name) = name else { return Ok(()) };
            if let Some((_, problem)) = dts::names::property_name_fault(&name) {
                return Err(place.refusal(tree, problem).into());
            }
            note_lookalike(tree, node, &name, report);
            (node, name)
        }
        _ => {
            return Err(place
                .refusal(tree, "that is a node, and only a property has a value")
                .into())
        }
    };
    let value = text.map(|text| dts::parse_value(text, tree, report)).transpose()?;
    tree[node].set(&name, value.unwrap_or_else(Value::default));
    Ok(())
}

/// On the way to a property, a name that looks like a slip is refused.
fn add_nodes(
    tree: &mut Tree,
    place: &Place,
    parent: NodeId,
    names: &[String],
    report: &mut Report,
) -> Result<NodeId> {
    let Some(first) = names.first() else { return Ok(parent) };
    let siblings = tree[parent].children().iter().map(|&child| tree[child].name.as_str());
    if !place.is_node && nearest(first, siblings).is_some() {
        let mut error = place.absence(tree, parent, first);
        error.findings[0]
            .help
            .push("to make such a node, first set its path with a `/` behind it".into());
        return Err(error);
    } else if let Some((_, problem)) =
        names.iter().find_map(|name| dts::names::node_name_fault(name))
    {
        return Err(place.refusal(tree, problem).into());
    }
    let node = names.iter().fold(parent, |node, name| tree.child_or_add(node, name));
    if !place.is_node {
        report.note(format!("there was no {}, so it is added", tree.path(node)), &[]);
    }
    Ok(node)
}

fn note_lookalike(tree: &Tree, node: NodeId, name: &str, report: &mut Report) {
    if let Some(other) = nearest(name, tree[node].properties.iter().map(|it| it.name.as_str())) {
        report.note(format!("`{name}` is new in {}, beside `{other}`", tree.path(node)), &[]);
    }
}

fn delete(tree: &mut Tree, place: &Place) -> Result<()> {
    match place.find(tree, &LabelPaths::new())? {
        Found::Property(node, name) => drop(tree[node].remove(&name)),
        Found::Node(NodeId::ROOT) => Err(place.refusal(tree, "the root cannot be deleted"))?,
        Found::Node(node) => {
            // An overlay that used one of its labels would fail in a way that is hard to read.
            let gone: HashSet<String> = tree.walk_from(node).map(|it| tree.path(it)).collect();
            if let Some(symbols) = tree.child(NodeId::ROOT, "__symbols__") {
                tree[symbols]
                    .properties
                    .retain(|it| !gone.contains(it.value.as_str().unwrap_or_default()));
            }
            tree.detach(node);
        }
        Found::Missing(parent, names) => return Err(place.absence(tree, parent, &names[0])),
    }
    Ok(())
}
