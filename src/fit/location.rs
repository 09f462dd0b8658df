//! The properties that say where an image's data is, when it lies outside the tree.

use super::format::{DATA, DATA_AND_LOCATION, DATA_OFFSET, DATA_POSITION, DATA_SIZE};
use crate::payload::Payload;
use crate::tree::{NodeId, Property, Tree, Value};

/// Replaces `data` with the properties that say where it is.
pub(super) fn attach_location(tree: &mut Tree, image: NodeId, fixed: bool, offset: u64) {
    let size = tree[image].value(DATA).map_or(0, Value::len);
    let place = if fixed { DATA_POSITION } else { DATA_OFFSET };
    replace_location(
        tree,
        image,
        vec![(DATA_SIZE, Value::cell(size as u32)), (place, Value::cell(offset as u32))],
    );
}

/// The reverse of `attach_location`.
pub(super) fn detach_location(tree: &mut Tree, image: NodeId, data: Payload) {
    replace_location(tree, image, vec![(DATA, data.into())]);
}

/// Signatures cover NOPs but not these properties, so NOPs in front of one move to the next token.
fn replace_location(tree: &mut Tree, image: NodeId, values: Vec<(&str, Value)>) {
    let (mut nops, mut values) = (0, Some(values));
    for mut property in std::mem::take(&mut tree[image].properties) {
        if DATA_AND_LOCATION.contains(&property.name.as_str()) {
            nops += property.stored.map_or(0, |stored| stored.nops_before);
            let new = values
                .take()
                .into_iter()
                .flatten()
                .map(|(name, value)| Property::new(name, value, property.origin));
            tree[image].properties.extend(new);
        } else {
            if let Some(stored) = &mut property.stored {
                stored.nops_before += std::mem::take(&mut nops);
            }
            tree[image].properties.push(property);
        }
    }
    if nops > 0 {
        match tree[image].children().first() {
            Some(&child) => tree[child].stored.get_or_insert_with(Box::default).nops_before += nops,
            None => tree[image].stored.get_or_insert_with(Box::default).nops_at_end += nops,
        }
    }
}
