//! How a source wrote its tree, beyond what a blob can hold.

use std::collections::HashMap;

use crate::tree::{Name, NodeId, Origin};

/// One comma-separated part of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    String,
    /// Numbers of this many bytes each.
    Numbers(u8),
}

#[derive(Clone, Debug)]
pub enum Mark {
    Piece(Piece),
    Label(Name),
    /// A phandle, with its target as written.
    Reference(Name),
    /// A path that was written as a reference.
    Path,
}

#[derive(Clone, Debug, Default)]
pub struct PropertySpelling {
    pub labels: Vec<Name>,
    /// By offset in the value.
    pub marks: Vec<(usize, Mark)>,
}

/// Empty unless `Options::keep_spelling` asks for it.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    pub node_labels: HashMap<NodeId, Vec<Name>>,
    /// Where each of a node's bodies opens and closes.
    pub bodies: HashMap<NodeId, Vec<[Origin; 2]>>,
    pub properties: HashMap<(NodeId, Name), PropertySpelling>,
    /// The labels of each reservation, by its address and size.
    pub reservation_labels: HashMap<(u64, u64), Vec<Name>>,
}
