//! What the user knows about the board, which turns guesses into facts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::{rule, Error, Result};
use crate::payload::compress::{unpack_head, Container};
use crate::payload::{read_file, Payload};

const MAX_CONFIG: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub bootm_len: Option<u64>,
    pub fit_address: Option<u64>,
    pub max_size: Option<u64>,
    pub uboot: Option<UbootConfig>,
}

impl Target {
    pub fn bootm_len(&self) -> Option<u64> {
        self.bootm_len.or_else(|| self.uboot.as_ref()?.number("SYS_BOOTM_LEN"))
    }

    pub fn fit_address(&self) -> Option<u64> {
        self.fit_address.or_else(|| self.uboot.as_ref()?.number("SYS_LOAD_ADDR"))
    }

    /// Whether U-Boot has an option; `None` if its configuration is unknown.
    pub fn has(&self, option: &str) -> Option<bool> {
        self.uboot.as_ref().map(|config| config.has(option))
    }
}

/// U-Boot's `.config`. Names are given without `CONFIG_`.
#[derive(Clone, Debug)]
pub struct UbootConfig {
    pub path: PathBuf,
    values: HashMap<String, String>,
}

impl UbootConfig {
    /// Distributions ship these files compressed, so those are read too.
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = read_file(path, MAX_CONFIG)?;
        if let Some(container) = Container::sniff(&bytes) {
            bytes = unpack_head(&Payload::from(bytes), container, MAX_CONFIG as usize)?;
        }
        let setting = |line: &str| {
            let unset =
                || Some((line.strip_prefix("# CONFIG_")?.strip_suffix(" is not set")?, "n"));
            let (name, value) =
                unset().or_else(|| line.strip_prefix("CONFIG_")?.split_once('='))?;
            Some((name.to_string(), value.trim_matches('"').to_string()))
        };
        let values: HashMap<_, _> = String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim)
            .filter_map(setting)
            .collect();
        if values.is_empty() {
            return Err(Error::new(
                &rule::MALFORMED,
                path,
                format!("{} is not U-Boot's .config: it has no CONFIG_ line", path.display()),
            ));
        }
        if path.to_string_lossy().ends_with("_defconfig") {
            let message = format!("{} is a defconfig, which leaves out every default; give the .config that `make` writes from it", path.display());
            return Err(Error::new(&rule::MALFORMED, path, message));
        }
        Ok(Self { path: path.into(), values })
    }

    pub fn has(&self, option: &str) -> bool {
        self.values.get(option).is_some_and(|value| value == "y")
    }

    /// Whether it says that an option is off. Older releases have no option for what they always build.
    pub fn turns_off(&self, option: &str) -> bool {
        self.values.get(option).is_some_and(|value| value == "n")
    }

    /// The options read this way are all of Kconfig's type `hex`.
    pub fn number(&self, option: &str) -> Option<u64> {
        u64::from_str_radix(self.values.get(option)?.to_lowercase().trim_start_matches("0x"), 16)
            .ok()
    }
}
