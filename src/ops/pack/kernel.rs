//! What a FIT must say about a kernel, read from the kernel itself.

use super::{Data, Request};
use crate::append::{Flat, KernelFile, Parts};
use crate::boot::kernel::{bzimage_layout, Format, HEAD};
use crate::boot::Arch;
use crate::check::fallback::UNALIGNED_NOLOAD;
use crate::diagnostic::{rule, Error, Finding, Report, Result};
use crate::payload::compress::unpack;
use crate::payload::Payload;

/// Where U-Boot's x86 `bootm` expects the setup code.
pub(super) const SETUP_ADDRESS: u64 = 0x9_0000;

pub(super) struct Kernel {
    pub data: Data,
    pub arch: Arch,
    /// Load and entry; none for a `kernel_noload`.
    pub addresses: Option<(u64, u64)>,
    /// The first part of a bzImage, which `bootm` takes as an image of its own.
    pub setup: Option<Payload>,
    pub notes: Vec<String>,
}

pub(super) fn read(request: &Request, report: &mut Report) -> Result<Kernel> {
    let path = &request.kernel;
    let file = KernelFile::new(Payload::open(path)?, path, report)?;
    let arch = file.arch(request.arch)?.ok_or_else(|| {
        Error::usage(format!(
            "{} has no header that mkfit knows; give --arch and --load",
            path.display()
        ))
    })?;
    let data = Data { compression: file.compression(), ..Data::new(file.stored.clone(), path) };
    let mut kernel = Kernel { data, arch, addresses: None, setup: None, notes: Vec::new() };
    if can_stay_packed(&file, request)? {
        let (own, entry_offset) = file.wrapper_addresses().unzip();
        kernel.addresses =
            addresses(request, own, entry_offset.unwrap_or(0), file.format(), report)?;
        return Ok(kernel);
    }
    let mut flat = file.flatten(arch)?;
    let length = flat.bytes.len();
    match arch {
        Arch::X86 | Arch::X86_64 => split_bzimage(&mut kernel, &mut flat)?,
        Arch::Arm | Arch::Mips | Arch::Mips64 if !request.dtbs.is_empty() => {
            if let Some(parts) = Parts::find(&flat.bytes, path)? {
                kernel.notes.push("the DTB that was appended to the kernel is left out, since it would win over the FIT's".into());
                flat.bytes = parts.kernel.1;
            }
        }
        _ => {}
    }
    kernel.addresses = addresses(request, flat.address, flat.entry_offset, flat.format(), report)?;
    let compression = request.compression.unwrap_or(file.compression());
    let unreadable = file.container.filter(|container| container.compression().is_none());
    if let (Some(container), None) = (unreadable, request.compression) {
        kernel.notes.push(format!(
            "U-Boot cannot read {}, so the kernel is stored as {}",
            container.name(),
            compression.name()
        ));
    }
    let is_changed = flat.elf.is_some() || flat.bytes.len() != length;
    if is_changed || unreadable.is_some() || request.compression.is_some() {
        kernel.data = Data::new(flat.bytes, path).compressed(compression)?;
    }
    Ok(kernel)
}

/// Whether the file's bytes can go into the image as they are, without being unpacked here.
fn can_stay_packed(file: &KernelFile, request: &Request) -> Result<bool> {
    let is_image = matches!(file.format(), Some(Format::Arm64Image | Format::RiscvImage));
    match (file.container.filter(|_| is_image), request.compression) {
        (Some(container), None) => Ok(container.compression().is_some()),
        // Asking for the compression that it has is the way to mend its framing.
        (Some(container), asked) if container.compression() == asked => {
            Ok(unpack(&file.stored, container, 2 << 30, &mut |_| Ok(()))?.flaw.is_none())
        }
        _ => Ok(false),
    }
}

/// Leaves the protected-mode kernel in `flat`. It is entered in 32-bit mode, whatever it runs in.
fn split_bzimage(kernel: &mut Kernel, flat: &mut Flat) -> Result<()> {
    let layout = bzimage_layout(&flat.bytes.read(0, HEAD)?)
        .filter(|&(setup, _)| flat.format() == Some(Format::BzImage) && setup < flat.bytes.len());
    let Some((setup, address)) = layout else {
        let message = format!(
            "{} is not a whole bzImage, and on x86 U-Boot needs its setup code",
            flat.path.display()
        );
        return Err(Error::new(&rule::MALFORMED, &flat.path, message));
    };
    (kernel.arch, kernel.setup) = (Arch::X86, Some(flat.bytes.slice(0, setup)));
    (flat.bytes, flat.address) = (flat.bytes.slice(setup, u64::MAX), Some(address));
    Ok(())
}

fn addresses(
    request: &Request,
    own: Option<u64>,
    entry_offset: u64,
    format: Option<Format>,
    report: &mut Report,
) -> Result<Option<(u64, u64)>> {
    if let Some(load) = request.load.or(own) {
        return Ok(Some((load, request.entry.unwrap_or(load.saturating_add(entry_offset)))));
    }
    let runs_anywhere =
        matches!(format, Some(Format::ZImage | Format::Arm64Image | Format::RiscvImage));
    if !runs_anywhere || entry_offset != 0 || request.entry.is_some() {
        return Err(Error::usage(format!(
            "{} does not say where it must be loaded, and mkfit guesses no address; give --load",
            request.kernel.display()
        )));
    }
    if format == Some(Format::RiscvImage) {
        let message = "without an address, U-Boot may start this RISC-V kernel where it lies in the image, off the 2 MiB boundary that it needs";
        report.add(
            Finding::new(&UNALIGNED_NOLOAD, message).in_file(&request.kernel).help("give --load"),
        );
    }
    Ok(None)
}
