//! Whether a legacy image's data is what its header says.

use crate::append::same_family;
use crate::boot::kernel::{self, Format, HEAD};
use crate::boot::{Arch, ImageType, Os};
use crate::diagnostic::{Finding, Report, Result, Rule, Severity};
use crate::payload::compress::{unpack, Compression, Container};
use crate::payload::Payload;
use crate::uimage::{self, Header, Image};

const MAX_UNPACKED: u64 = 2 << 30;

pub static MISLABELLED: Rule = Rule::error(
    "uimage-mislabelled",
    "A legacy image's header does not describe its data: the compression, the architecture or the entry is wrong, or the kernel is in a form that bootm cannot start. mkimage writes whatever it is told, and says gzip when it is told nothing.",
)
.console("Error: Bad gzipped data");

/// Whether `bootm` unpacks the first part and starts it.
fn is_started(header: &Header) -> bool {
    matches!(header.kind(), Some(ImageType::Kernel | ImageType::KernelNoload | ImageType::Multi))
}

pub fn check_uimage(image: &Image, report: &mut Report) -> Result<()> {
    let header = &image.header;
    let mut add = |severity, message: String| {
        report
            .add(Finding::new(&MISLABELLED, message).in_file(&image.path).with_severity(severity));
    };
    let numbers = [
        ("system", header.os, header.os().is_some()),
        ("architecture", header.arch, header.arch().is_some()),
        ("type", header.kind, header.kind().is_some()),
        ("compression", header.compression, header.compression().is_some()),
    ];
    for (field, number, _) in numbers.iter().filter(|(_, _, is_known)| !is_known) {
        add(
            Severity::Warning,
            format!("the header's {field} is {number}, which only a vendor's U-Boot can know"),
        );
    }
    let (true, Some(compression)) = (is_started(header), header.compression()) else {
        return Ok(());
    };
    let problems = match image.parts.first().filter(|kernel| !kernel.is_empty()) {
        None => vec!["the image holds no kernel".into()],
        Some(kernel) => match contents(kernel, compression)? {
            Ok((head, size)) => kernel_problems(header, &head, size),
            Err(problem) => vec![problem],
        },
    };
    // Scripts also use multi-file images as plain archives.
    let is_archive = header.kind() == Some(ImageType::Multi) && header.os() != Some(Os::Linux);
    let severity = if is_archive { Severity::Warning } else { Severity::Error };
    problems.into_iter().for_each(|problem| add(severity, problem));
    Ok(())
}

/// The first bytes and the size after unpacking, or why U-Boot cannot unpack it.
fn contents(kernel: &Payload, compression: Compression) -> Result<Result<(Vec<u8>, u64), String>> {
    let head = kernel.read(0, HEAD)?;
    let container = match Container::sniff(&head) {
        None if compression == Compression::None => return Ok(Ok((head, kernel.len()))),
        Some(container) if container.compression() == Some(compression) => container,
        found => {
            let found = found.map_or("not compressed", Container::name);
            return Ok(Err(format!(
                "the header says compression {}, but the kernel is {found}",
                compression.name()
            )));
        }
    };
    let mut head = Vec::new();
    let unpacked = unpack(kernel, container, MAX_UNPACKED, &mut |bytes| {
        head.extend(bytes.iter().take(HEAD - head.len()));
        Ok(())
    })?;
    Ok(unpacked.flaw.map_or(Ok((head, unpacked.size)), |flaw| Err(format!("the kernel {flaw}"))))
}

fn kernel_problems(header: &Header, head: &[u8], size: u64) -> Vec<String> {
    let mut problems = Vec::new();
    let kernel = kernel::identify(head);
    if uimage::has_magic(head) {
        problems.push("the kernel is itself a uImage, whose header would be run as code".into());
    }
    let format = kernel.map(|kernel| kernel.format).filter(|_| header.os() == Some(Os::Linux));
    if let Some(format @ (Format::Elf | Format::EfiZboot)) = format {
        problems.push(format!("the kernel is an {}, which bootm cannot start", format.name()));
    }
    if let Some((stated, found)) = header.arch().zip(kernel.and_then(|kernel| kernel.arch)) {
        // A 64-bit U-Boot starts an arm64 kernel under either name.
        if !same_family(stated, found) && (stated, found) != (Arch::Arm, Arch::Arm64) {
            problems.push(format!(
                "the header says {}, but the kernel is for {}",
                stated.name(),
                found.name()
            ));
        }
    }
    let (load, entry) = (u64::from(header.load), u64::from(header.entry));
    // An image that runs in place has its entry past its own header; x86 enters through its setup code.
    let reach = load..load + size + uimage::HEADER_SIZE as u64;
    let is_x86 = header.arch().is_some_and(|arch| same_family(arch, Arch::X86));
    if !reach.contains(&entry) && !is_x86 && header.os() == Some(Os::Linux) {
        problems.push(format!(
            "the entry {entry:#x} is outside the kernel, which lies at {load:#x}..{:#x}",
            load + size
        ));
    }
    problems
}
