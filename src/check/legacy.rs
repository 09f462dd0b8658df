//! Judges a file that is no FIT: its legacy header's own form, and then whether it boots.

use super::boot::{self, Subject};
use crate::appended::{self, Fallback};
use crate::boot::{BootFile, Origins, Target};
use crate::content::{Examiner, Unpack};
use crate::diagnostic::{Finding, Report, Result, Rule};
use crate::uimage;

/// For a file whose CRCs are right.
pub fn run(
    fallback: &Fallback,
    target: &Target,
    unpack: Unpack,
    report: &mut Report,
) -> Result<()> {
    let (origins, examiner) =
        (Origins::in_file(&fallback.path), Examiner::new(&fallback.path, unpack));
    let file = appended::plan::lower(fallback, [None; 2], &origins, &examiner)?;
    run_lowered(fallback, &file, target, report)
}

/// For a caller that knows more of the file than its bytes say.
pub fn run_lowered(
    fallback: &Fallback,
    file: &BootFile,
    target: &Target,
    report: &mut Report,
) -> Result<()> {
    if let Some(image) = &fallback.uimage {
        unknown_numbers(image, report);
    }
    boot::run(&Subject { file, target, bindings: None, recompile: None }, report)
}

fn unknown_numbers(image: &uimage::Image, report: &mut Report) {
    let header = &image.header;
    for (field, number, is_known) in [
        ("system", header.os, header.os().is_some()),
        ("architecture", header.arch, header.arch().is_some()),
        ("type", header.kind, header.kind().is_some()),
        ("compression", header.compression, header.compression().is_some()),
    ] {
        if !is_known {
            let message =
                format!("the header's {field} is {number}, which only a vendor's U-Boot can know");
            let finding = Finding::new(Rule::UimageMislabelled, message).in_file(&image.path);
            report.add(finding.about(field).certain(false));
        }
    }
}
