//! Compares two uImages, or kernels that carry their DTBs.
//!
//! Each is spelt as a small tree, with its header's fields in the root and a node for each part, so
//! that its changes read as a FIT's do.

use super::differences::Differences;
use super::payloads::Pair;
use crate::appended::Fallback;
use crate::content::ImageType;
use crate::diagnostic::Result;
use crate::payload::Payload;
use crate::tree::{NodeId, Tree, Value};

pub fn compare(before: &Fallback, after: &Fallback) -> Result<Differences> {
    let (old, new) = (before.named_parts(), after.named_parts());
    let mut differences =
        Differences::of_trees(None, &as_tree(before, &old), &as_tree(after, &new));
    let time = |file: &Fallback| Some(file.uimage.as_ref()?.header.time);
    let times = time(before).zip(time(after));
    differences.note_if(times.is_some_and(|(old, new)| old != new), "the build times differ");
    for (name, data) in old {
        let Some((_, twin)) = new.iter().find(|(other, _)| *other == name) else { continue };
        let kind = if name == "fdt" { Some(ImageType::FlatDt) } else { ImageType::parse(&name) };
        let node = format!("/{name}");
        let pair = Pair { name, kind, data: [data, twin.clone()], is_packed: [true; 2] };
        differences.add(pair.compare(node)?.unwrap_or_default());
    }
    Ok(differences)
}

fn as_tree(file: &Fallback, parts: &[(String, Payload)]) -> Tree {
    let mut tree = Tree::new(&file.path);
    let root = &mut tree[NodeId::ROOT];
    if let Some(header) = file.uimage.as_ref().map(|image| image.header) {
        for (label, text) in header.labels() {
            root.set(label, Value::string(&text));
        }
        for (label, number) in
            [("magic", header.magic), ("load", header.load), ("entry", header.entry)]
        {
            root.set(label, Value::cell(number));
        }
    }
    if let Some(carrier) = &file.carrier {
        root.set("method", Value::string(carrier.parts.method.name()));
    }
    for (name, _) in parts {
        tree.child_or_add(NodeId::ROOT, name);
    }
    tree
}
