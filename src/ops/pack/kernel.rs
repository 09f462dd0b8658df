//! What a FIT must say about a kernel, read from the kernel itself.

use super::image::ImageData;
use super::loader;
use super::request::{Linux, Load, Request};
use crate::appended;
use crate::boot::{Loader, Target};
use crate::content::kernel::Kernel as Header;
use crate::content::kernel::{bzimage_layout, Flat, Format, KernelFile, HEAD};
use crate::content::Arch;
use crate::diagnostic::size;
use crate::diagnostic::{Advice, Error, Report, Result, Rule};
use crate::ops::inputs;
use crate::payload::compress::{unpack, Compression, Container};
use crate::payload::Payload;

pub(super) struct Kernel {
    pub data: ImageData,
    pub arch: Arch,
    /// None if the loader finds its place.
    pub load: Option<Load>,
    pub entry: Option<u64>,
    /// The first part of a bzImage, which `bootm` takes as an image of its own.
    pub setup: Option<Payload>,
}

pub(super) fn read(
    linux: &Linux,
    request: &Request,
    target: &Target,
    report: &mut Report,
) -> Result<Kernel> {
    let path = &linux.kernel;
    let (file, _) = inputs::kernel(Payload::open(path)?, path, report)?;
    let Some(arch) = file.arch(request.arch)? else {
        let problem = format!("{} has no header that mkfit knows", path.display());
        return Err(Error::unmet(problem, &[Advice::GiveArch, Advice::GiveLoad]));
    };
    let label =
        if file.container == Some(Container::Xz) { "xz" } else { file.compression().name() };
    let data = ImageData { label, ..ImageData::new(file.stored.clone(), path) };
    let mut kernel = Kernel { data, arch, load: None, entry: None, setup: None };
    let (own, entry_offset) = file.labelled_addresses.unzip();
    if can_stay_packed(&file, request, target, linux.load.is_some() || own.is_some())? {
        (kernel.load, kernel.entry) =
            addresses(linux, target, own, entry_offset.unwrap_or(0), file.header, report)?;
        return Ok(kernel);
    }
    let mut flat = file.flatten(arch)?;
    let length = flat.bytes.len();
    match arch {
        Arch::X86 | Arch::X86_64 => split_bzimage(&mut kernel, &mut flat)?,
        Arch::Arm | Arch::Mips | Arch::Mips64 if request.has_dtbs() => {
            if let Some(parts) = appended::find(&flat.bytes, path)? {
                report.note("the DTB that was appended to the kernel is left out, since it would win over the FIT's", &[]);
                flat.bytes = parts.kernel.bytes;
            }
        }
        _ => {}
    }
    (kernel.load, kernel.entry) =
        addresses(linux, target, flat.address, flat.entry_offset, flat.header, report)?;
    let chosen =
        request.compression.or_else(|| own_choice(&file, target, kernel.load.is_some(), report));
    if chosen.is_some() || flat.elf.is_some() || flat.bytes.len() != length {
        let nearest = || loader::nearest_compression(target, file.compression(), true);
        let compression = chosen.or(file.container.map(|_| nearest())).unwrap_or(Compression::None);
        kernel.data = ImageData::new(flat.bytes, path).compressed(compression, target)?;
    }
    Ok(kernel)
}

/// The compression for a kernel that cannot be stored as it came.
fn own_choice(
    file: &KernelFile,
    target: &Target,
    has_address: bool,
    report: &mut Report,
) -> Option<Compression> {
    let container = file.container?;
    let compression = loader::nearest_compression(target, file.compression(), has_address);
    if !loader::unpacks(target, container, has_address) {
        let loader = target.loader.unwrap_or(Loader::UBoot).name();
        let (container, stored) = (container.name(), compression.name());
        report.note(format!("{loader} cannot read {container} here, so the kernel is stored with compression `{stored}`"), &[]);
        return Some(compression);
    }
    (file.is_zboot && !has_address).then_some(compression)
}

/// Whether the file's bytes can go into the image as they are, without being unpacked here.
fn can_stay_packed(
    file: &KernelFile,
    request: &Request,
    target: &Target,
    has_address: bool,
) -> Result<bool> {
    if !file.header.is_some_and(|header| header.is_image()) {
        return Ok(false);
    }
    match (file.container, request.compression) {
        (Some(_), None) if file.is_zboot && !has_address => Ok(false),
        (Some(container), None) => Ok(loader::unpacks(target, container, has_address)),
        (Some(Container::Lz4), _) if target.is_barebox() => Ok(false),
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
        return Err(Error::new(Rule::Malformed, &flat.path, message));
    };
    (kernel.arch, kernel.setup) = (Arch::X86, Some(flat.bytes.slice(0, setup)));
    (flat.bytes, flat.address) = (flat.bytes.slice(setup, u64::MAX), Some(address));
    Ok(())
}

/// Its load address and its entry.
fn addresses(
    linux: &Linux,
    target: &Target,
    own: Option<u64>,
    entry_offset: u64,
    header: Option<Header>,
    report: &mut Report,
) -> Result<(Option<Load>, Option<u64>)> {
    let runs_anywhere = header.is_some_and(|it| it.format.runs_anywhere()) && entry_offset == 0;
    let fixed = match linux.load {
        Some(Load::At(load)) => Some(load),
        Some(Load::Auto) if runs_anywhere => return Ok((Some(Load::Auto), None)),
        _ => own,
    };
    if let Some(load) = fixed {
        let entry = linux.entry.unwrap_or(load.saturating_add(entry_offset));
        return Ok((Some(Load::At(load)), Some(entry)));
    }
    // SPL finds no room by itself.
    if !runs_anywhere || target.loader == Some(Loader::Spl) || linux.entry.is_some() {
        let problem = format!(
            "{} does not say where it must be loaded, and mkfit guesses no address",
            linux.kernel.display()
        );
        return Err(Error::unmet(problem, &[Advice::GiveLoad]));
    }
    if let Some(header) = header.filter(|it| it.format == Format::RiscvImage && target.uses_bootm())
    {
        let unit = size(header.huge_page());
        report.note(
            format!(
                "this RISC-V kernel runs where it lies, so load the image at a multiple of {unit}"
            ),
            &[],
        );
    }
    Ok((None, None))
}
