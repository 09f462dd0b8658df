//! Adds a board to a FIT, or takes a configuration out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::payloads::Editor;
use crate::boot::Role;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::dtb;
use crate::fit::format::{HASHED_NODES, VALUE};
use crate::fit::{sharing, Configuration, Fit};
use crate::ops::naming::stems;
use crate::tree::{overlay, NodeId, Tree, Value};

/// The new configuration and its DTB's node are copies of the default's.
pub(super) fn add(
    editor: &mut Editor,
    name: Option<&str>,
    file: &Path,
    report: &mut Report,
) -> Result<()> {
    let (board, fit) = (stems([&PathBuf::from(file)]), Fit::new(&editor.tree));
    let (image_name, name) =
        (format!("fdt-{board}"), name.map_or(format!("conf-{board}"), Into::into));
    let refuse = |problem: String| Error::new(Rule::UnknownPlace, &fit.tree.file(), problem);
    if fit.configuration(&name).is_some() || fit.image(&image_name).is_some() {
        return Err(refuse(format!("the image has `{name}` or `{image_name}` already")));
    }
    let with_dtb = |it: Configuration| Some((it.id, fit.first(it, Role::Fdt)?.id, it.has_kernel()));
    let mut candidates = fit.default().into_iter().chain(fit.configurations.iter().copied());
    let Some((old, old_image, has_kernel)) = candidates.find_map(with_dtb) else {
        return Err(refuse(
            "no configuration has a DTB, so there is none to take as a model".into(),
        ));
    };
    let bytes = editor.read_dtb(old_image, file, report)?;
    let dtb = dtb::read(&bytes, file)?;
    if overlay::is_overlay(&dtb) {
        return Err(Error::new(
            Rule::WrongFormat,
            file,
            format!("{} is an overlay, not a board", file.display()),
        ));
    }
    let title = Value::string(dtb.root().string("model").unwrap_or(&board));

    let tree = &mut editor.tree;
    let (image, configuration) =
        (copy_behind(tree, old_image, &image_name), copy_behind(tree, old, &name));
    tree[image].set("description", title.clone());
    let node = &mut tree[configuration];
    // SPL picks a configuration by its description.
    node.set("description", if has_kernel { title } else { Value::string(&board) });
    node.set(Role::Fdt.property(), Value::string(&image_name));
    match dtb.root().value("compatible") {
        Some(list) => node.set("compatible", list.clone()),
        None => drop(node.remove("compatible")),
    }
    editor.store(image, bytes.into(), file).map(drop)
}

/// It goes behind the last node that is like the original, since a kernel that moves itself must
/// stay last. Its signatures are yet to be made.
fn copy_behind(tree: &mut Tree, original: NodeId, name: &str) -> NodeId {
    let parent = tree[original].parent().unwrap_or(NodeId::ROOT);
    let is_alike = |&node: &NodeId| tree[node].string("type") == tree[original].string("type");
    let place = tree[parent].children().iter().rposition(is_alike).unwrap_or(0) + 1;
    let copy = tree.add_copy(parent, name, original);
    tree.children_mut(parent)[place..].rotate_right(1);
    for child in tree[copy].children().to_vec() {
        tree[child].remove(VALUE);
        tree[child].remove(HASHED_NODES);
    }
    copy
}

/// With the images that no other configuration uses.
pub(super) fn remove(tree: &mut Tree, name: &str, report: &mut Report) -> Result<()> {
    let fit = Fit::new(tree);
    let gone = fit.configuration_named(name)?;
    let others: Vec<Configuration> =
        fit.configurations.iter().copied().filter(|it| it.id != gone.id).collect();
    let in_use = others.iter().flat_map(|&other| fit.images_of(other));
    let in_use = in_use.flat_map(|image| [Some(image), sharing::owner(&fit, image)]).flatten();
    let in_use: HashSet<NodeId> = in_use.map(|image| image.id).collect();
    let own = fit.images_of(gone).into_iter().map(|image| image.id);
    let nodes: Vec<NodeId> = own.filter(|image| !in_use.contains(image)).chain([gone.id]).collect();
    let successor = others.iter().find(|other| other.has_kernel() == gone.has_kernel());
    let default = match successor {
        Some(successor) if fit.default_name() == Some(gone.name) => {
            fit.configurations_node.zip(Some(successor.name.to_owned()))
        }
        _ => None,
    };
    nodes.into_iter().for_each(|node| tree.detach(node));
    if let Some((list, name)) = default {
        report.note(format!("that was the default, which is now `{name}`"), &[]);
        tree[list].set("default", Value::string(&name));
    }
    Ok(())
}
