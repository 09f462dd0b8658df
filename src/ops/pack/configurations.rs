//! The configurations of the FIT that `pack` builds: one for each board, then one for each overlay
//! that `bootm` may add by name.

use std::collections::HashSet;

use super::boards::{Boards, Choice};
use super::device_tree::Identity;
use super::image::Programs;
use super::request::{Request, NAME};
use crate::boot::{Role, Target};
use crate::diagnostic::{listed, nearest, Advice, Error, Result};
use crate::fit::format::CONFIGURATIONS;
use crate::tree::{Node, NodeId, Origin, Tree, Value};

pub(super) fn add(
    tree: &mut Tree,
    request: &Request,
    target: &Target,
    programs: &Programs,
    boards: &Boards,
) -> Result<()> {
    let without_dtb = [Choice {
        name: "1".into(),
        title: programs.title.into(),
        identity: Identity::default(),
        is_overlay: false,
        stack: Vec::new(),
    }];
    let choices = if boards.choices.is_empty() { &without_dtb[..] } else { &boards.choices };
    let names = node_names(&request.configuration_name, choices)?;
    let parent = tree.child_or_add(NodeId::ROOT, CONFIGURATIONS);
    for (choice, name) in choices.iter().zip(&names) {
        let id = tree.add_child(parent, name.as_str(), Origin::default());
        let node = &mut tree[id];
        // SPL picks a configuration by its description.
        let goes_by_name = request.is_for_spl() && !choice.stack.is_empty();
        node.set(
            "description",
            Value::string(if goes_by_name { &choice.name } else { &choice.title }),
        );
        if !choice.is_overlay {
            name_programs(node, programs);
        }
        if !choice.stack.is_empty() {
            let stack: Vec<String> =
                choice.stack.iter().map(|&it| boards.blobs[it].node_name()).collect();
            node.set(Role::Fdt.property(), Value::strings(stack.iter().map(String::as_str)));
        }
        if choice.is_overlay {
            continue;
        }
        if let Some(list) = &choice.identity.compatible {
            node.set("compatible", list.clone());
        }
        // barebox would take it for an image's name, and each DTB has it anyway.
        if let (Some(text), true) =
            (&request.command_line, choice.stack.is_empty() || !target.is_barebox())
        {
            node.set("cmdline", Value::string(text));
        }
    }
    let default = default(request.default.as_deref(), choices, &names)?;
    tree[parent].set("default", Value::string(default));
    Ok(())
}

fn name_programs(configuration: &mut Node, programs: &Programs) {
    for (role, name, _) in &programs.images {
        let names = configuration.strings(role.property()).chain([*name]);
        configuration.set(role.property(), Value::strings(names));
    }
}

fn node_names(pattern: &str, choices: &[Choice]) -> Result<Vec<String>> {
    let name = |choice: &Choice| {
        // Environments that boot `conf-board.dtb` add `conf-overlay.dtbo`.
        let suffix = if choice.is_overlay && pattern.ends_with(".dtb") { "o" } else { "" };
        pattern.replace(NAME, &choice.name) + suffix
    };
    let (names, mut seen): (Vec<String>, _) = (choices.iter().map(name).collect(), HashSet::new());
    if let Some(twice) = names.iter().find(|&name| !seen.insert(name)) {
        let problem = format!("two configurations would have the name `{twice}`");
        return Err(Error::unmet(problem, &[Advice::NameBoard]));
    }
    Ok(names)
}

/// The board's name will do for its configuration's.
fn default<'a>(asked: Option<&str>, choices: &[Choice], names: &'a [String]) -> Result<&'a str> {
    let Some(asked) = asked else { return Ok(&names[0]) };
    let (boards, nodes) =
        (|| choices.iter().map(|it| it.name.as_str()), || names.iter().map(String::as_str));
    let index = nodes().position(|it| it == asked).or_else(|| boards().position(|it| it == asked));
    index.map(|index| names[index].as_str()).ok_or_else(|| {
        let board = nearest(asked, boards());
        let of_board = || nodes().zip(boards()).find(|it| Some(it.1) == board).map(|it| it.0);
        let hint =
            nearest(asked, nodes()).or_else(of_board).map(|name| format!("did you mean `{name}`?"));
        let hint = hint.unwrap_or_else(|| format!("there are {}", listed(nodes(), 8)));
        Error::unmet(format!("there is no configuration `{asked}` to be the default; {hint}"), &[])
    })
}
