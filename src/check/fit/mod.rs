//! Whether a FIT will boot. The same rules run on a source and on an image that any tool built.

mod addresses;
mod board;
pub mod content;
mod context;
mod device_trees;
mod integrity;
mod memory;
pub mod memory_map;
mod payloads;
mod properties;
mod references;
mod spelling;
mod target;
mod uboot;

pub use context::Subject;
pub use target::{Target, UbootConfig};
pub use uboot::IMAGE_TOO_LARGE;

use crate::diagnostic::{Report, Result, Rule};
use context::Context;

type Check = fn(&mut Context) -> Result<()>;

/// Each rule with its function, in the order that findings appear.
macro_rules! table {
    ($($module:ident: $rule:ident => $function:ident,)*) => {
        pub static RULES: &[&Rule] = &[$(&$module::$rule,)*];
        static CHECKS: &[Check] = &[$($module::$function,)*];
    };
}

table! {
    properties: UNSUPPORTED_NODE => unsupported_node,
    spelling: MISSPELT_NAME => misspelt_name,
    properties: MISSING_PROPERTY => missing_property,
    properties: MISSING_DESCRIPTION => missing_description,
    properties: WRONG_VALUE_TYPE => wrong_value_type,
    spelling: MISPLACED_NODE => misplaced_node,
    spelling: UNKNOWN_VALUE => unknown_value,
    spelling: UNIT_ADDRESS => unit_address,
    references: MISSING_NODE => missing_node,
    references: MISSING_DEFAULT => missing_default,
    references: DANGLING_DEFAULT => dangling_default,
    references: MISSING_IMAGE => missing_image,
    references: WRONG_IMAGE_TYPE => wrong_image_type,
    references: WRONG_OS => wrong_os,
    references: NOTHING_TO_BOOT => nothing_to_boot,
    references: UNUSED_IMAGE => unused_image,
    payloads: PLACEHOLDER_PAYLOAD => placeholder_payload,
    payloads: WRONG_COMPRESSION => wrong_compression,
    payloads: BAD_COMPRESSED_DATA => bad_compressed_data,
    payloads: COMPRESSED_RAMDISK => compressed_ramdisk,
    payloads: WRONG_FORMAT => wrong_format,
    payloads: TRUNCATED_KERNEL => truncated_kernel,
    payloads: WRONG_ARCHITECTURE => wrong_architecture,
    payloads: BAD_DTB => bad_dtb,
    addresses: ADDRESS_CELLS => address_cells,
    addresses: ADDRESS_TOO_WIDE => address_too_wide,
    addresses: ENTRY_OUTSIDE => entry_outside,
    addresses: MISALIGNED_LOAD => misaligned_load,
    addresses: KERNEL_TOO_LARGE => kernel_too_large,
    addresses: COMPRESSED_NOLOAD => compressed_noload,
    memory: LOAD_OVERLAP => load_overlap,
    memory: OVERWRITES_FIT => overwrites_fit,
    memory: OUTSIDE_MEMORY => outside_memory,
    memory: IN_RESERVED_MEMORY => in_reserved_memory,
    device_trees: OVERLAY_FAILS => overlay_fails,
    device_trees: OVERLAY_WITHOUT_LOAD => overlay_without_load,
    device_trees: SAME_COMPATIBLE => same_compatible,
    device_trees: MISSING_COMPATIBLE => missing_compatible,
    uboot: UBOOT_LACKS => uboot_lacks,
    uboot: IMAGE_TOO_LARGE => image_too_large,
    integrity: UNKNOWN_ALGORITHM => unknown_algorithm,
    integrity: MISSING_HASH => missing_hash,
    integrity: WEAK_HASH => weak_hash,
    integrity: SIGN_IMAGES_INCOMPLETE => sign_images_incomplete,
    integrity: PARTLY_SIGNED => partly_signed,
    integrity: SIGNATURE_LIMITS => signature_limits,
}

pub fn run(subject: &Subject, report: &mut Report) -> Result<()> {
    let mut context = Context::new(subject, report)?;
    for (rule, check) in RULES.iter().zip(CHECKS) {
        if context.report.wants(rule) {
            check(&mut context)?;
            context.flush();
        }
    }
    device_trees::validate(&mut context)
}
