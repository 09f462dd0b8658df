//! Overlays that do not apply, or that the loader cannot use.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::boards::{apply, load, stacks, Applied, Stack};
use super::walks::Boards;
use super::Subject;
use crate::boot::{Behaviour, Part, Role};
use crate::check::findings::Findings;
use crate::content::Board;
use crate::diagnostic::{Advice, Finding, Result, Rule};
use crate::payload::threads;
use crate::tree::overlay::Overlaid;
use crate::tree::Node;

/// With more boards than this, an overlay that stands alone is not tried on each.
const MOST_BASES: usize = 64;
/// Each overlay that does not plainly fit takes time in the size of its base.
const MOST_MISFITS: usize = 32;
const IN_HEAP: Behaviour = Behaviour::AppliesOverlaysInHeap;

/// Those `candidates` whose overlays plainly fit a base and leave its memory alone. Applying each to
/// a copy of the base would take quadratic time.
fn plainly_fitting(
    subject: &Subject,
    base: &[&Part],
    candidates: &[(usize, &[&Part])],
) -> Result<Vec<usize>> {
    let Applied::Whole(mut tree) = apply(subject, base)? else { return Ok(Vec::new()) };
    let mut overlaid = Overlaid::new(&mut tree);
    let is_memory =
        |node: &Node| node.name.contains("memory") || node.string("device_type") == Some("memory");
    let (mut fitting, mut misfits) = (Vec::new(), 0);
    for &(index, overlays) in candidates {
        if misfits >= MOST_MISFITS {
            break;
        }
        let mut is_plain = true;
        for overlay in overlays {
            let Some(overlay) = load(subject, overlay)? else { continue };
            let targets = overlaid.targets_of(&overlay);
            misfits += usize::from(targets.is_none());
            let own = overlay.walk().map(|node| &overlay[node]);
            is_plain &=
                targets.is_some_and(|targets| !targets.into_iter().chain(own).any(is_memory));
        }
        fitting.extend(is_plain.then_some(index));
    }
    Ok(fitting)
}

/// The places of the stacks that need no closer look.
fn plain_stacks(subject: &Subject, stacks: &[Stack], bases: &[&Stack]) -> Result<HashSet<usize>> {
    let (mut lone, mut by_base) = (Vec::new(), HashMap::new());
    for (index, stack) in stacks.iter().enumerate() {
        let (base, overlays) = stack.dtbs.split_at(1);
        if stack.is_lone() {
            lone.push((index, &stack.dtbs[..]));
        } else if !overlays.is_empty() {
            by_base.entry(&base[0].name).or_insert((base, Vec::new())).1.push((index, overlays));
        }
    }
    let shared: Vec<_> = by_base.into_values().filter(|(_, users)| users.len() > 1).collect();
    let fitting =
        threads::spread(&shared).map(|(base, users)| plainly_fitting(subject, base, users));
    let mut plain: HashSet<usize> =
        fitting.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    for base in bases.iter().take(MOST_BASES) {
        lone.retain(|(index, _)| !plain.contains(index));
        if !lone.is_empty() {
            plain.extend(plainly_fitting(subject, &base.dtbs, &lone)?);
        }
    }
    Ok(plain)
}

/// The boards whose memory their overlays may change.
pub fn overlaid_boards<'a>(subject: &Subject<'a>) -> Result<Boards<'a>> {
    Ok(overlay_fails(subject)?.1)
}

/// Also gives the boards that result, since an overlay may add memory or reserve some.
pub fn overlay_fails<'a>(subject: &Subject<'a>) -> Result<(Findings, Boards<'a>)> {
    let stacks = stacks(subject);
    let bases: Vec<&Stack> = stacks.iter().filter(|stack| !stack.dtbs[0].is_overlay()).collect();
    let plain = plain_stacks(subject, &stacks, &bases)?;
    let doubtful =
        (0..stacks.len()).filter(|index| stacks[*index].is_lone() && !plain.contains(index));
    let tried: HashSet<usize> = doubtful.take(MOST_MISFITS).collect();
    let judge = |(index, stack): (usize, &Stack)| -> Result<_> {
        if stack.is_lone() && !tried.contains(&index) {
            return Ok((None, None));
        } else if stack.is_lone() {
            return Ok((fits_no_base(subject, stack, &bases)?, None));
        } else if let Some(finding) = wrong_order(stack) {
            return Ok((Some(finding), None));
        } else if stack.dtbs.len() == 1 || plain.contains(&index) {
            return Ok((None, None));
        }
        Ok(match apply(subject, &stack.dtbs)? {
            Applied::Whole(tree) => (None, Some(Arc::new(Board::of(&tree)))),
            Applied::Fails(part, cause) => {
                let message =
                    format!("overlay `{}` does not apply to `{}`", part.name, stack.dtbs[0].name);
                (Some(stack.caused_by(message, &cause)), None)
            }
            Applied::Unreadable => (None, None),
        })
    };
    let judged: Vec<_> = threads::spread(&stacks).enumerate().map(judge).collect::<Result<_>>()?;
    let (mut found, mut boards) = (Findings::default(), Boards::new());
    for (stack, (finding, board)) in stacks.iter().zip(judged) {
        let names = stack.plans.iter().filter_map(|plan| plan.name);
        if let Some(finding) = finding {
            found.add(names.fold(finding, Finding::seen_in));
        } else if let Some(board) = board {
            boards.extend(names.map(|name| (name, board.clone())));
        }
    }
    Ok((found, boards))
}

