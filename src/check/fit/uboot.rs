//! What this board's U-Boot and flash can take.

use std::collections::HashSet;

use super::context::Context;
use crate::boot::{Arch, ImageType};
use crate::diagnostic::{size, Finding, Result, Rule};
use crate::fit::{hashes, Image, Role};
use crate::payload::digest::Algorithm;
use crate::sign::Scheme;
use crate::tree::NodeId;

/// What a U-Boot with signature support accepts, unless it is configured otherwise.
const USUAL_SIGNED_SIZE: u64 = 256 << 20;

pub static UBOOT_LACKS: Rule = Rule::error(
    "uboot-lacks",
    "By the .config given with --uboot-config, this U-Boot is for another processor, or lacks a compression, a hash, a signature scheme, a cipher or the overlay support that the image needs. Without any signature support a signed image boots unchecked, which is a warning.",
)
.console("Unimplemented compression type 6");

pub fn uboot_lacks(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    let Some(config) = &context.target.uboot else { return Ok(()) };
    // An image without a kernel may be for SPL, which has options of its own.
    let for_spl = config.has("SPL_LOAD_FIT") && !fit.images.iter().any(|image| image.is_kernel());
    let has =
        |option: &str| config.has(option) || (for_spl && config.has(&format!("SPL_{option}")));
    let mut reported = HashSet::new();
    let mut need =
        |context: &mut Context, option: &str, node: NodeId, property: &str, what: &str| {
            // Older releases build these in, with no option.
            let is_built_in = matches!(option, "CRC32" | "MD5" | "SHA1" | "SHA256")
                && !config.turns_off(option)
                && !config.has("TOOLS_MD5");
            if !has(option) && !is_built_in && reported.insert(option.to_string()) {
                let message = format!(
                    "{} needs {what}, and this U-Boot is built without CONFIG_{option}",
                    tree.path(node)
                );
                let help = format!("turn it on in {}, or do without", config.path.display());
                context.add_graded(
                    option != "FIT_SIGNATURE",
                    tree.finding_at(&UBOOT_LACKS, node, property, message).help(help),
                );
            }
        };
    need(context, "FIT", NodeId::ROOT, "", "FIT support");
    let processors = [
        ("ARM64", Arch::Arm64),
        ("ARM", Arch::Arm),
        ("RISCV", Arch::Riscv),
        ("X86", Arch::X86),
        ("MIPS", Arch::Mips),
        ("PPC", Arch::Powerpc),
    ];
    if let Some((_, own)) = processors.into_iter().find(|(option, _)| config.has(option)) {
        let arch = |kernel: &Image| {
            context
                .content(*kernel)
                .kernel()
                .and_then(|header| header.arch)
                .or(kernel.arch())
                .map(Arch::family)
        };
        let kernels: Vec<_> = context
            .images()
            .filter(|image| image.is_kernel())
            .filter_map(|kernel| Some((kernel, arch(&kernel)?)))
            .collect();
        // An image for several architectures is fine if one kernel is this board's.
        if let Some(&(kernel, arch)) =
            kernels.first().filter(|_| kernels.iter().all(|kernel| kernel.1 != own))
        {
            let finding = context.about(
                &UBOOT_LACKS,
                kernel,
                "arch",
                format!(
                    "is a kernel for {}, and this U-Boot is built for {}",
                    arch.name(),
                    own.name()
                ),
            );
            context.add_graded((own, arch) != (Arch::Arm64, Arch::Arm), finding);
        }
    }
    for image in context.images() {
        if let Some(compression) =
            image.packing().filter(|_| image.kind() != Some(ImageType::Ramdisk))
        {
            need(
                context,
                &compression.name().to_uppercase(),
                image.id,
                "compression",
                &format!("{} compression", compression.name()),
            );
        }
        for (hash, algorithm) in
            image.hashes().filter_map(|hash| Some((hash, hashes::algorithm(&tree[hash])?)))
        {
            if algorithm != Algorithm::Crc16 {
                need(context, &algorithm.name().to_uppercase(), hash, "algo", algorithm.name());
            }
        }
        if let Some(cipher) = image.cipher() {
            need(context, "FIT_CIPHER", cipher, "algo", "its cipher");
        }
    }
    for (node, scheme) in
        fit.signatures().filter_map(|(_, node)| Some((node, Scheme::of(&tree[node]).ok()?)))
    {
        need(context, "FIT_SIGNATURE", node, "algo", "signature support to be checked");
        let hash = scheme.hash.name().to_uppercase();
        let options = [
            hash.as_str(),
            if scheme.key.is_rsa() { "RSA" } else { "ECDSA_VERIFY" },
            "FIT_RSASSA_PSS",
        ];
        for option in
            options.into_iter().take(2 + usize::from(scheme.pss)).filter(|_| has("FIT_SIGNATURE"))
        {
            need(context, option, node, "algo", &scheme.to_string());
        }
    }
    for configuration in context.configurations().filter(|configuration| {
        configuration.has_kernel() && configuration.names(Role::Fdt).count() > 1
    }) {
        need(context, "OF_LIBFDT_OVERLAY", configuration.id, "fdt", "overlay support");
    }
    Ok(())
}

pub static IMAGE_TOO_LARGE: Rule = Rule::error(
    "image-too-large",
    "The image is larger than --max-size, or than a U-Boot with signature support accepts: CONFIG_FIT_SIGNATURE_MAX_SIZE, by default 256 MiB. Without --uboot-config the second is a warning, for signed images.",
);

pub fn image_too_large(context: &mut Context) -> Result<()> {
    let (target, Some(length)) = (context.target, context.subject.size) else { return Ok(()) };
    let configured = target
        .uboot
        .as_ref()
        .filter(|config| config.has("FIT_SIGNATURE"))
        .and_then(|config| config.number("FIT_SIGNATURE_MAX_SIZE"));
    let usual = (target.uboot.is_none() && context.fit.signatures().next().is_some())
        .then_some(USUAL_SIGNED_SIZE);
    let limits = [
        (target.max_size, "--max-size", true),
        (configured, "CONFIG_FIT_SIGNATURE_MAX_SIZE", true),
        (usual, "U-Boot's usual limit with signatures", false),
    ];
    for (limit, name, stops) in limits.into_iter().filter_map(|(limit, name, stops)| {
        Some((limit.filter(|&limit| length > limit)?, name, stops))
    }) {
        let message = format!(
            "the image takes {length} bytes, {} more than {name} of {}",
            size(length - limit),
            size(limit)
        );
        context.add_graded(
            stops,
            Finding::new(&IMAGE_TOO_LARGE, message).in_file(context.tree.file()),
        );
    }
    Ok(())
}
