//! What loaders and kernels agree on.

pub mod kernel;
mod names;

pub use names::{Arch, ImageType, Os};
