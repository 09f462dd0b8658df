//! What a file asks a loader to do, whatever its format, and what is known of the board.
//!
//! A FIT configuration, a uImage and a kernel with an appended DTB all say the same thing: these
//! parts, in these roles, lie here in the file and go there in RAM. Each container lowers its file
//! to a `BootFile` of `Part`s, with one `BootPlan` for each way to boot it. The rules about booting
//! see only that and the `Target`, so each is written once. `loader` does to a plan what the real
//! one would, and `release` is the table of what differs between U-Boot's releases.
//! `placing` chooses addresses that such a walk finds no fault with.

pub mod address;
mod appended;
mod bootloader;
mod config;
mod environment;
pub mod loader;
mod part;
pub mod placing;
mod plan;
mod release;
mod role;
mod target;
pub mod zimage;

pub use appended::{Appended, Method};
pub use bootloader::Loader;
pub use config::UbootConfig;
pub use environment::Environment;
pub use part::{Labels, Origin, Part, Use};
pub use plan::{BootFile, BootPlan, FileFormat, Origins};
pub use release::{Behaviour, Release};
pub use role::Role;
pub use target::Target;
