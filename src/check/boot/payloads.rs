//! Payloads that are not what their labels say.

use super::{scripts, Subject};
use crate::boot::loader::UNPACK_RATIO;
use crate::boot::{BootFile, FileFormat, Part, Role};
use crate::check::findings::Findings;
use crate::content::kernel::Format;
use crate::content::{Arch, ImageType, Kind, Os};
use crate::diagnostic::{size, Finding, Rule};
use crate::payload::compress::{Container, Flaw};

const LARGEST_ARM64_DTB: u64 = 2 << 20;
const OTHER_FILE: &str = "check which file was given for it";

pub fn placeholder_payload(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts() {
        let finding = |problem| part.finding(Rule::PlaceholderPayload, "data", problem);
        match part.content.kind {
            // binman makes one for each segment of TF-A, also for those that only reserve memory.
            Kind::Empty
                if part.has_role(Role::Loadable)
                    && part.labels.os == Some(Os::ArmTrustedFirmware) => {}
            Kind::Empty => found
                .add(finding("is empty").certain(part.is_kernel() || part.is(ImageType::FlatDt))),
            Kind::WebPage if part.is_essential() => {
                found.add(finding("is a web page, as a failed download leaves"))
            }
            Kind::LfsPointer => found.add(
                finding("is a Git LFS pointer, not the file itself").help("run `git lfs pull`"),
            ),
            _ => {}
        }
    }
}

pub fn wrong_compression(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts() {
        let is_explained = matches!(part.content.kind, Kind::LfsPointer | Kind::Empty)
            || part.labels.compression.is_none() && part.is_started()
            || scripts::is_run_as_stored(part);
        if !is_explained && !part.is(ImageType::Ramdisk) && part.content.was_read {
            mislabelled_compression(subject.file, part).into_iter().for_each(|it| found.add(it));
        }
    }
}

fn mislabelled_compression(file: &BootFile, part: &Part) -> Option<Finding> {
    use ImageType::{Firmware, Script, Standalone, Tee};
    let finding = |problem: String| part.finding(Rule::WrongCompression, "compression", problem);
    let must_be_plain = part.is_kernel() || part.is(ImageType::FlatDt);
    let is_code = matches!(part.labels.kind, Some(Firmware | Standalone | Script | Tee));
    Some(match (part.packing(), part.content.container, &part.content.kind) {
        (Some(label), Some(outer), Kind::Packed(inner))
            if must_be_plain && outer.compression() == Some(label) =>
        {
            finding(format!(
                "is compressed twice: inside its {} there is {}",
                outer.name(),
                inner.name()
            ))
            .help("compress it once")
        }
        (Some(label), Some(real), _) if real.compression() == Some(label) => return None,
        (Some(label), Some(real), _) => {
            finding(format!("is marked `{}`, but its data is {}", label.name(), real.name()))
                .help(remedy(file, real))
        }
        (Some(label), None, _) => {
            let mut help = file.relabel("compression", "none") + " (a zImage unpacks itself)";
            if file.format == FileFormat::Fit {
                help += ", or add `mkfit,compress;` to have mkfit compress it";
            }
            finding(format!("is marked `{}`, but its data is not compressed", label.name()))
                .help(help)
        }
        (None, _, Kind::Packed(real)) if must_be_plain || is_code => {
            let problem = format!("is marked as not compressed, but its data is {}", real.name());
            finding(problem).help(remedy(file, *real)).certain(must_be_plain)
        }
        (None, ..) => return None,
    })
}

fn remedy(file: &BootFile, real: Container) -> String {
    match (real.compression(), real) {
        (Some(compression), _) => file.relabel("compression", compression.name()),
        (None, Container::Xz) => "U-Boot cannot read xz; compress with `xz --format=lzma`, and mark it `lzma`".into(),
        (None, _) => "U-Boot reads only the lz4 frame format; compress with `lz4`, without -l, and mark it `lz4`".into(),
    }
}

pub fn bad_compressed_data(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts() {
        let finding = |problem: String| part.finding(Rule::BadCompressedData, "data", problem);
        let container = part.content.container.map_or("", Container::name);
        let in_small_buffer = subject.target.uses_bootm()
            && (part.bootm_loads_as(Role::Fdt) || part.bootm_loads_as(Role::Loadable));
        let (stored, unpacked) = (part.stored.len(), part.loaded_size());
        match &part.content.flaw {
            Some(Flaw::TooLarge) => found.add(finding("unpacks to 2 GiB or more".into())),
            Some(flaw) => found.add(
                finding(format!("holds {container} data that {flaw}"))
                    .help("compress the plain file again, or let mkfit do that"),
            ),
            None if in_small_buffer && unpacked > stored * UNPACK_RATIO => {
                let problem = format!(
                    "unpacks to {}, and U-Boot allows it {UNPACK_RATIO} times its {}",
                    size(unpacked),
                    size(stored)
                );
                found.add(finding(problem).help("remove its padding, or store it uncompressed"));
            }
            None => {}
        }
    }
}

