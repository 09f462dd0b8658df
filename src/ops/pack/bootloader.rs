//! The images that SPL loads: U-Boot proper, and the firmware that runs before it.

use std::path::PathBuf;

use super::image::{ImageData, NewImage, Programs};
use super::request::{Bootloader, Load, Program, Request};
use crate::boot::{Role, Target};
use crate::content::kernel::Elf;
use crate::content::{Arch, Firmware, ImageType, Os};
use crate::diagnostic::{Advice, Error, Report, Result, Rule};
use crate::dtb;
use crate::payload::compress::Compression;
use crate::payload::Payload;

struct Stage {
    node: &'static str,
    title: &'static str,
    kind: ImageType,
    os: Os,
    /// The only one that it exists for.
    arch: Option<Arch>,
    /// The options of U-Boot's `.config` that may hold its address.
    options: &'static [&'static str],
}

const U_BOOT: Stage = Stage {
    node: "u-boot",
    title: "U-Boot",
    kind: ImageType::Standalone,
    os: Os::UBoot,
    arch: None,
    options: &["TEXT_BASE"],
};
const BL31: Stage = Stage {
    node: "bl31",
    title: "TF-A",
    kind: ImageType::Firmware,
    os: Os::ArmTrustedFirmware,
    arch: Some(Arch::Arm64),
    options: &["BL31_LOAD_ADDR", "K3_ATF_LOAD_ADDR", "SUNXI_BL31_BASE"],
};
const OPENSBI: Stage = Stage {
    node: "opensbi",
    title: "OpenSBI",
    kind: ImageType::Firmware,
    os: Os::Opensbi,
    arch: Some(Arch::Riscv),
    options: &["SPL_OPENSBI_LOAD_ADDR"],
};
const TEE: Stage = Stage {
    node: "tee",
    title: "OP-TEE",
    kind: ImageType::Tee,
    os: Os::Tee,
    arch: None,
    options: &["BL32_LOAD_ADDR", "K3_OPTEE_LOAD_ADDR", "IMX8M_OPTEE_LOAD_ADDR"],
};

/// `of_dtbs` is the architecture that the boards show, for when nothing else does.
pub(super) fn read(
    bootloader: &Bootloader,
    request: &Request,
    target: &Target,
    of_dtbs: impl FnOnce() -> Option<Arch>,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<Programs> {
    let Bootloader { u_boot, bl31, tee, opensbi } = bootloader;
    let earlier = [(&BL31, bl31), (&OPENSBI, opensbi), (&TEE, tee)];
    let mut stages: Vec<(&Stage, &Program)> =
        earlier.into_iter().filter_map(|(stage, given)| Some((stage, given.as_ref()?))).collect();
    // The first is started, and U-Boot is the first loadable.
    stages.insert(stages.len().min(1), (&U_BOOT, u_boot));
    let (mut images, mut arch) = (Vec::new(), request.arch);
    for (index, &(stage, program)) in stages.iter().enumerate() {
        inputs.push(program.path.clone());
        let read = stage.read(program, request, target, report);
        let Some((image, shown)) = report.absorb(read) else { continue };
        images.push((if index == 0 { Role::Firmware } else { Role::Loadable }, stage.node, image));
        arch = arch.or(shown).or(stage.arch);
    }
    if images.len() < stages.len() {
        return Err(Error::reported());
    }
    let Some(arch) = arch.or_else(|| target.uboot.as_ref()?.processor()).or_else(of_dtbs) else {
        // The DTBs might have shown it, had they been read.
        report.gate()?;
        let problem = format!("{} does not show its architecture", u_boot.path.display());
        return Err(Error::unmet(problem, &[Advice::GiveArch]));
    };
    Ok(Programs { title: U_BOOT.title, arch, images })
}

impl Stage {
    /// Its image, and the architecture that the file shows.
    fn read(
        &self,
        program: &Program,
        request: &Request,
        target: &Target,
        report: &mut Report,
    ) -> Result<(NewImage, Option<Arch>)> {
        let (path, file) = (&program.path, Payload::open(&program.path)?);
        let firmware = Firmware::read(&file, path)?;
        let shown = firmware.as_ref().and_then(|firmware| firmware.arch);
        let mut image =
            NewImage::new(self.title, self.kind, Some(self.os), ImageData::new(file, path));
        match firmware {
            None => {
                let address = self.address(program, target)?;
                (image.load, image.entry) = (Some(Load::At(address)), Some(address));
            }
            Some(firmware) if self.os == Os::UBoot => flatten(&mut image, firmware, program)?,
            Some(_) => (image.is_split, image.load) = (true, program.address.map(Load::At)),
        }
        if self.os == Os::UBoot {
            if request.has_dtbs() {
                leave_out_own_dtb(&mut image.data.stored, report)?;
            }
            image.data =
                image.data.compressed(request.compression.unwrap_or(Compression::None), target)?;
        }
        Ok((image, shown))
    }

    fn address(&self, program: &Program, target: &Target) -> Result<u64> {
        // Kconfig writes 0 where a board has no such firmware; U-Boot itself may run there.
        let is_address = |address: &u64| *address != 0 || self.os == Os::UBoot;
        let configured = || self.options.iter().filter_map(|it| target.number(it)).find(is_address);
        program.address.or_else(configured).ok_or_else(|| {
            let (path, title) = (program.path.display(), self.title);
            let mut problem = format!("{path} does not say where {title} must be loaded");
            if let Some(config) = &target.uboot {
                problem += &format!(", and nor does {}", config.path.display());
            }
            Error::unmet(problem, &[Advice::GiveProgramAddress])
        })
    }
}

/// U-Boot stays one image, since SPL puts its DTB at that image's end.
fn flatten(image: &mut NewImage, mut firmware: Firmware, program: &Program) -> Result<()> {
    let (path, linked) = (&program.path, firmware.address());
    if !firmware.move_to(program.address.unwrap_or(linked)) {
        let message =
            format!("{} is linked for {linked:#x}, and cannot be loaded elsewhere", path.display());
        return Err(Error::new(Rule::WrongLinkAddress, path, message));
    }
    image.data.stored = Elf::read(&image.data.stored, path)?.flatten();
    (image.load, image.entry) = (Some(Load::At(firmware.address())), Some(firmware.entry));
    Ok(())
}

fn leave_out_own_dtb(u_boot: &mut Payload, report: &mut Report) -> Result<()> {
    if let Some(offset) = dtb::offset_at_end(u_boot)? {
        report.note("the DTB at U-Boot's end is left out, since it would win over the FIT's", &[]);
        *u_boot = u_boot.slice(0, offset);
    }
    Ok(())
}
