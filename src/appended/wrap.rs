//! The legacy headers of a fallback file, and of a ramdisk that travels apart from it.

use std::path::Path;

use super::request::{Additions, Wrapper};
use crate::content::ImageType;
use crate::diagnostic::{Advice, Error, Result};
use crate::dtb;
use crate::payload::compress::{Compression, Container};
use crate::payload::Payload;
use crate::uimage::{self, Label};

/// A size of 0 would end a multi-file image's table; Linux skips zeros in an initramfs.
const NO_RAMDISK: u64 = 4;

/// `label` lacks only the type and the addresses.
pub fn kernel(
    kernel: Payload,
    additions: &Additions,
    wrapper: Wrapper,
    label: Label,
    [load, entry]: [Option<u64>; 2],
) -> Result<Payload> {
    let mut parts = vec![kernel];
    match wrapper {
        Wrapper::None => return Ok(parts.remove(0)),
        Wrapper::Uimage => {}
        Wrapper::Multi => parts.extend(additions.initramfs.clone()),
        Wrapper::MultiWithDtb => {
            let ramdisk = additions.initramfs.clone().unwrap_or_else(|| Payload::zeros(NO_RAMDISK));
            parts.push(aligning_dtb(&parts[0], ramdisk));
            parts.push(additions.board.to_bytes()?.into());
        }
    }
    let kind = if wrapper == Wrapper::Uimage { ImageType::Kernel } else { ImageType::Multi };
    let label = Label { kind, load: header_address(load)?, entry: header_address(entry)?, ..label };
    uimage::write(&label, &parts, &additions.output)
}

/// Pads the ramdisk so that the DTB after it lies on 8 bytes, as the table before them ends on 8.
fn aligning_dtb(kernel: &Payload, mut ramdisk: Payload) -> Payload {
    let end = kernel.len().next_multiple_of(4) + ramdisk.len().next_multiple_of(4);
    if end % dtb::ALIGNMENT != 0 {
        ramdisk.pad_to_multiple(4);
        ramdisk.append(Payload::zeros(4));
    }
    ramdisk
}

/// U-Boot never unpacks a ramdisk; by custom the header still names its compression.
pub fn ramdisk(initramfs: &Payload, kernel: &Label, path: &Path) -> Result<Payload> {
    let container = Container::of(initramfs)?;
    let compression = container.and_then(Container::compression).unwrap_or(Compression::None);
    let label = Label { kind: ImageType::Ramdisk, compression, ..kernel.clone() };
    uimage::write(&label, std::slice::from_ref(initramfs), path)
}

fn header_address(address: Option<u64>) -> Result<u32> {
    let Some(address) = address else {
        let problem =
            "a uImage's header needs the address to load it at, and the kernel does not give one";
        return Err(Error::unmet(problem, &[Advice::GiveLoad]));
    };
    let too_wide = |_| {
        Error::unmet(format!("{address:#x} does not fit the 32 bits of a uImage's header"), &[])
    };
    address.try_into().map_err(too_wide)
}
