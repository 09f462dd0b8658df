//! The one tree behind `.dts`, `.its`, `.dtb` and `.itb`.

mod arena;
pub mod compare;
pub mod folder;
mod index;
pub mod links;
mod node;
mod origin;
pub mod overlay;
pub mod show;
mod value;

pub use arena::{NodeId, Reservation, Tree, MAX_DEPTH, MAX_NODES, MAX_PROPERTIES};
pub use index::{is_phandle, Index};
pub use node::{Name, Node, Property, Stored};
pub use origin::{Locate, Origin};
pub use value::Value;
