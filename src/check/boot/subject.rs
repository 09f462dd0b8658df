//! What the rules about booting look at.

use crate::bindings::Bindings;
use crate::boot::{BootFile, Target};
use crate::tree::{NodeId, Tree};

/// Gives an image's tree as compiled from its source, so that findings can point at lines.
pub type Recompile<'a> = &'a (dyn Fn(NodeId) -> Option<Tree> + Sync);

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub file: &'a BootFile<'a>,
    pub target: &'a Target,
    pub bindings: Option<&'a Bindings>,
    pub recompile: Option<Recompile<'a>>,
}
