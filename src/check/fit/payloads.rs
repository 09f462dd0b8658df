//! Payloads that are not what their nodes say.

use super::content::Kind;
use super::context::Context;
use crate::boot::kernel::Format;
use crate::boot::{Arch, ImageType, Os};
use crate::diagnostic::{size, Result, Rule};
use crate::fit::format::{COMPRESS, DATA};
use crate::fit::{Image, Role};
use crate::payload::compress::{Container, Flaw};

/// `bootm` gives anything but a kernel this many times its packed size to unpack into.
const UNPACK_RATIO: u64 = 20;
const LARGEST_ARM64_DTB: u64 = 2 << 20;

fn is_type(image: Image, kind: ImageType) -> bool {
    image.kind() == Some(kind)
}

pub static PLACEHOLDER_PAYLOAD: Rule = Rule::error(
    "placeholder-payload",
    "The data is empty, or is a Git LFS pointer or a web page in place of the real file. Its hash matches, so U-Boot goes on. An empty image other than a kernel or a DTB is a warning.",
);

pub fn placeholder_payload(context: &mut Context) -> Result<()> {
    for image in context.images() {
        match context.content(image).kind {
            Kind::Empty => context.add_graded(
                image.is_kernel() || is_type(image, ImageType::FlatDt),
                context.about(&PLACEHOLDER_PAYLOAD, image, DATA, "is empty"),
            ),
            Kind::WebPage if context.is_essential(image) => context.add(context.about(
                &PLACEHOLDER_PAYLOAD,
                image,
                DATA,
                "is a web page, as a failed download leaves",
            )),
            Kind::LfsPointer => context.add(
                context
                    .about(
                        &PLACEHOLDER_PAYLOAD,
                        image,
                        DATA,
                        "is a Git LFS pointer, not the file itself",
                    )
                    .help("run `git lfs pull`"),
            ),
            _ => {}
        }
    }
    Ok(())
}

pub static WRONG_COMPRESSION: Rule = Rule::error(
    "wrong-compression",
    "`compression` is not what the data has, or the data is in a container that U-Boot cannot read: xz, or the legacy LZ4 that Linux's build makes. The property only labels the data; `mkfit,compress;` makes mkfit compress it.",
)
.console("Error: Bad gzipped data");

pub fn wrong_compression(context: &mut Context) -> Result<()> {
    for image in context.images().filter(|&image| {
        !is_type(image, ImageType::Ramdisk) && !image.is_encrypted() && image.size() > 0
    }) {
        let content = context.content(image);
        let is_explained = image.compression().is_none()
            && (image.node.has("compression") || context.is_started(image));
        let must_be_plain = image.is_kernel() || is_type(image, ImageType::FlatDt);
        let is_code = matches!(
            image.kind(),
            Some(ImageType::Firmware | ImageType::Standalone | ImageType::Script | ImageType::Tee)
        );
        let (problem, help, stops) = match (image.packing(), content.container, &content.kind) {
            (_, _, Kind::LfsPointer) => continue,
            // Compressing it has failed, and that is reported.
            _ if is_explained || image.node.has(COMPRESS) => continue,
            (Some(declared), Some(found), Kind::Packed(inner))
                if must_be_plain && found.compression() == Some(declared) =>
            {
                (
                    format!(
                        "is compressed twice: inside its {} there is {}",
                        found.name(),
                        inner.name()
                    ),
                    "compress it once".into(),
                    true,
                )
            }
            (Some(declared), Some(found), _) if found.compression() == Some(declared) => continue,
            (Some(declared), None, _) => {
                let help = "write `compression = \"none\";` (a zImage unpacks itself), or add `mkfit,compress;` to have mkfit compress it";
                (
                    format!("is marked `{}`, but its data is not compressed", declared.name()),
                    help.into(),
                    true,
                )
            }
            (Some(declared), Some(found), _) => (
                format!("is marked `{}`, but its data is {}", declared.name(), found.name()),
                remedy(found),
                true,
            ),
            (None, _, Kind::Packed(found)) if must_be_plain || is_code => (
                format!("is marked as not compressed, but its data is {}", found.name()),
                remedy(*found),
                must_be_plain,
            ),
            (None, ..) => continue,
        };
        context.add_graded(
            stops,
            context.about(&WRONG_COMPRESSION, image, "compression", problem).help(help),
        );
    }
    Ok(())
}

fn remedy(found: Container) -> String {
    match (found.compression(), found) {
        (Some(compression), _) => format!("write `compression = \"{}\";`", compression.name()),
        (None, Container::Xz) => "U-Boot cannot read xz; compress with `xz --format=lzma`, and mark it `lzma`".into(),
        (None, _) => "U-Boot reads only the lz4 frame format; compress with `lz4`, without -l, and mark it `lz4`".into(),
    }
}

