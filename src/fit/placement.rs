//! Where a FIT's payloads lie in its file, whether that is written yet or not.

use std::collections::HashMap;

use crate::tree::NodeId;

#[derive(Clone, Default)]
pub struct Placement {
    /// Of the whole file.
    pub size: u64,
    /// Of its tree, with any data inside it.
    pub tree_size: u64,
    /// Of each image's data, from the start of the file.
    pub offsets: HashMap<NodeId, u64>,
}
