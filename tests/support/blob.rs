//! Reading a DTB or a FIT with a reader that is not ours.

use std::ops::Range;

use dtb::{Reader, StructItem};

pub struct Node {
    /// The root's is empty.
    pub path: String,
    /// Each name, and where its value lies in the blob.
    pub properties: Vec<(String, Range<usize>)>,
}

/// Every node, in the blob's order.
pub fn nodes(blob: &[u8]) -> Vec<Node> {
    // The reader wants the tree alone, and aligned.
    let mut tree = blob[..u32::from_be_bytes(blob[4..8].try_into().unwrap()) as usize].to_vec();
    // It also insists on 16 as the oldest compatible version, where `mkimage -f auto` says 2.
    tree[27] = tree[27].max(16);
    let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::new());
    for item in Reader::read(&tree).unwrap().struct_items() {
        match item {
            StructItem::BeginNode { name } => {
                open.push(name);
                nodes.push(Node { path: open.join("/"), properties: Vec::new() });
            }
            StructItem::Property { name, value } => {
                let start = value.as_ptr() as usize - tree.as_ptr() as usize;
                nodes
                    .last_mut()
                    .unwrap()
                    .properties
                    .push((name.into(), start..start + value.len()));
            }
            StructItem::EndNode => drop(open.pop()),
        }
    }
    assert!(open.is_empty(), "the tree ends inside {open:?}");
    nodes
}

pub fn property<'a>(blob: &'a [u8], path: &str, name: &str) -> Option<&'a [u8]> {
    let node = nodes(blob).into_iter().find(|node| node.path == path.trim_end_matches('/'))?;
    let (_, value) = node.properties.into_iter().find(|property| property.0 == name)?;
    Some(&blob[value])
}

pub fn children(blob: &[u8], path: &str) -> Vec<String> {
    let child = |node: Node| {
        let (parent, name) = node.path.rsplit_once('/')?;
        (parent == path.trim_end_matches('/')).then(|| name.into())
    };
    nodes(blob).into_iter().filter_map(child).collect()
}