pub static BAD_COMPRESSED_DATA: Rule = Rule::error(
    "bad-compressed-data",
    "The data does not unpack as U-Boot unpacks it: it is damaged or truncated, has a second member or frame, uses linked LZ4 blocks, or (other than a kernel) grows more than 20 times.",
)
.console("lz4 compressed: uncompress error -93");

pub fn bad_compressed_data(context: &mut Context) -> Result<()> {
    for image in context.images() {
        let content = context.content(image);
        let container = content.container.map_or("", Container::name);
        let in_small_buffer =
            context.bootm_loads(image, Role::Fdt) || context.bootm_loads(image, Role::Loadable);
        let problem = match (&content.flaw, content.size) {
            (Some(Flaw::TooLarge), _) => "unpacks to 2 GiB or more".into(),
            (Some(flaw), _) => format!("holds {container} data that {flaw}"),
            (None, Some(unpacked))
                if in_small_buffer
                    && image.packing().is_some()
                    && unpacked > image.size() * UNPACK_RATIO =>
            {
                let problem = format!(
                    "unpacks to {}, and U-Boot allows it {UNPACK_RATIO} times its {}",
                    size(unpacked),
                    size(image.size())
                );
                context.add(
                    context
                        .about(&BAD_COMPRESSED_DATA, image, DATA, problem)
                        .help("remove its padding, or store it uncompressed"),
                );
                continue;
            }
            (None, _) => continue,
        };
        context.add(
            context
                .about(&BAD_COMPRESSED_DATA, image, DATA, problem)
                .help("give the plain file, and let `mkfit,compress;` compress it"),
        );
    }
    Ok(())
}

pub static COMPRESSED_RAMDISK: Rule = Rule::warning(
    "compressed-ramdisk",
    "Linux unpacks its initramfs itself, so a ramdisk's `compression` should be `none` even where the file is compressed. U-Boot warns and passes it on; some other loaders try to unpack it and fail.",
)
.console("WARNING: 'compression' nodes for ramdisks are deprecated, please fix your .its file!");

pub fn compressed_ramdisk(context: &mut Context) -> Result<()> {
    for image in context.images().filter(|&image| is_type(image, ImageType::Ramdisk)) {
        if let Some(compression) = image.packing() {
            let finding = context.about(
                &COMPRESSED_RAMDISK,
                image,
                "compression",
                format!(
                    "is a ramdisk with compression `{}`, which U-Boot never undoes",
                    compression.name()
                ),
            );
            context.add(finding.help(
                "write `compression = \"none\";`, and leave the file as it is: Linux unpacks it",
            ));
        }
    }
    Ok(())
}

pub static WRONG_FORMAT: Rule = Rule::error(
    "wrong-format",
    "U-Boot jumps to a Linux kernel's bytes as they are, so an ELF file, a legacy uImage, an EFI zboot file, a DTB or text cannot boot as one; nor does it unwrap a ramdisk. An arm64 or RISC-V kernel with no Image header is a warning, since only newer releases insist on it.",
)
.console("Bad Linux ARM64 Image magic!");

pub fn wrong_format(context: &mut Context) -> Result<()> {
    for image in context.images() {
        let (is_linux, is_ramdisk) = (
            image.is_kernel() && image.os() == Some(Os::Linux),
            is_type(image, ImageType::Ramdisk),
        );
        let content = context.content(image);
        let (what, help, stops) = match (&content.kind, content.kernel().map(|kernel| kernel.format)) {
            (Kind::Legacy, _) if image.is_kernel() || is_ramdisk || is_type(image, ImageType::Script) => {
                ("a legacy uImage, which U-Boot does not unwrap inside a FIT", "give the file that it was made from; `mkfit extract` takes that out", true)
            }
            (_, Some(Format::Elf)) if is_linux => ("an ELF file, not a raw kernel", "give the Image, zImage or vmlinux.bin from the kernel's boot folder; `mkfit pack` flattens an ELF", true),
            (_, Some(Format::EfiZboot)) if is_linux => ("an EFI zboot file, not a raw kernel", "give the kernel's Image, or start this one with `os = \"efi\";` and type `kernel_noload`", true),
            (Kind::DeviceTree(_) | Kind::BrokenTree(_), _) if image.is_kernel() => ("a DTB or another FIT, not a kernel", "check which file `data` names", true),
            (Kind::DeviceTree(_), _) if is_ramdisk => ("a DTB or another FIT, not a ramdisk", "check which file `data` names", true),
            (Kind::Kernel(_), format) if is_ramdisk && format != Some(Format::Elf) => ("a kernel, not a ramdisk", "check which file `data` names", true),
            (Kind::Text, _) if is_linux => ("text, not a kernel", "check which file `data` names", true),
            (Kind::Other, _) if is_linux && matches!(image.arch(), Some(Arch::Arm64 | Arch::Riscv)) => {
                ("no Linux Image: it lacks the header that newer U-Boot releases insist on", "give arch/*/boot/Image, or change `os`", false)
            }
            _ => continue,
        };
        context.add_graded(
            stops,
            context.about(&WRONG_FORMAT, image, DATA, format!("is {what}")).help(help),
        );
    }
    Ok(())
}

