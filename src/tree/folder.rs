//! Reads a tree that is laid out as folders and files, as in `/proc/device-tree`.

use std::path::Path;

use super::{NodeId, Origin, Property, Tree, MAX_DEPTH, MAX_NODES, MAX_PROPERTIES};
use crate::diagnostic::{size, Error, IoContext, Result, Rule};
use crate::payload::read_file;

const MAX_BYTES: u64 = 256 << 20;

/// Members keep the folder's order.
pub fn read(top: &Path) -> Result<Tree> {
    let mut tree = Tree::new(top);
    let mut pending = vec![(top.to_path_buf(), NodeId::ROOT, 0)];
    let (mut properties, mut bytes) = (0, 0);
    while let Some((folder, node, depth)) = pending.pop() {
        for entry in folder.read_dir().reading(&folder)? {
            let entry = entry.reading(&folder)?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let kind = path.metadata().reading(&path)?;
            if kind.is_dir() {
                pending.push((path, tree.add_child(node, name, Origin::default()), depth + 1));
            } else if kind.is_file() {
                let value = read_file(&path, MAX_BYTES)?;
                (properties, bytes) = (properties + 1, bytes + value.len() as u64);
                tree[node].properties.push(Property::new(name, value, Origin::default()));
            }
            if depth > MAX_DEPTH
                || tree.node_count() > MAX_NODES
                || properties > MAX_PROPERTIES
                || bytes > MAX_BYTES
            {
                let message = format!(
                    "{} has more than {MAX_DEPTH} levels, {MAX_NODES} nodes, {MAX_PROPERTIES} properties or {}",
                    top.display(),
                    size(MAX_BYTES)
                );
                return Err(Error::new(Rule::Limit, top, message));
            }
        }
    }
    Ok(tree)
}
