//! Whether a file will boot, whatever its container and whichever command asks.
//!
//! Each rule reads the `BootFile` and the `Target`, and nothing else. It says for each finding
//! whether the fault is certain or depends on what mkfit was not told. It stays quiet where an
//! earlier rule explains the problem; a part that could not be looked into is of `Kind::Hidden`.
//! What depends on the loader's steps and its release is not guessed here: `walks` asks the model.

mod addresses;
mod appended;
mod boards;
mod initramfs;
mod limits;
mod overlays;
mod payloads;
mod post_processing;
mod processors;
mod remedy;
mod scripts;
mod subject;
mod walks;

pub use boards::{first_board, judge_boards};
pub use overlays::overlaid_boards;
pub use post_processing::post_processes;
pub use subject::{Recompile, Subject};
pub use walks::overlaid_boot;

use super::findings::Findings;
use crate::boot::{BootFile, FileFormat, Role};
use crate::diagnostic::{Advice, Finding, Report, Result, Rule, Unchecked};

type Check = fn(&Subject, &mut Findings);

/// In the order that findings appear.
static CHECKS: &[Check] = &[
    payloads::placeholder_payload,
    payloads::wrong_compression,
    payloads::bad_compressed_data,
    post_processing::needs_post_processing,
    payloads::wrong_format,
    payloads::truncated_kernel,
    payloads::wrong_architecture,
    processors::dtb_for_other_processor,
    payloads::bad_dtb,
    scripts::compressed_script,
    scripts::script_with_crlf,
    scripts::script_boots_nothing,
    initramfs::unreadable_initramfs,
    initramfs::initramfs_without_init,
    initramfs::init_cannot_run,
    addresses::address_too_wide,
    addresses::placeholder_address,
    appended::appended_dtb_wins,
    appended::appended_dtb_off,
    appended::appended_dtb_misplaced,
    appended::fallback_without_memory,
    appended::fallback_without_console,
    appended::fallback_address,
    appended::zimage_unpacks_outside_ram,
    appended::mips_starts_elsewhere,
    appended::booti_moves_initramfs,
    appended::initramfs_overwritten,
    overlays::lone_overlays,
    limits::kernel_too_large,
    limits::uboot_lacks,
    limits::image_too_large,
];

pub fn run(subject: &Subject, report: &mut Report) -> Result<()> {
    let hand_on = |found: Findings, report: &mut Report| {
        found.map(|finding| in_context(finding, subject.file)).hand_to(report);
    };
    let unreadable = subject.target.uboot.iter().flat_map(|config| &config.unreadable);
    unreadable.for_each(|finding| report.add(finding.clone()));
    for check in CHECKS {
        let mut found = Findings::bound_for(report);
        check(subject, &mut found);
        hand_on(found, report);
    }
    let (found, boards) = overlays::overlay_fails(subject)?;
    hand_on(found, report);
    for found in walks::walk_all(subject, &boards, report) {
        hand_on(found, report);
    }
    walks::report_unchecked_ram(subject, &boards, report);
    report_unchecked(subject, report);
    boards::validate(subject, report)
}

/// What holds for all findings about this kind of file.
fn in_context(finding: Finding, file: &BootFile) -> Finding {
    use Rule::*;
    let is_appended = file.plans.iter().any(|plan| plan.appended.is_some());
    let former = match (file.format, finding.rule) {
        (FileFormat::Fit, _) => return finding,
        (_, MisalignedLoad | OutsideMemory) if is_appended => Some(FallbackAddress),
        (FileFormat::Legacy, PlaceholderPayload | WrongCompression | BadCompressedData)
        | (FileFormat::Legacy, WrongFormat | WrongArchitecture | EntryOutside) => {
            Some(UimageMislabelled)
        }
        _ => None,
    };
    let finding = finding.formerly(former, &file.path);
    if file.may_be_archive && finding.rule != ImageTooLarge {
        return finding.certain(false);
    }
    finding
}

fn report_unchecked(Subject { file, target, .. }: &Subject, report: &mut Report) {
    for part in file.parts() {
        let (reason, advice) = if part.is_encrypted {
            ("it is encrypted", None)
        } else if part.content.is_left_to_board {
            ("it is of no known kind, and the board may decrypt it", None)
        } else if part.content.is_partial {
            ("only its head was read", Some(Advice::UnpackAll))
        } else {
            continue;
        };
        report.leave_unchecked(Unchecked {
            subject: part.title.clone(),
            reason: reason.into(),
            advice,
        });
    }
    let is_walked = |plan| target.loader_of(file.format, plan).is_some();
    if let (Some(loader), false) = (target.loader, file.plans.iter().any(is_walked)) {
        let has_firmware = file.parts().any(|part| part.has_role(Role::Firmware));
        report.leave_unchecked(Unchecked {
            subject: "booting".into(),
            reason: format!("the file has nothing that {} starts", loader.name()),
            advice: has_firmware.then_some(Advice::NameSpl),
        });
    }
    let knows_u_boot =
        target.uboot.is_some() || target.bootm_len.is_some() || target.fit_address.is_some();
    if file.format == FileFormat::Bare && knows_u_boot {
        report.note("`bootm` takes no file without a header, so U-Boot's limits and options do not apply to this one", &[]);
    }
}
