//! What this board's U-Boot and flash can take.

use super::Subject;
use crate::boot::{Behaviour, FileFormat, Origin, Part, Role};
use crate::boot::{BootPlan, Loader};
use crate::check::features::Features;
use crate::check::findings::Findings;
use crate::content::{Arch, ImageType};
use crate::diagnostic::{size, Advice, Finding, Rule};
use crate::tree::NodeId;

/// What a U-Boot with signature support accepts, unless it is configured otherwise.
const USUAL_SIGNED_SIZE: u64 = 256 << 20;

pub fn kernel_too_large(subject: &Subject, found: &mut Findings) {
    if subject.file.format == FileFormat::Bare || !subject.target.uses_bootm() {
        return;
    }
    let known = subject.target.bootm_len();
    for part in subject.file.parts().filter(|part| part.is_started()) {
        let limit = known.unwrap_or(match part.labels.arch {
            Some(Arch::Arm64 | Arch::Powerpc | Arch::Riscv) => 128 << 20,
            Some(Arch::X86 | Arch::X86_64) => 16 << 20,
            _ => 8 << 20,
        });
        let in_file = subject
            .target
            .fit_address()
            .zip(part.offset)
            .map(|(file, offset)| file.wrapping_add(offset));
        let stays =
            part.is(ImageType::KernelNoload) || in_file.is_some() && in_file == part.address();
        let is_copied = !stays || part.packing().is_some();
        let length = part.content.size.unwrap_or(0);
        if is_copied && length > limit {
            let whose = if known.is_some() { "this board's" } else { "U-Boot's usual" };
            let problem = format!(
                "takes {} once loaded, more than {whose} limit of {}",
                size(length),
                size(limit)
            );
            let finding = part
                .finding(Rule::KernelTooLarge, "data", problem)
                .help("raise CONFIG_SYS_BOOTM_LEN");
            found.add(if known.is_some() {
                finding.certain(!part.has_only_stated_size())
            } else {
                finding.advise(Advice::StateBootmLen)
            });
        }
    }
}

pub fn uboot_lacks(subject: &Subject, found: &mut Findings) {
    let file = subject.file;
    let Some(mut features) = Features::of(subject.target, file) else { return };
    let whole = match file.parts().next().map(|part| &part.origin) {
        Some(&Origin::Node(tree, _)) if file.format == FileFormat::Fit => {
            Origin::Node(tree, NodeId::ROOT)
        }
        _ => Origin::File(file.path.clone()),
    };
    let mut lacking = vec![match file.format {
        FileFormat::Fit => features.need("FIT", &whole, "", "FIT support"),
        FileFormat::Legacy => {
            features.need("LEGACY_IMAGE_FORMAT", &whole, "", "support for legacy images")
        }
        FileFormat::Bare => return,
    }];
    lacking.push(other_processor(subject, &features));
    for part in file.parts() {
        let Some(compression) = part.packing().filter(|&it| features.has_option_for(it)) else {
            continue;
        };
        let name = compression.name();
        lacking.push(features.need(
            &name.to_uppercase(),
            &part.origin,
            "compression",
            &format!("{name} compression"),
        ));
    }
    // SPL goes on without the overlay, as its walk says.
    let is_spl = subject.target.loader == Some(Loader::Spl);
    let has_overlay = |plan: &&BootPlan| plan.has_kernel && plan.in_role(Role::Fdt).count() > 1;
    for plan in file.plans.iter().filter(has_overlay).filter(|_| !is_spl) {
        lacking.push(features.need("OF_LIBFDT_OVERLAY", &plan.origin, "fdt", "overlay support"));
    }
    lacking.into_iter().flatten().for_each(|finding| found.add(finding));
}

fn other_processor(subject: &Subject, features: &Features) -> Option<Finding> {
    let own = features.config.processor()?;
    let arch = |part: &Part| {
        part.content.kernel().and_then(|header| header.arch).or(part.labels.arch).map(Arch::family)
    };
    let mut kernels = subject
        .file
        .parts()
        .filter(|part| part.is_kernel())
        .filter_map(|part| Some((part, arch(part)?)));
    let (kernel, first) = kernels.next()?;
    // A file for several architectures is fine if one kernel is this board's.
    if first == own || kernels.any(|(_, arch)| arch == own) {
        return None;
    }
    let problem =
        format!("is a kernel for {}, and this U-Boot is built for {}", first.name(), own.name());
    Some(
        kernel
            .finding(Rule::UbootLacks, "arch", problem)
            .certain((own, first) != (Arch::Arm64, Arch::Arm)),
    )
}

pub fn image_too_large(subject: &Subject, found: &mut Findings) {
    let (file, target) = (subject.file, subject.target);
    let Some(length) = file.size else { return };
    let excess = |limit: u64, name: &str| {
        let (over, limit) = (size(length - limit), size(limit));
        let message = format!("the image takes {length} bytes, {over} more than {name} of {limit}");
        Finding::new(Rule::ImageTooLarge, message).in_file(&file.path).about(name)
    };
    if let Some(limit) = target.max_size.filter(|&limit| length > limit) {
        found.add(excess(limit, "the given limit"));
    }
    let Some((limit, name)) = limit_with_signatures(subject).filter(|it| length > it.0) else {
        return;
    };
    let (bounded, is_known) = (Behaviour::BoundsExternalData, target.uboot.is_some());
    if file.header_size > limit {
        found.add(excess(limit, name).certain(is_known));
    } else if target.may_have(bounded) {
        let help = format!("from {} on, that limit holds for external data too", bounded.since());
        found.add(excess(limit, name).help(help).certain(is_known && target.surely_has(bounded)));
    }
}

fn limit_with_signatures(subject: &Subject) -> Option<(u64, &'static str)> {
    let (file, target) = (subject.file, subject.target);
    match &target.uboot {
        _ if file.format != FileFormat::Fit || target.is_barebox() => None,
        Some(config) if config.has("FIT_SIGNATURE") => {
            Some((config.number("FIT_SIGNATURE_MAX_SIZE")?, "CONFIG_FIT_SIGNATURE_MAX_SIZE"))
        }
        None if file.is_signed => Some((USUAL_SIGNED_SIZE, "U-Boot's usual limit with signatures")),
        _ => None,
    }
}
