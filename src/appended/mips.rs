//! MIPS: the DTB follows a flat kernel's last byte, or goes where an ELF file keeps room for it.

use std::path::Path;

use super::format::{dtb_at, put, Parts, Placed};
use crate::boot::Method;
use crate::content::kernel::{Elf, Flat, Section};
use crate::content::Arch;
use crate::diagnostic::{size, Advice, Error, Finding, Result, Rule};
use crate::dtb;
use crate::payload::Payload;

const SECTION: &str = ".appended_dtb";
const ROOM: u64 = 1 << 20;
/// DTBs that earlier runs of `cat` piled up.
const MAX_PILED: usize = 64;

/// Gives an ELF file for an ELF kernel, unless it must be `flat`.
pub fn build(kernel: &Flat, dtb: Vec<u8>, flat: bool) -> Result<(Payload, Method)> {
    let refusal = |message: String, help: &str| {
        Finding::new(Rule::NoPlaceForDtb, message).in_file(&kernel.path).help(help)
    };
    let section = kernel.elf.as_ref().map(|elf| elf.section(SECTION)).transpose()?.flatten();
    let room = section.map_or(ROOM, |section| section.size);
    if dtb.len() as u64 > room {
        let message = format!(
            "the DTB takes {}, and the kernel keeps only {} for it",
            size(dtb.len() as u64),
            size(room)
        );
        return Err(
            refusal(message, "if the DTB is padded, compile it again without padding").into()
        );
    }
    match (&kernel.elf, section) {
        (Some(elf), Some(section)) => fill_section(kernel, elf, section, dtb.into(), flat),
        (Some(_), None) if !flat => {
            let path = kernel.path.display();
            let message = format!(
                "{path} has no {SECTION} section, and bytes after an ELF file are never loaded"
            );
            let help = "build it with CONFIG_MIPS_ELF_APPENDED_DTB; or with CONFIG_MIPS_RAW_APPENDED_DTB, and use vmlinux.bin";
            Err(refusal(message, help).advise(Advice::UseUimage).into())
        }
        _ => {
            let mut file =
                if kernel.elf.is_none() { bare(&kernel.bytes)? } else { kernel.bytes.clone() };
            file.append(dtb);
            Ok((file, Method::Raw))
        }
    }
}

/// A flat kernel without the DTBs at its end.
fn bare(kernel: &Payload) -> Result<Payload> {
    let mut kernel = kernel.clone();
    for _ in 0..MAX_PILED {
        match find_at_end(&kernel)? {
            Some(parts) => kernel = parts.kernel.bytes,
            None => break,
        }
    }
    Ok(kernel)
}

/// In a `vmlinux` the section has bytes. In a `vmlinuz` it only marks where the flat form ends.
fn method(section: Section) -> Method {
    section.offset.map_or(Method::Raw, |_| Method::Section)
}

fn fill_section(
    kernel: &Flat,
    elf: &Elf,
    section: Section,
    mut dtb: Payload,
    flat: bool,
) -> Result<(Payload, Method)> {
    let path = &kernel.path;
    let not_loaded = || {
        let message = format!("no segment of {} loads its {SECTION} section", path.display());
        Error::new(Rule::Malformed, path, message)
    };
    let offset = elf.flat_offset(section.address).ok_or_else(not_loaded)?;
    if flat && section.offset.is_none() {
        let mut file = kernel.bytes.slice(0, offset);
        put(&mut file, offset, dtb);
        return Ok((file, Method::Raw));
    }
    let old = kernel.bytes.slice(offset, section.size).len();
    dtb.append(Payload::zeros(old.saturating_sub(dtb.len())));
    let file = elf.with_bytes_at(section.address, &dtb)?.ok_or_else(not_loaded)?;
    Ok((if flat { Elf::read(&file, path)?.flatten() } else { file }, method(section)))
}

pub(super) fn find_in_elf(file: &Payload, path: &Path) -> Result<Option<Parts>> {
    let elf = Elf::read(file, path)?;
    let Some(section) = elf.section(SECTION)? else { return Ok(None) };
    let Some(offset) = elf.flat_offset(section.address) else { return Ok(None) };
    Ok(dtb_at(&elf.flatten(), offset)?.map(|dtb| Parts {
        method: method(section),
        arch: Some(Arch::Mips),
        kernel: Placed::within(file, 0, u64::MAX),
        dtb,
        initramfs: None,
    }))
}

pub(super) fn find_at_end(file: &Payload) -> Result<Option<Parts>> {
    let Some(offset) = dtb::offset_at_end(file)? else { return Ok(None) };
    Ok(dtb_at(file, offset)?.map(|dtb| Parts {
        method: Method::Raw,
        arch: None,
        kernel: Placed::within(file, 0, offset),
        dtb,
        initramfs: None,
    }))
}
