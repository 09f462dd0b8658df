//! One board of all those that fit what is known.

use crate::boot::{BootPlan, FileFormat, Loader, Release, Role, Target};
use crate::content::Arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub loader: Loader,
    pub release: Release,
    /// `fdt_high` is all ones, so Linux gets the DTB where it lies.
    pub dtb_stays: bool,
    /// The same, for `initrd_high` and the ramdisk.
    pub ramdisk_stays: bool,
}

impl Scenario {
    /// The usual one comes last: the newest release, with the usual environment.
    pub fn all(format: FileFormat, plan: &BootPlan, target: &Target) -> Vec<Self> {
        let Some(loader) = target.loader_of(format, plan) else { return Vec::new() };
        let mut releases = target.releases();
        let stays = match &target.environment {
            // No release is known to differ for the others.
            _ if loader != Loader::UBoot => {
                releases.drain(..releases.len() - 1);
                vec![(false, false)]
            }
            Some(environment) => vec![(
                is_all_ones(environment.fdt_high, plan),
                is_all_ones(environment.initrd_high, plan),
            )],
            None => vec![(true, true), (false, false)],
        };
        let mut all = Vec::new();
        for release in releases {
            all.extend(stays.iter().map(|&(dtb_stays, ramdisk_stays)| Self {
                loader,
                release,
                dtb_stays,
                ramdisk_stays,
            }));
        }
        all
    }
}

/// To a 64-bit U-Boot, 0xffffffff is only a limit.
fn is_all_ones(limit: Option<u64>, plan: &BootPlan) -> bool {
    let is_64_bit = plan.first(Role::Kernel).is_some_and(|kernel| {
        matches!(kernel.labels.arch, Some(Arch::Arm64 | Arch::Riscv | Arch::X86_64 | Arch::Mips64))
            && !kernel.content.kernel().is_some_and(|header| header.is_riscv32())
    });
    limit == Some(u64::MAX) || limit == Some(u32::MAX.into()) && !is_64_bit
}
