//! The roles in a boot, under the names that a FIT gives them.

/// What a part is used for.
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

    /// The property that names it in a FIT's configuration.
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
