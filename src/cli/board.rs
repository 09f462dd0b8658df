//! The options that describe the board.

use std::ops::Range;
use std::path::PathBuf;

use super::values;
use crate::boot::{Environment, Loader, Release, Target, UbootConfig};
use crate::content::joined_banks;
use crate::diagnostic::{Error, Result};

pub const HEADING: &str = "The board";

#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct BoardArgs {
    /// u-boot, spl or barebox; the first two may add a release, as in u-boot@2025.01 [default: U-Boot from 2023.01 on, or SPL for firmware]
    #[arg(long, value_name = "NAME[@RELEASE]", value_parser = Loader::parse)]
    loader: Option<(Loader, Option<Release>)>,
    /// The board's U-Boot .config, for its release, features, size limit and load address
    #[arg(long, value_name = "FILE")]
    uboot_config: Option<PathBuf>,
    /// The board's U-Boot environment, for fdt_high, initrd_high and loadaddr
    #[arg(long, value_name = "FILE")]
    uboot_env: Option<PathBuf>,
    /// A bank of the board's RAM; may be repeated [default: what each DTB says]
    #[arg(long, value_name = "SIZE@ADDRESS", value_parser = range)]
    ram: Vec<Range<u64>>,
    /// Memory that nothing may be loaded into; may be repeated
    #[arg(long, value_name = "SIZE@ADDRESS", value_parser = range)]
    reserve: Vec<Range<u64>>,
    /// Where in RAM the image itself lies when it boots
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
        let (loader, release) = self.loader.unzip();
        self.refuse_what_cannot_apply(loader)?;
        let uboot = self.uboot_config.as_deref().map(UbootConfig::open).transpose()?;
        if let (Some(named), Some(shown)) =
            (release.flatten(), uboot.as_ref().and_then(|config| config.release))
        {
            if named != shown {
                return Err(Error::usage(format!(
                    "--loader names the release {named}, but --uboot-config is of {shown}"
                )));
            }
        }
        Ok(Target {
            loader,
            release: release.flatten(),
            uboot,
            environment: self.uboot_env.as_deref().map(Environment::open).transpose()?,
            ram: joined_banks(self.ram.clone()),
            reserved: self.reserve.clone(),
            bootm_len: self.bootm_len,
            fit_address: self.fit_address,
            max_size: self.max_size,
        })
    }

    fn refuse_what_cannot_apply(&self, loader: Option<Loader>) -> Result<()> {
        let Some(loader @ (Loader::Spl | Loader::Barebox)) = loader else { return Ok(()) };
        let given = [
            ("--uboot-env", self.uboot_env.is_some()),
            ("--bootm-len", self.bootm_len.is_some()),
            ("--uboot-config", self.uboot_config.is_some() && loader == Loader::Barebox),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) => {
                Err(Error::usage(format!("{flag} says nothing about {}", loader.name())))
            }
            None => Ok(()),
        }
    }
}

fn range(text: &str) -> Result<Range<u64>, String> {
    let (size, address) =
        text.split_once('@').ok_or("give a size and an address, as in 1G@0x40000000")?;
    let (size, address) = (values::size(size)?, values::address(address)?);
    match address.checked_add(size) {
        _ if size == 0 => Err("its size is 0; the size comes first, as in 1G@0x40000000".into()),
        Some(end) => Ok(address..end),
        None => Err("it ends past the last address".into()),
    }
}
