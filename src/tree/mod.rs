//! The one tree behind `.dts`, `.its`, `.dtb` and `.itb`.
//!
//! A `Tree` (`arena`) keeps its nodes in one vector, and a `NodeId` is an index into it. A
//! property's `Value` is bytes, or a payload that stays on disk. Each node and property has an
//! `Origin`, which becomes a file and a line only for a finding. The rest works on finished trees:
//! `index` finds things by name or phandle, and `place` as the user names them. `links` tells which
//! cells are phandles, `show` spells values, `compare` lists differences, and `overlay` applies one
//! tree to another. `folder` reads a tree from `/proc/device-tree`.

mod arena;
pub mod compare;
pub mod folder;
mod index;
pub mod links;
mod node;
mod origin;
pub mod overlay;
mod place;
pub mod show;
mod value;

pub use arena::{Reservation, Tree, MAX_DEPTH, MAX_NODES, MAX_PROPERTIES};
pub use index::{is_phandle, Index};
pub use node::{Name, Node, NodeId, Property, Stored};
pub use origin::{Locate, Origin};
pub use place::{Found, LabelPaths, Place};
pub use value::{big_endian, Value};
