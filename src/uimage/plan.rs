//! Lowers a legacy image to a boot plan.

use super::format::has_table;
use super::{Header, Image, HEADER_SIZE};
use crate::boot::{BootFile, FileFormat, Labels, Origins, Part, Role};
use crate::content::{Arch, Examiner, ImageType, Os};
use crate::diagnostic::Result;
use crate::payload::compress::{Compression, Container};
use crate::payload::Payload;

/// Where a multi-file image has its ramdisk, and then its DTB.
const RAMDISK: usize = 1;
const DTB: usize = 2;

/// A type that neither `bootm` nor `source` takes, such as firmware, gives a plan with no parts.
pub fn lower<'a>(
    image: &Image,
    size: u64,
    origins: &Origins<'a>,
    examiner: &Examiner,
) -> Result<BootFile<'a>> {
    let header = &image.header;
    let mut file = BootFile::with_one_plan(FileFormat::Legacy, &image.path, size);
    for (role, index, stored) in members(image) {
        let (origin, labels) = match role {
            Role::Kernel => (&origins.kernel, kernel_labels(header)),
            Role::Ramdisk => (&origins.ramdisk, plain_labels(header, ImageType::Ramdisk)),
            // mkimage says gzip when it is told nothing, and `source` ignores that.
            Role::Script => (&origins.kernel, plain_labels(header, ImageType::Script)),
            _ => (&origins.dtb, dtb_labels(header, &stored)?),
        };
        let part = Part::in_role(role, origin.clone(), labels, stored, examiner)?;
        file.add(role, Part { offset: Some(offset(image, index)), ..part });
    }
    file.may_be_archive =
        header.kind() == Some(ImageType::Multi) && !is_meant_to_boot(header, &file);
    Ok(file)
}

/// mkimage says Linux and address 0 when it is told nothing.
fn is_meant_to_boot(header: &Header, file: &BootFile) -> bool {
    let shows_kernel = file.parts().next().is_some_and(|first| first.content.kernel().is_some());
    header.os() == Some(Os::Linux) && (header.load != 0 || shows_kernel)
}

/// Each role, with its part's index and bytes.
fn members(image: &Image) -> Vec<(Role, usize, Payload)> {
    let part = |role, index: usize| Some((role, index, image.parts.get(index)?.clone()));
    let kernel = image.kernel().map(|kernel| (Role::Kernel, 0, kernel));
    let members = match image.header.kind() {
        Some(ImageType::Ramdisk) => [part(Role::Ramdisk, 0), None, None],
        Some(ImageType::Script) => [part(Role::Script, 0), None, None],
        Some(ImageType::FlatDt) => [part(Role::Fdt, 0), None, None],
        Some(ImageType::Multi) if image.header.os() == Some(Os::Linux) => {
            [kernel, part(Role::Ramdisk, RAMDISK), part(Role::Fdt, DTB)]
        }
        _ => [kernel, None, None],
    };
    members.into_iter().flatten().collect()
}

fn offset(image: &Image, index: usize) -> u64 {
    let mut offset = HEADER_SIZE as u64;
    if has_table(image.header.kind) {
        offset += 4 * (image.parts.len() as u64 + 1);
    }
    offset + image.parts.iter().take(index).map(|part| part.len().next_multiple_of(4)).sum::<u64>()
}

fn plain_labels(header: &Header, kind: ImageType) -> Labels {
    let compression = Some(Compression::None);
    Labels {
        kind: Some(kind),
        arch: header.arch(),
        os: header.os(),
        compression,
        load: None,
        entry: None,
    }
}

fn kernel_labels(header: &Header) -> Labels {
    let is_noload = header.kind() == Some(ImageType::KernelNoload);
    let (mut load, entry) = (u64::from(header.load), u64::from(header.entry));
    // An image that runs in place gives its header's address as `load`.
    let may_run_in_place = !is_noload && !matches!(header.arch(), Some(Arch::Arm64 | Arch::Riscv));
    if entry == load + HEADER_SIZE as u64 && may_run_in_place {
        load = entry;
    }
    let kind = if is_noload { ImageType::KernelNoload } else { ImageType::Kernel };
    Labels {
        compression: header.compression(),
        load: Some(load),
        entry: Some(entry),
        ..plain_labels(header, kind)
    }
}

/// mkimage says gzip when it is told nothing, so a lone DTB's label is not held against it.
fn dtb_labels(header: &Header, stored: &Payload) -> Result<Labels> {
    let mut labels = plain_labels(header, ImageType::FlatDt);
    if let (Some(ImageType::FlatDt), Some(container)) = (header.kind(), Container::of(stored)?) {
        labels.compression = container.compression().or(labels.compression);
    }
    Ok(labels)
}