impl Stack<'_> {
    /// It has only overlays, which a boot command may add to any board.
    fn is_lone(&self) -> bool {
        self.dtbs[0].is_overlay() && !self.plans[0].has_kernel
    }

    fn finding(&self, message: String) -> Finding {
        self.plans[0].origin.finding(Rule::OverlayFails, "fdt", message)
    }

    fn caused_by(&self, message: String, cause: &Finding) -> Finding {
        cause.help.iter().fold(self.finding(format!("{message}: {}", cause.message)), Finding::help)
    }
}

fn wrong_order(stack: &Stack) -> Option<Finding> {
    let (base, plan) = (stack.dtbs[0], stack.plans[0]);
    let is_whole_board = |part: &&&Part| {
        part.content.board().is_some_and(|board| !board.is_overlay && !board.compatible.is_empty())
    };
    if base.is_overlay() {
        let message = format!(
            "{} is an overlay, but {} gives it to the kernel as the base device tree",
            base.mention(),
            plan.title()
        );
        return Some(stack.finding(message).help("the board's DTB comes first, then its overlays"));
    } else if let (Some(second), true) =
        (stack.dtbs[1..].iter().find(is_whole_board), plan.has_kernel)
    {
        let message = format!("`{}` follows `{}` as an overlay, but is a whole device tree, of which U-Boot applies nothing", second.name, base.name);
        return Some(stack.finding(message).help("give each board a configuration of its own"));
    }
    None
}

/// For overlays that a boot command may add to any board.
fn fits_no_base(subject: &Subject, stack: &Stack, bases: &[&Stack]) -> Result<Option<Finding>> {
    if bases.len() > MOST_BASES {
        return Ok(None);
    }
    let mut first = None;
    for base in bases {
        let Applied::Fails(part, cause) = apply(subject, &[&base.dtbs[..], &stack.dtbs].concat())?
        else {
            return Ok(None);
        };
        first.get_or_insert_with(|| {
            let message = format!(
                "overlay `{}` applies to no base in this image; on `{}`",
                part.name, base.dtbs[0].name
            );
            stack.caused_by(message, &cause).certain(false)
        });
    }
    Ok(first)
}

/// An overlay in a configuration of its own is for `bootm ADDRESS#board#overlay`.
fn lone_overlay_without_load(subject: &Subject) -> Option<Finding> {
    let with_dtb =
        || subject.file.plans.iter().filter_map(|plan| Some((plan, plan.first(Role::Fdt)?)));
    let (lone, _) = with_dtb().find(|(plan, dtb)| !plan.has_kernel && dtb.is_overlay())?;
    let (board, base) = with_dtb().find(|(plan, base)| {
        let has_no_overlays = plan.in_role(Role::Fdt).count() == 1 && !base.is_overlay();
        plan.has_kernel && has_no_overlays && base.packing().is_none() && base.labels.load.is_none()
    })?;
    let problem = format!(
        "has no `load` address, so `bootm ADDRESS#{}#{}` stops on U-Boot before {}",
        board.name?,
        lone.name?,
        IN_HEAP.since()
    );
    let finding = base.finding(Rule::OverlayWithoutLoad, "load", problem).certain(false);
    Some(
        finding
            .help("give each base an address with 1 MiB free behind it")
            .advise(Advice::GiveDtbLoad),
    )
}

/// An overlay that a boot command may add is not unpacked either.
fn lone_compressed_overlays(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts().filter(|part| {
        part.is_overlay() && part.packing().is_some() && !part.bootm_loads_as(Role::Fdt)
    }) {
        let problem = format!(
            "is a compressed overlay, which U-Boot from {} on does not unpack",
            IN_HEAP.since()
        );
        let finding = part
            .finding(Rule::CompressedOverlay, "compression", problem)
            .help("store it uncompressed");
        found.add(finding.certain(subject.target.surely_has(IN_HEAP)));
    }
}

/// Overlays in configurations of their own, which no plan's walk meets.
pub fn lone_overlays(subject: &Subject, found: &mut Findings) {
    if !subject.target.uses_bootm() {
        return;
    }
    if subject.target.may_have(IN_HEAP) {
        lone_compressed_overlays(subject, found);
    }
    if let (Some(finding), false) =
        (lone_overlay_without_load(subject), subject.target.surely_has(IN_HEAP))
    {
        found.add(finding);
    }
}
