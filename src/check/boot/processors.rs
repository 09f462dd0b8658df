//! Parts that are for another processor than their kernel, whatever their labels say.

use super::Subject;
use crate::boot::{BootPlan, Role};
use crate::check::findings::Findings;
use crate::content::{Arch, Processor};
use crate::diagnostic::Rule;

/// What a plan's kernel is for. `None` also where its label and its header disagree.
pub fn of_kernel(plan: &BootPlan) -> Option<Processor> {
    let kernel = plan.first(Role::Kernel)?;
    let shown = kernel.content.kernel().and_then(|header| header.processor());
    match (shown, kernel.labels.arch) {
        (Some(shown), Some(label)) if shown.arch.family() != label.family() => None,
        (None, Some(Arch::Invalid | Arch::Sandbox)) => None,
        (None, Some(label)) if kernel.is_linux() => Some(Processor::new(label)),
        _ => shown,
    }
}

/// A warning, since Linux does not go by these names, and some DTBs have them wrong.
pub fn dtb_for_other_processor(subject: &Subject, found: &mut Findings) {
    for plan in &subject.file.plans {
        let (Some(kernel), Some(dtb)) = (of_kernel(plan), plan.first(Role::Fdt)) else { continue };
        let cores = dtb.content.board().map_or(&[][..], |board| &board.processors);
        if cores.is_empty() || cores.iter().any(|core| core.runs(kernel)) {
            continue;
        }
        found.add_shared((&dtb.name, kernel), plan.name, || {
            let problem = format!("is for {} by its /cpus, and the kernel for {kernel}", cores[0]);
            let finding = dtb.finding(Rule::WrongArchitecture, "data", problem);
            finding.help("give this board's kernel, or this kernel's DTB").certain(false)
        });
    }
}
