//! The trees that a FIT's configurations give to Linux, with their overlays applied.

use crate::boot::Target;
use crate::check::boot::{self, Recompile, Subject};
use crate::content::{Examiner, Unpack};
use crate::diagnostic::{Report, Result};
use crate::fit::{plan, Fit};
use crate::tree::Tree;

fn lowered<T>(
    fit: &Fit,
    target: &Target,
    recompile: Option<Recompile>,
    work: impl FnOnce(&Subject) -> Result<T>,
) -> Result<T> {
    let examiner = Examiner::new(&fit.tree.file(), Unpack::Heads);
    let file = plan::lower(fit, None, target, &examiner)?;
    work(&Subject { file: &file, target, bindings: None, recompile })
}

/// Calls `judge` on each distinct tree.
pub fn each(
    fit: &Fit,
    target: &Target,
    recompile: Option<Recompile>,
    report: &mut Report,
    judge: impl Fn(&Tree, &mut Report) + Sync,
) -> Result<()> {
    lowered(fit, target, recompile, |subject| boot::judge_boards(subject, report, judge))
}

/// For a FIT that `Fit::only` has cut down to one configuration.
pub fn only(fit: &Fit, recompile: Option<Recompile>) -> Result<Option<Tree>> {
    lowered(fit, &Target::default(), recompile, boot::first_board)
}
