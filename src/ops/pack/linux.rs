//! The images that boot Linux: its kernel, an initramfs, a script and a root file system.

use std::path::{Path, PathBuf};

use super::image::{ImageData, NewImage, Programs, Recipe};
use super::kernel::{self, Kernel};
use super::request::{Linux, Load, Request};
use crate::boot::{Role, Target};
use crate::content::{filesystem, ImageType, Os};
use crate::diagnostic::{Error, Report, Result};
use crate::fit::verity::PAGE;
use crate::ops::inputs::unwrapped;
use crate::payload::Payload;

/// Where U-Boot's x86 `bootm` expects the setup code.
const SETUP_ADDRESS: u64 = 0x9_0000;

pub(super) fn read(
    linux: &Linux,
    request: &Request,
    target: &Target,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<Programs> {
    inputs.extend([&linux.kernel].into_iter().chain(&linux.script).chain(&linux.rootfs).cloned());
    let kernel = report.timed("kernel", |report| kernel::read(linux, request, target, report));
    let kernel = report.absorb(kernel);
    let others = [
        (
            Role::Ramdisk,
            "ramdisk",
            report.timed("initramfs", |it| ramdisk(linux, request, inputs, it)),
        ),
        (Role::Script, "script", script(linux, report)),
        (Role::Loadable, "rootfs", rootfs(linux, report)),
    ];
    let others = others.map(|(role, name, image)| (role, name, report.absorb(image)));
    let Some(kernel) = kernel else { return Err(Error::reported()) };
    let mut programs = of_kernel(kernel, target);
    for (role, name, image) in others {
        let image = image.ok_or_else(Error::reported)?;
        programs.images.extend(image.map(|image| (role, name, image)));
    }
    Ok(programs)
}

fn of_kernel(Kernel { data, arch, load, entry, setup }: Kernel, target: &Target) -> Programs {
    let setup = setup.map(|bytes| NewImage {
        load: Some(Load::At(SETUP_ADDRESS)),
        entry: Some(SETUP_ADDRESS),
        ..NewImage::new(
            "x86 setup code",
            ImageType::X86Setup,
            Some(Os::Linux),
            ImageData::new(bytes, &data.path),
        )
    });
    let mut kernel = NewImage::new("Linux kernel", ImageType::Kernel, Some(Os::Linux), data);
    (kernel.load, kernel.entry) = (load, entry);
    // barebox finds room for any kernel that has no address.
    if load.is_none() && !target.is_barebox() {
        kernel.kind = ImageType::KernelNoload;
        (kernel.load, kernel.entry) = (Some(Load::At(0)), Some(0));
    }
    let mut images = vec![(Role::Kernel, "kernel", kernel)];
    images.extend(setup.map(|setup| (Role::Setup, "setup", setup)));
    Programs { title: "Linux", arch, images }
}

fn ramdisk(
    linux: &Linux,
    request: &Request,
    inputs: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Result<Option<NewImage>> {
    let outputs: Vec<&Path> =
        [&request.output].into_iter().chain(&request.emit_its).map(PathBuf::as_path).collect();
    let Some(bytes) = linux.initramfs.read(&outputs, inputs, report)? else { return Ok(None) };
    let recipe = Some(Recipe::Archive(linux.initramfs.clone()));
    let data = ImageData { recipe, ..ImageData::new(bytes, &linux.initramfs.paths[0]) };
    let image = NewImage::new("initramfs", ImageType::Ramdisk, Some(Os::Linux), data);
    Ok(Some(NewImage { load: linux.initramfs_load, ..image }))
}

fn script(linux: &Linux, report: &mut Report) -> Result<Option<NewImage>> {
    let Some(path) = &linux.script else { return Ok(None) };
    let text = unwrapped(Payload::open(path)?, path, ImageType::Script, report)?;
    Ok(Some(NewImage::new("boot script", ImageType::Script, None, ImageData::new(text, path))))
}

fn rootfs(linux: &Linux, report: &mut Report) -> Result<Option<NewImage>> {
    let Some(path) = &linux.rootfs else { return Ok(None) };
    let (mut bytes, mut verity) = (Payload::open(path)?, None);
    if linux.verity {
        let block = filesystem::block_size(&bytes)?.map_or(PAGE, |own| own.min(PAGE));
        if bytes.len() % block != 0 {
            report.note(
                format!("{} is padded to whole blocks of {block} bytes", path.display()),
                &[],
            );
            bytes.pad_to_multiple(block);
        }
        verity = Some(block as u32);
    }
    let data = ImageData::new(bytes, path);
    Ok(Some(NewImage {
        verity,
        ..NewImage::new("root file system", ImageType::Filesystem, None, data)
    }))
}
