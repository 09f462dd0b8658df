//! Writing `load` and `entry`, in as many cells as the image's other addresses have.

use super::Fit;
use crate::tree::{NodeId, Tree, Value};

const CELLS: &str = "#address-cells";

/// An address past 4 GiB widens all the others too.
pub fn set_address(tree: &mut Tree, image: NodeId, property: &str, address: u64) {
    if address > u32::MAX.into() && tree.root().cell(CELLS) != Some(2) {
        widen(tree);
    }
    let cells = if tree.root().cell(CELLS) == Some(2) { 2 } else { 1 };
    tree[image].set(property, Value::number(address, cells));
}

fn widen(tree: &mut Tree) {
    tree[NodeId::ROOT].set(CELLS, Value::cell(2));
    let images: Vec<NodeId> = Fit::new(tree).images.iter().map(|image| image.id).collect();
    for image in images {
        for property in ["load", "entry"] {
            if let Some(address) = tree[image].cell(property) {
                tree[image].set(property, Value::number(address.into(), 2));
            }
        }
    }
}