pub static TRUNCATED_KERNEL: Rule = Rule::error(
    "truncated-kernel",
    "The kernel is shorter than its own header says, as after a broken copy. For an Image only the EFI header tells, which U-Boot does not go by and which counts padding, so that is a warning.",
)
.console("\"Synchronous Abort\" handler");

pub fn truncated_kernel(context: &mut Context) -> Result<()> {
    for image in context.images().filter(|image| image.is_kernel()) {
        let content = context.content(image);
        let (Some(kernel), Some(length)) = (content.kernel(), content.size) else { continue };
        if let Some(promised) =
            kernel.file_size.or(kernel.efi_size).filter(|&promised| promised > length)
        {
            let finding = context.about(
                &TRUNCATED_KERNEL,
                image,
                DATA,
                format!(
                    "is truncated: its header promises {promised} bytes, and there are {length}"
                ),
            );
            context.add_graded(kernel.file_size.is_some(), finding);
        }
    }
    Ok(())
}

pub static WRONG_ARCHITECTURE: Rule = Rule::error(
    "wrong-architecture",
    "The kernel's own header shows another architecture than `arch` says. An arm64 Image marked `arm` is a warning, since some U-Boot builds start it; so is a ramdisk or a DTB marked otherwise than its kernel, which only some builds refuse.",
)
.console("Bad Linux ARM64 Image magic!");

pub fn wrong_architecture(context: &mut Context) -> Result<()> {
    let mut mislabelled = Vec::new();
    for image in context.images().filter(|image| image.is_kernel()) {
        let Some(kernel) = context.content(image).kernel() else { continue };
        if let Some((declared, real)) = image
            .arch()
            .zip(kernel.arch)
            .filter(|&(declared, real)| declared.family() != real.family())
        {
            let problem = format!(
                "is marked `{}`, but its data is a kernel for {} ({})",
                declared.name(),
                real.name(),
                kernel.format.name()
            );
            let finding = context
                .about(&WRONG_ARCHITECTURE, image, "arch", problem)
                .help(format!("write `arch = \"{}\";`, or give the right kernel", real.name()));
            context.add_graded((declared, real) != (Arch::Arm, Arch::Arm64), finding);
            mislabelled.push(image.id);
        }
    }
    let (fit, mut seen) = (context.fit, std::collections::HashMap::new());
    for configuration in context.configurations() {
        let Some(wanted) = fit
            .first(configuration, Role::Kernel)
            .filter(|kernel| !mislabelled.contains(&kernel.id))
            .and_then(|kernel| kernel.arch())
        else {
            continue;
        };
        for image in
            fit.in_role(configuration, Role::Ramdisk).chain(fit.in_role(configuration, Role::Fdt))
        {
            let is_arm = |arch| matches!(arch, Arch::Arm | Arch::Arm64);
            if let Some(own) = image
                .arch()
                .filter(|&own| own.family() != wanted.family() && !(is_arm(own) && is_arm(wanted)))
            {
                context.add_shared(&mut seen, image.id, configuration, |context| {
                    let problem =
                        format!("is marked `{}`, and its kernel `{}`", own.name(), wanted.name());
                    context
                        .about(&WRONG_ARCHITECTURE, image, "arch", problem)
                        .with_severity(crate::diagnostic::Severity::Warning)
                });
            }
        }
    }
    Ok(())
}

pub static BAD_DTB: Rule = Rule::error(
    "bad-dtb",
    "An image of type `flat_dt` is source text, is truncated or damaged, is no DTB at all, or is larger than the 2 MiB that arm64 Linux takes.",
)
.console("Subimage data is not a FDT");

pub fn bad_dtb(context: &mut Context) -> Result<()> {
    for image in context.images().filter(|&image| is_type(image, ImageType::FlatDt)) {
        let content = context.content(image);
        let finding = |problem: &str| context.about(&BAD_DTB, image, DATA, problem);
        let for_arm64 = image.arch() == Some(Arch::Arm64) && context.bootm_loads(image, Role::Fdt);
        match &content.kind {
            Kind::Text => context.add(finding("is source text, not a compiled DTB").help(
                "write `mkfit,source = \"board.dts\";` in place of `data`, and mkfit compiles it",
            )),
            Kind::BrokenTree(problem) => context.add(finding(&format!("is a DTB that {problem}"))),
            Kind::Kernel(_) | Kind::Legacy | Kind::Other => context.add(
                finding("is no DTB: it does not begin with d00dfeed")
                    .help("check which file `data` names"),
            ),
            // U-Boot may shrink away padding before Linux sees it.
            Kind::DeviceTree(_) if for_arm64 && content.size > Some(LARGEST_ARM64_DTB) => context
                .add_graded(false, finding("is larger than the 2 MiB that arm64 Linux takes")),
            _ => {}
        }
    }
    Ok(())
}
