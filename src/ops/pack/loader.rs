//! What the board's loader takes, where that is known. `pack` chooses nothing else by itself.

use crate::boot::{Behaviour, Loader, Target};
use crate::payload::compress::{Compression, Container};

/// Whether it may unpack a kernel that is stored so.
pub(super) fn unpacks(target: &Target, container: Container, has_address: bool) -> bool {
    if target.is_barebox() {
        return Loader::Barebox.reads(container);
    }
    container.compression().is_some_and(|compression| has_compression(target, compression))
        && (has_address || target.may_have(Behaviour::UnpacksNoload))
}

fn has_compression(target: &Target, compression: Compression) -> bool {
    let option = compression.name().to_uppercase();
    match target.loader {
        Some(Loader::Barebox) => Loader::Barebox.has_compression(compression),
        Some(Loader::Spl) => {
            target.spl_has_compression(compression)
                && target.has(&format!("SPL_{option}")) != Some(false)
        }
        _ => target.has(&option) != Some(false),
    }
}

/// The nearest to `own` that it unpacks. Before 2024.04 U-Boot unpacks no kernel_noload, so mkfit
/// never makes a compressed one by itself.
pub(super) fn nearest_compression(
    target: &Target,
    own: Compression,
    has_address: bool,
) -> Compression {
    let is_unpacked = |&compression: &Compression| {
        (has_address || target.is_barebox()) && has_compression(target, compression)
    };
    [own, Compression::Gzip].into_iter().find(is_unpacked).unwrap_or(Compression::None)
}

pub(super) fn applies_overlays(target: &Target) -> bool {
    match target.loader {
        Some(Loader::Barebox) => false,
        // Few builds have that.
        Some(Loader::Spl) => target.has("SPL_LOAD_FIT_APPLY_OVERLAY") == Some(true),
        _ => target.has("OF_LIBFDT_OVERLAY") != Some(false),
    }
}

pub(super) fn needs_dtb_address_for_overlays(target: &Target) -> bool {
    target.uses_bootm() && !target.surely_has(Behaviour::AppliesOverlaysInHeap)
}
