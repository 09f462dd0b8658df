//! `pack`.

mod addresses;
mod bootloader;
mod boots;
mod families;
mod images;
mod initramfs;
#[path = "../fallback/made_up.rs"]
mod made_up;
#[path = "../support/mod.rs"]
mod support;
