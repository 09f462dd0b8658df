//! Lowers a fallback file to a boot plan, and adds to any plan what its kernel carries.

use std::sync::Arc;

use super::read::{Carrier, Fallback};
use super::stub::{stub_arch, Layout};
use crate::boot::{Appended, BootFile, FileFormat, Labels, Method, Origin, Origins, Part, Role};
use crate::content::kernel::{Format, HEAD};
use crate::content::{Board, Examiner, ImageType, Unpack};
use crate::diagnostic::Result;
use crate::payload::compress::Compression;
use crate::{dtb, uimage};

/// The addresses are those of a file with no header, if its maker knows them.
pub fn lower<'a>(
    fallback: &Fallback,
    [load, entry]: [Option<u64>; 2],
    origins: &Origins<'a>,
    examiner: &Examiner,
) -> Result<BootFile<'a>> {
    let mut file = match &fallback.uimage {
        Some(image) => uimage::plan::lower(image, fallback.size, origins, examiner)?,
        None => BootFile::with_one_plan(FileFormat::Bare, &fallback.path, fallback.size),
    };
    let Some(carrier) = &fallback.carrier else { return Ok(file) };
    if fallback.uimage.is_none() {
        let load = load.or(implied_load(carrier)?);
        // Only a flat MIPS kernel may have to be started past its first byte.
        let entry = if carrier.parts.method == Method::Raw { entry } else { None };
        let labels = Labels { arch: fallback.arch(), load, entry, ..plain(ImageType::Kernel) };
        let kernel = Part::in_role(
            Role::Kernel,
            origins.kernel.clone(),
            labels,
            carrier.file.clone(),
            examiner,
        )?;
        file.add(Role::Kernel, Part { offset: Some(0), ..kernel });
    }
    attach(&mut file, Role::Kernel.property(), carrier, origins, examiner)?;
    Ok(file)
}

/// For a FIT, in which only a zImage or an uncompressed stub is searched.
pub fn add_carried(file: &mut BootFile, examiner: &Examiner) -> Result<()> {
    let is_readable_kernel =
        |part: &&Arc<Part>| part.is_kernel() && !part.is_encrypted && !part.content.is_partial;
    for kernel in file.parts.iter().filter(is_readable_kernel).cloned().collect::<Vec<_>>() {
        let bytes = kernel.content.within(&kernel.stored);
        if kernel.content.format() != Some(Format::ZImage)
            && stub_arch(&bytes.read(0, HEAD)?).is_none()
        {
            continue;
        }
        if let Some(carrier) = Carrier::find(&bytes, &file.path)? {
            let origin = || Origin::File(kernel.stored.files().next().unwrap_or(&file.path).into());
            let origins = Origins { kernel: origin(), dtb: origin(), ramdisk: origin() };
            attach(file, &kernel.name, &carrier, &origins, examiner)?;
        }
    }
    Ok(())
}

fn plain(kind: ImageType) -> Labels {
    Labels { kind: Some(kind), compression: Some(Compression::None), ..Labels::default() }
}

/// `/chosen` holds the initramfs's address, which tells the file's.
fn implied_load(carrier: &Carrier) -> Result<Option<u64>> {
    let Some(initramfs) = &carrier.parts.initramfs else { return Ok(None) };
    let board = Board::read(&carrier.parts.dtb.bytes.read(0, dtb::MAX_IN_MEMORY as usize)?).ok();
    Ok(board.and_then(|board| board.initramfs?.start.checked_sub(initramfs.offset)))
}

/// Tells each plan that starts this kernel what it carries.
fn attach<'a>(
    file: &mut BootFile<'a>,
    kernel: &str,
    carrier: &Carrier,
    origins: &Origins<'a>,
    examiner: &Examiner,
) -> Result<()> {
    let appended = describe(carrier, file, examiner)?;
    let carried = carried_parts(carrier, kernel, origins, examiner)?;
    let mut is_used = false;
    for plan in &mut file.plans {
        if plan.first(Role::Kernel).is_none_or(|own| own.name != kernel) {
            continue;
        }
        let has_rival = plan.first(Role::Fdt).is_some();
        plan.appended = Some(Appended { has_rival, ..appended.clone() });
        if !has_rival {
            carried.iter().for_each(|(role, part)| plan.add(*role, part.clone()));
            is_used = true;
        }
    }
    if is_used {
        file.parts.extend(carried.into_iter().map(|(_, part)| part));
    }
    Ok(())
}

fn describe(carrier: &Carrier, file: &BootFile, examiner: &Examiner) -> Result<Appended> {
    let parts = &carrier.parts;
    Ok(Appended {
        method: parts.method,
        kernel_end: parts.kernel.end(),
        dtb: parts.dtb.offset..parts.dtb.end(),
        has_second_dtb: dtb::has_magic(&carrier.file.read(parts.dtb.end(), 4)?),
        initramfs_offset: parts.initramfs.as_ref().map(|initramfs| initramfs.offset),
        has_rival: false,
        linked_at: Layout::read(&carrier.file, &file.path)?
            .and_then(|layout| layout.kernel_address),
        config: if examiner.unpack == Unpack::Heads { None } else { carrier.config()? },
    })
}

fn carried_parts<'a>(
    carrier: &Carrier,
    kernel: &str,
    origins: &Origins<'a>,
    examiner: &Examiner,
) -> Result<Vec<(Role, Arc<Part<'a>>)>> {
    let mut carried = Vec::new();
    for (role, kind, origin, placed) in [
        (Role::Fdt, ImageType::FlatDt, &origins.dtb, Some(&carrier.parts.dtb)),
        (Role::Ramdisk, ImageType::Ramdisk, &origins.ramdisk, carrier.parts.initramfs.as_ref()),
    ] {
        let Some(placed) = placed else { continue };
        let part =
            Part::in_role(role, origin.clone(), plain(kind), placed.bytes.clone(), examiner)?;
        carried.push((
            role,
            Arc::new(Part { name: format!("{kernel}+{}", part.name), is_carried: true, ..part }),
        ));
    }
    Ok(carried)
}
