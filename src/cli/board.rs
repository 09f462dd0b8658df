//! The options that describe the board's U-Boot.

use std::path::PathBuf;

use super::values;
use crate::check::fit::{Target, UbootConfig};
use crate::diagnostic::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "The board")]
pub struct BoardArgs {
    /// The board's U-Boot .config, for its features, size limit and load address
    #[arg(long, value_name = "FILE")]
    uboot_config: Option<PathBuf>,
    /// Where in RAM the FIT itself lies when it boots
    #[arg(long, value_name = "ADDRESS", value_parser = values::address)]
    fit_address: Option<u64>,
    /// U-Boot's limit on the unpacked kernel, CONFIG_SYS_BOOTM_LEN
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    bootm_len: Option<u64>,
    /// The size of the partition that must hold the image
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_size: Option<u64>,
}

impl BoardArgs {
    pub fn target(&self) -> Result<Target> {
        let uboot = self.uboot_config.as_deref().map(UbootConfig::open).transpose()?;
        Ok(Target {
            bootm_len: self.bootm_len,
            fit_address: self.fit_address,
            max_size: self.max_size,
            uboot,
        })
    }
}