pub fn wrong_format(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts() {
        let finding = |what: &str, help| {
            part.finding(Rule::WrongFormat, "data", format!("is {what}")).help(help)
        };
        let (is_linux, is_ramdisk) =
            (part.is_kernel() && part.is_linux(), part.is(ImageType::Ramdisk));
        found.add(match (&part.content.kind, part.content.format()) {
            (Kind::Legacy, _) if part.is_kernel() || is_ramdisk || part.is(ImageType::Script) => finding(
                "itself a legacy uImage, which U-Boot does not unwrap",
                "give the file that it was made from; `mkfit extract` takes that out",
            ),
            (_, Some(Format::Elf)) if is_linux => finding(
                "an ELF file, not a raw kernel",
                "give the Image, zImage or vmlinux.bin from the kernel's boot folder; `mkfit pack` flattens an ELF",
            ),
            (_, Some(Format::EfiZboot)) if is_linux => finding(
                "an EFI zboot file, not a raw kernel",
                "give the kernel's Image, or start this one with the os `efi` and the type `kernel_noload`",
            ),
            (Kind::DeviceTree(_) | Kind::BrokenTree(_), _) if part.is_kernel() => finding("a DTB or another FIT, not a kernel", OTHER_FILE),
            (Kind::DeviceTree(_), _) if is_ramdisk => finding("a DTB or another FIT, not a ramdisk", OTHER_FILE),
            (_, Some(format)) if is_ramdisk && format != Format::Elf => finding("a kernel, not a ramdisk", OTHER_FILE),
            (Kind::Text, _) if is_linux => finding("text, not a kernel", OTHER_FILE),
            _ => continue,
        });
    }
}

pub fn truncated_kernel(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts().filter(|part| part.is_kernel()) {
        let (Some(kernel), Some(length)) = (part.content.kernel(), part.content.size) else {
            continue;
        };
        let promised = kernel.file_size.or(kernel.efi_size).unwrap_or(0);
        if promised > length {
            let problem = format!(
                "is truncated: its header promises {promised} bytes, and there are {length}"
            );
            found.add(
                part.finding(Rule::TruncatedKernel, "data", problem)
                    .certain(kernel.file_size.is_some() && !part.has_only_stated_size()),
            );
        }
    }
}

/// What a kernel is marked as and what it is for, if those differ.
fn mismatch(kernel: &Part) -> Option<(Arch, Arch)> {
    let (label, real) = (kernel.labels.arch?, kernel.content.kernel()?.arch?);
    (label.family() != real.family()).then_some((label, real))
}

pub fn wrong_architecture(subject: &Subject, found: &mut Findings) {
    let file = subject.file;
    for kernel in file.parts().filter(|part| part.is_kernel()) {
        let (Some((label, real)), Some(format)) = (mismatch(kernel), kernel.content.format())
        else {
            continue;
        };
        let problem = format!(
            "is marked `{}`, but its data is a kernel for {} ({})",
            label.name(),
            real.name(),
            format.name()
        );
        let help = file.relabel("arch", real.name()) + ", or give the right kernel";
        let finding = kernel.finding(Rule::WrongArchitecture, "arch", problem).help(help);
        found.add(finding.certain((label, real) != (Arch::Arm, Arch::Arm64)));
    }
    let is_arm = |arch| matches!(arch, Arch::Arm | Arch::Arm64);
    for plan in &file.plans {
        let kernel = plan.first(Role::Kernel).filter(|kernel| mismatch(kernel).is_none());
        let Some(wanted) = kernel.and_then(|kernel| kernel.labels.arch) else { continue };
        for part in plan.in_role(Role::Ramdisk).chain(plan.in_role(Role::Fdt)) {
            let own = part.labels.arch.unwrap_or(wanted);
            if own.family() != wanted.family() && !(is_arm(own) && is_arm(wanted)) {
                let problem =
                    format!("is marked `{}`, and its kernel `{}`", own.name(), wanted.name());
                found.add_shared(&part.name, plan.name, || {
                    part.finding(Rule::WrongArchitecture, "arch", problem).certain(false)
                });
            }
        }
    }
}

pub fn bad_dtb(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts().filter(|part| part.is(ImageType::FlatDt)) {
        let finding = |problem: &str| part.finding(Rule::BadDtb, "data", problem);
        let for_arm64 = part.labels.arch == Some(Arch::Arm64) && part.bootm_loads_as(Role::Fdt);
        found.add(match &part.content.kind {
            Kind::Text => finding("is source text, not a compiled DTB").help(match subject.file.format {
                FileFormat::Fit => "write `mkfit,source = \"board.dts\";` in place of `data`, and mkfit compiles it",
                _ => "`mkfit compile` makes a DTB of it",
            }),
            Kind::BrokenTree(problem) => finding(problem),
            Kind::Kernel(_) | Kind::Legacy | Kind::Other => finding("is no DTB: it does not begin with d00dfeed").help(OTHER_FILE),
            // U-Boot may shrink away padding before Linux sees it.
            Kind::DeviceTree(_) if for_arm64 && part.loaded_size() > LARGEST_ARM64_DTB => {
                finding("is larger than the 2 MiB that arm64 Linux takes").certain(false)
            }
            _ => continue,
        });
    }
}
