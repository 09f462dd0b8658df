//! U-Boot's `bootm`.
//!
//! It finds the kernel; loads the ramdisk, the DTB with its overlays and the loadables (`others`);
//! only then copies the kernel, and moves an arm64 Image onto its boundary (`linux`); moves the
//! ramdisk and the DTB to the top of RAM; and jumps. Only a FIT's tree is guarded against any of this.

mod linux;
mod others;
mod own_memory;

pub use others::UNPACK_RATIO;
pub use own_memory::own_memory_size;

use super::record::Action;
use super::{kernel, Walk};
use crate::boot::{Behaviour, FileFormat, Part, Role};
use crate::content::kernel::Format;
use crate::content::{Arch, Os};
use crate::diagnostic::Rule;
use crate::dtb;

/// About what U-Boot adds to a DTB: the command line, the ramdisk's place and the like.
const FIXUPS: u64 = 1 << 10;

pub fn bootm(walk: &mut Walk) {
    let Some(kernel) = walk.boot.plan.first(Role::Kernel) else { return };
    let ramdisk = walk.boot.plan.first(Role::Ramdisk).filter(|ramdisk| !ramdisk.is_filler());
    walk.expect(Role::Kernel, kernel);
    ramdisk.into_iter().for_each(|ramdisk| walk.expect(Role::Ramdisk, ramdisk));
    for role in [Role::Setup, Role::Fdt, Role::Loadable] {
        walk.parts(role).for_each(|part| walk.expect(role, part));
    }
    own_memory::check_file(walk, kernel);
    find_kernel(walk, kernel);
    let last = others::load_all(walk, ramdisk).unwrap_or(kernel);
    if !linux::load(walk, kernel) {
        return;
    }
    walk.needs_header = false;
    if !linux::align(walk, kernel, last) {
        kernel::check_entry(walk, Role::Kernel, kernel);
    }
    own_memory::check(walk);
    if kernel.labels.os != Some(Os::Efi) {
        hand_over(walk, ramdisk);
        check_jump(walk, kernel, last);
        kernel::start(walk, kernel);
    }
}

fn find_kernel<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>) {
    use Os::{Efi, Elf, Linux, Openrtos, Tee, UBoot, Vxworks};
    let is_fit = walk.boot.file.format == FileFormat::Fit;
    if is_fit && walk.has(Behaviour::NeedsAlignedFit) && walk.file_address % dtb::ALIGNMENT != 0 {
        let problem =
            format!("is in a FIT at {:#x}, which is not a multiple of 8", walk.file_address);
        walk.fault(Rule::MisalignedDtb, kernel, "", problem);
    }
    let is_linux = kernel.content.format().is_some_and(Format::runs_anywhere);
    let problem = match kernel.labels.os {
        None | Some(Linux | Efi | Os::Invalid) => None,
        Some(UBoot | Tee | Openrtos | Vxworks | Elf) if !is_linux => None,
        Some(os) if is_linux => Some(format!(
            "is a Linux kernel, but has os `{}`, so it is not started as one",
            os.name()
        )),
        Some(os) => is_fit.then(|| {
            format!("has os `{}`, and `bootm` takes no such kernel from a FIT", os.name())
        }),
    };
    if let Some(problem) = problem {
        // A U-Boot that is made to be chain-loaded borrows the header of an Image.
        let is_certain = kernel.labels.os != Some(UBoot) || walk.boot.target.uboot.is_some();
        let help = walk.boot.file.relabel("os", "linux");
        walk.fault(Rule::WrongOs, kernel, "os", problem).certain(is_certain).help(help);
    }
    others::decrypt(walk, Role::Kernel, kernel);
}

/// Moves the ramdisk and the DTB to the top of RAM, unless the environment says not to.
fn hand_over<'a>(walk: &mut Walk<'a>, ramdisk: Option<&'a Part<'a>>) {
    if let (Some(ramdisk), false) =
        (ramdisk.filter(|it| !it.is_carried), walk.scenario.ramdisk_stays)
    {
        walk.take_away(Action::Move, Role::Ramdisk, ramdisk);
    }
    let Some(dtb) = walk.boot.plan.first(Role::Fdt).filter(|dtb| !dtb.is_carried) else { return };
    match walk.place_of(Role::Fdt, dtb) {
        _ if !walk.scenario.dtb_stays => walk.take_away(Action::Move, Role::Fdt, dtb),
        Some(place) if place.start % dtb::ALIGNMENT != 0 => {
            others::report_misaligned(walk, dtb, &place)
        }
        // What follows is too common to doubt on a guess about the environment.
        _ if walk.boot.target.environment.is_none() => {}
        Some(place) => {
            walk.spread(Action::Grow, Role::Fdt, dtb, place.end..place.end.saturating_add(FIXUPS))
        }
        None if is_refused_in_heap(walk) && !dtb.has_placeholder_address() => {
            let problem = "ends up in U-Boot's own memory, and with `fdt_high` all ones U-Boot neither moves it out nor boots with it there";
            let help = "unset `fdt_high`, or store the DTB as it is, on 8 bytes and with its overlays applied";
            walk.fault(Rule::OverwritesLoader, dtb, "data", problem).help(help);
        }
        None => {}
    }
}

/// For a DTB that U-Boot has taken from its place.
fn is_refused_in_heap(walk: &Walk) -> bool {
    let has_overlays = walk.parts(Role::Fdt).nth(1).is_some();
    walk.has(if has_overlays {
        Behaviour::KeepsOverlaidDtbInHeap
    } else {
        Behaviour::GuardsOwnMemory
    })
}

/// `last` is the last image that was loaded, whose `arch` U-Boot takes for the kernel's.
fn check_jump<'a>(walk: &mut Walk<'a>, kernel: &'a Part<'a>, last: &'a Part<'a>) {
    if kernel.content.format() != Some(Format::Arm64Image) || !kernel.is_linux() {
        return;
    }
    // A kernel that is itself marked so has a finding of its own, unless the board leaves no doubt.
    let switches = walk.boot.target.has("ARM64_SUPPORT_AARCH32");
    let is_news = kernel.labels.arch != Some(Arch::Arm) || switches == Some(true);
    if last.labels.arch == Some(Arch::Arm) && is_news {
        let problem = "is marked `arm` and is the last image that U-Boot loads, so it starts the arm64 kernel in 32-bit mode";
        let help = walk.boot.file.relabel("arch", "arm64");
        walk.fault(Rule::WrongArchitecture, last, "arch", problem).help(help);
    }
    if walk.boot.file.format == FileFormat::Fit && !walk.boot.plan.names_dtb {
        let problem = "gets no device tree from its configuration, so it boots only if the `bootm` command names one";
        walk.fault(Rule::MissingDtb, kernel, "", problem)
            .certain(false)
            .help("give the configuration an `fdt`");
    }
}
