//! The names that a FIT gives its nodes and properties.

pub const IMAGES: &str = "images";
pub const CONFIGURATIONS: &str = "configurations";
pub const DATA: &str = "data";
pub const DATA_SIZE: &str = "data-size";
pub const DATA_OFFSET: &str = "data-offset";
pub const DATA_POSITION: &str = "data-position";
/// Its presence also marks the data as encrypted.
pub const PLAIN_SIZE: &str = "data-size-unciphered";
pub const TIMESTAMP: &str = "timestamp";

/// Our additions to an `.its`, none of which reaches the image.
pub const EXTENSION_PREFIX: &str = "mkfit,";
pub const SOURCE: &str = "mkfit,source";
pub const COMPRESS: &str = "mkfit,compress";

/// Children are known by how their names start.
pub const HASH: &str = "hash";
pub const SIGNATURE: &str = "signature";
pub const CIPHER: &str = "cipher";
pub const DM_VERITY: &str = "dm-verity";

/// What a configuration uses an image for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Kernel,
    Firmware,
    Standalone,
    Setup,
    Ramdisk,
    Fdt,
    Loadable,
    Fpga,
    Script,
}

impl Role {
    pub const ALL: [Self; 9] = [
        Self::Kernel,
        Self::Firmware,
        Self::Standalone,
        Self::Setup,
        Self::Ramdisk,
        Self::Fdt,
        Self::Loadable,
        Self::Fpga,
        Self::Script,
    ];

    /// The configuration's property.
    pub fn property(self) -> &'static str {
        [
            "kernel",
            "firmware",
            "standalone",
            "setup",
            "ramdisk",
            "fdt",
            "loadables",
            "fpga",
            "script",
        ][self as usize]
    }
}
