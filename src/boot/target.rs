//! What the user knows about the board, which turns guesses into facts.

use std::ops::Range;
use std::path::Path;

use super::{Behaviour, BootPlan, Environment, FileFormat, Loader, Release, Role, UbootConfig};
use crate::content::Os;
use crate::payload::compress::Compression;

#[derive(Clone, Debug, Default)]
pub struct Target {
    /// By default, whichever each plan is evidently for.
    pub loader: Option<Loader>,
    pub release: Option<Release>,
    pub uboot: Option<UbootConfig>,
    pub environment: Option<Environment>,
    /// Sorted, with neighbouring banks joined; empty if it is not known.
    pub ram: Vec<Range<u64>>,
    /// What nothing may be loaded into.
    pub reserved: Vec<Range<u64>>,
    pub bootm_len: Option<u64>,
    pub fit_address: Option<u64>,
    pub max_size: Option<u64>,
}

impl Target {
    pub fn bootm_len(&self) -> Option<u64> {
        self.bootm_len.or_else(|| self.number("SYS_BOOTM_LEN"))
    }

    /// Where `bootm` finds the file.
    pub fn fit_address(&self) -> Option<u64> {
        let in_environment = || self.environment.as_ref()?.loadaddr;
        self.fit_address.or_else(in_environment).or_else(|| self.number("SYS_LOAD_ADDR"))
    }

    /// Where U-Boot is named, `fit_address` and `reserved` are about its work, not its SPL's.
    pub fn places_for(&self, loader: Loader) -> bool {
        !(loader == Loader::Spl && self.loader == Some(Loader::UBoot))
    }

    /// The files that these facts were read from.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let config = self.uboot.iter().map(|config| config.path.as_path());
        config.chain(self.environment.iter().map(|environment| environment.path.as_path()))
    }

    /// Whether U-Boot has an option; `None` if its configuration is unknown.
    pub fn has(&self, option: &str) -> Option<bool> {
        self.uboot.as_ref().map(|config| config.has(option))
    }

    pub fn number(&self, option: &str) -> Option<u64> {
        self.uboot.as_ref()?.number(option)
    }

    pub fn known_release(&self) -> Option<Release> {
        self.release.or_else(|| self.uboot.as_ref()?.release)
    }

    /// The releases that the board may have, as far as they differ.
    pub fn releases(&self) -> Vec<Release> {
        self.known_release().map_or(Release::DISTINCT.into(), |release| vec![release])
    }

    /// Whether the board's release is known to behave so.
    pub fn surely_has(&self, behaviour: Behaviour) -> bool {
        self.releases().iter().all(|release| release.has(behaviour))
    }

    pub fn may_have(&self, behaviour: Behaviour) -> bool {
        self.releases().iter().any(|release| release.has(behaviour))
    }

    pub fn is_barebox(&self) -> bool {
        self.loader == Some(Loader::Barebox)
    }

    /// With this option SPL takes U-Boot's own path through a FIT.
    pub fn has_full_spl(&self) -> Option<bool> {
        self.has("SPL_LOAD_FIT_FULL")
    }

    /// Whether its SPL can be built to unpack that. The compression's own option must be on too.
    pub fn spl_has_compression(&self, compression: Compression) -> bool {
        Loader::Spl.has_compression(compression) || self.has_full_spl() == Some(true)
    }

    /// Whether `bootm` is what starts a kernel.
    pub fn uses_bootm(&self) -> bool {
        matches!(self.loader, None | Some(Loader::UBoot))
    }

    /// `None` for a plan that starts nothing, such as one that only adds an overlay.
    pub fn loader_of(&self, format: FileFormat, plan: &BootPlan) -> Option<Loader> {
        let has = |role| plan.first(role).is_some();
        let mut programs = plan.in_role(Role::Firmware).chain(plan.in_role(Role::Loadable));
        let has_u_boot = programs.any(|part| part.labels.os == Some(Os::UBoot));
        match self.loader {
            _ if format == FileFormat::Bare => Some(Loader::Bare),
            Some(Loader::Spl) if plan.has_kernel || has(Role::Firmware) || has(Role::Loadable) => {
                Some(Loader::Spl)
            }
            Some(Loader::Barebox) => plan.has_kernel.then_some(Loader::Barebox),
            _ if plan.has_kernel => Some(Loader::UBoot),
            // U-Boot's own image is for the SPL of the same release.
            _ if has_u_boot => Some(Loader::Spl),
            None if has(Role::Firmware) => Some(Loader::Spl),
            _ => None,
        }
    }
}
