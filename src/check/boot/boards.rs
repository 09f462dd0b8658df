//! The tree that Linux gets from each plan, once its overlays are applied.

use std::collections::HashMap;

use super::Subject;
use crate::boot::{BootPlan, Origin, Part, Role};
use crate::diagnostic::{Finding, Report, Result};
use crate::payload::threads;
use crate::tree::overlay::Overlaid;
use crate::tree::Tree;

/// A list of sound DTBs, and the plans that have it.
pub struct Stack<'a> {
    pub dtbs: Vec<&'a Part<'a>>,
    pub plans: Vec<&'a BootPlan<'a>>,
}

/// Each distinct list once.
pub fn stacks<'a>(subject: &Subject<'a>) -> Vec<Stack<'a>> {
    let (mut stacks, mut places) = (Vec::new(), HashMap::new());
    for plan in &subject.file.plans {
        let dtbs: Vec<&Part> = plan.in_role(Role::Fdt).collect();
        if dtbs.is_empty() || dtbs.iter().any(|dtb| dtb.content.board().is_none()) {
            continue;
        }
        let names: Vec<&str> = dtbs.iter().map(|dtb| dtb.name.as_str()).collect();
        let place = *places.entry((names, plan.has_kernel)).or_insert(stacks.len());
        if place == stacks.len() {
            stacks.push(Stack { dtbs, plans: Vec::new() });
        }
        stacks[place].plans.push(plan);
    }
    stacks
}

/// The tree that Linux gets, or the overlay that fails and why.
pub enum Applied<'a> {
    Whole(Box<Tree>),
    Fails(&'a Part<'a>, Box<Finding>),
    Unreadable,
}

pub fn load(subject: &Subject, part: &Part) -> Result<Option<Tree>> {
    let recompiled = match (subject.recompile, &part.origin) {
        (Some(recompile), &Origin::Node(_, node)) => recompile(node),
        _ => None,
    };
    recompiled.map_or_else(|| part.device_tree(), |tree| Ok(Some(tree)))
}

pub fn apply<'a>(subject: &Subject, dtbs: &[&'a Part<'a>]) -> Result<Applied<'a>> {
    let Some(mut tree) = load(subject, dtbs[0])? else { return Ok(Applied::Unreadable) };
    let mut overlaid = Overlaid::new(&mut tree);
    for &part in &dtbs[1..] {
        let Some(addition) = load(subject, part)? else { return Ok(Applied::Unreadable) };
        if let Err(mut error) = overlaid.apply(&addition) {
            return Ok(Applied::Fails(part, error.findings.remove(0).into()));
        }
    }
    drop(overlaid);
    Ok(Applied::Whole(tree.into()))
}

/// Validates the tree of each plan, overlays applied, against the bindings.
pub fn validate(subject: &Subject, report: &mut Report) -> Result<()> {
    let Some(bindings) = subject.bindings else { return Ok(()) };
    judge_boards(subject, report, |tree, report| bindings.validate(tree, report))
}

/// The tree that the first plan gives to Linux; none if it has no DTB, or one that cannot be read.
pub fn first_board(subject: &Subject) -> Result<Option<Tree>> {
    let Some(stack) = stacks(subject).into_iter().next() else { return Ok(None) };
    match apply(subject, &stack.dtbs)? {
        Applied::Whole(tree) => Ok(Some(*tree)),
        Applied::Fails(_, cause) => Err((*cause).into()),
        Applied::Unreadable => Ok(None),
    }
}

/// Calls `judge` on the tree of each plan, overlays applied. `overlay_fails` reports the others.
pub fn judge_boards(
    subject: &Subject,
    report: &mut Report,
    judge: impl Fn(&Tree, &mut Report) + Sync,
) -> Result<()> {
    let mut stacks = stacks(subject);
    stacks.retain(|stack| !stack.dtbs[0].is_overlay());
    let validate = |stack: &Stack, own: &mut Report| -> Result<()> {
        if let Applied::Whole(tree) = apply(subject, &stack.dtbs)? {
            judge(&tree, own);
        }
        Ok(())
    };
    let outcomes = threads::spread_reporting("validating", &stacks, report, validate);
    for ((outcome, own), stack) in outcomes.into_iter().zip(&stacks) {
        outcome?;
        report.merge(own, stack.plans[0].name);
    }
    Ok(())
}
