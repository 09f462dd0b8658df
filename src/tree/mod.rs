//! The one tree behind `.dts`, `.its`, `.dtb` and `.itb`.

mod arena;
pub mod compare;
mod node;
mod origin;
pub mod overlay;
mod value;

pub use arena::{NodeId, Reservation, Tree, MAX_DEPTH, MAX_NODES, MAX_PROPERTIES};
pub use node::{Name, Node, Property, Stored};
pub use origin::{Locate, Origin};
pub use value::Value;
