//! Walks each plan in every scenario, and turns the faults into findings.
//!
//! A plan that fails in every scenario gets errors. One that fails in some gets warnings, which say in which.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::remedy::remedy;
use super::Subject;
use crate::boot::loader::{walk, Boot, Fault, Scenario};
use crate::boot::{BootPlan, Loader, Part, Release, Role};
use crate::check::findings::Findings;
use crate::content::Board;
use crate::diagnostic::{counted, Advice, Finding, Report, Rule, Unchecked};
use crate::payload::threads;

/// Trying addresses out takes time, so only the first few findings get one.
const MOST_SUGGESTIONS: usize = 16;

/// The boards of the plans whose overlays change them, by the plan's name.
pub type Boards<'a> = HashMap<&'a str, Arc<Board>>;

/// One fault, with the scenarios that have it.
struct Outcome<'a> {
    fault: Fault<'a>,
    scenarios: Vec<Scenario>,
    is_certain: bool,
}

pub fn overlaid_boot<'a>(
    subject: &Subject<'a>,
    boards: &'a Boards,
    plan: &'a BootPlan<'a>,
) -> Boot<'a> {
    let boot = Boot::new(subject.file, plan, subject.target);
    let overlaid = plan.name.and_then(|name| boards.get(name));
    Boot { board: overlaid.map(|board| &**board).or(boot.board), ..boot }
}

pub fn walk_all<'a>(subject: &Subject<'a>, boards: &'a Boards, report: &Report) -> Vec<Findings> {
    let boot = |plan| overlaid_boot(subject, boards, plan);
    let judged: Vec<_> =
        threads::spread(&subject.file.plans).map(|plan| judge(boot(plan))).collect();
    let mut by_rule: BTreeMap<Rule, Findings> = BTreeMap::new();
    for (plan, outcomes) in subject.file.plans.iter().zip(judged) {
        for outcome in outcomes {
            let (fault, when) = (&outcome.fault, condition(boot(plan), &outcome.scenarios));
            // A thousand DTBs with one wrong address are one finding.
            let who = match fault.part.address() {
                Some(address) if fault.label == "load" => {
                    Err((address, fault.part.labels.kind.map(|kind| kind as u8)))
                }
                _ => Ok(&fault.part.name),
            };
            let key =
                (who, fault.label, fault.other.map(|other| other.0), outcome.is_certain, &when);
            let found = by_rule.entry(fault.rule).or_insert_with(|| Findings::bound_for(report));
            let suggests = found.count() < MOST_SUGGESTIONS;
            found.add_shared(key, plan.name, || finding(boot(plan), &outcome, &when, suggests));
        }
    }
    by_rule.into_values().collect()
}

fn judge(boot: Boot) -> Vec<Outcome> {
    let scenarios = Scenario::all(boot.file.format, boot.plan, boot.target);
    let (mut outcomes, mut all_fail) = (Vec::<Outcome>::new(), true);
    for &scenario in &scenarios {
        let mut faults = walk(boot, scenario).faults;
        faults.iter_mut().for_each(|fault| fault.is_certain &= !rests_on_stated_size(fault));
        all_fail &= faults.iter().any(|fault| fault.is_certain);
        for fault in faults {
            match outcomes.iter_mut().find(|outcome| is_same(&outcome.fault, &fault)) {
                None => outcomes.push(Outcome {
                    is_certain: fault.is_certain,
                    fault,
                    scenarios: vec![scenario],
                }),
                Some(outcome) if outcome.scenarios.last() == Some(&scenario) => {}
                Some(outcome) => {
                    outcome.scenarios.push(scenario);
                    outcome.is_certain &= fault.is_certain;
                    outcome.fault.is_certain |= fault.is_certain;
                }
            }
        }
    }
    // Where no one fault stops every boot, several may do so between them.
    let stops_all =
        |outcome: &Outcome| outcome.is_certain && outcome.scenarios.len() == scenarios.len();
    let is_shared = all_fail && !outcomes.iter().any(stops_all);
    for outcome in &mut outcomes {
        outcome.is_certain = stops_all(outcome) || is_shared && outcome.fault.is_certain;
    }
    outcomes
}

fn rests_on_stated_size(fault: &Fault) -> bool {
    use Rule::{InReservedMemory, LoadOverlap, OutsideMemory, OverwritesFit, OverwritesLoader};
    let is_about_extent = matches!(
        fault.rule,
        LoadOverlap
            | OverwritesFit
            | OutsideMemory
            | InReservedMemory
            | OverwritesLoader
            | Rule::EntryOutside
    );
    is_about_extent
        && [fault.part]
            .into_iter()
            .chain(fault.other.map(|other| other.1))
            .any(Part::has_only_stated_size)
}

fn is_same(one: &Fault, other: &Fault) -> bool {
    let second = |fault: &Fault| fault.other.map(|(_, part)| part.name.clone());
    (one.rule, one.label, &one.part.name) == (other.rule, other.label, &other.part.name)
        && second(one) == second(other)
}

/// The end of a message, for a fault that only some boards have.
fn condition(boot: Boot, failing: &[Scenario]) -> String {
    let mut words = String::new();
    if failing[0].loader != Loader::UBoot {
        return words;
    }
    let releases = Release::describe(|release| failing.iter().any(|it| it.release == release));
    if let (Some(releases), None) = (releases, boot.target.known_release()) {
        words += &format!(" on U-Boot {releases}");
    }
    if boot.target.environment.is_none() && failing.iter().all(|it| it.dtb_stays) {
        words += " where `fdt_high` or `initrd_high` is all ones";
    }
    if words.is_empty() {
        return words;
    }
    format!("; this fails{words}")
}

fn finding(boot: Boot, outcome: &Outcome, when: &str, suggests: bool) -> Finding {
    let Fault { rule, part, label, other, problem, help, advice, .. } = &outcome.fault;
    let mut finding = part
        .finding(*rule, label, format!("{problem}{when}"))
        .certain(outcome.is_certain)
        .maybe_help(help.clone());
    if let Some((_, other)) = other {
        finding = finding.about(&other.name);
    }
    if *label == "load" && help.is_none() && suggests {
        finding = finding.maybe_help(remedy(boot, &outcome.fault));
    }
    advice.iter().fold(finding, |finding, &advice| finding.advise(advice))
}

pub fn report_unchecked_ram(subject: &Subject, boards: &Boards, report: &mut Report) {
    let knows_ram = |plan: &&BootPlan| {
        let overlaid = plan.name.and_then(|name| boards.get(name));
        !Boot::new(subject.file, plan, subject.target).ram().is_empty()
            || overlaid.is_some_and(|board| !board.memory.is_empty())
    };
    let is_placed = |plan: &&BootPlan| {
        plan.first(Role::Kernel).is_some()
            && plan.parts.iter().any(|(_, part)| part.address().is_some())
    };
    let count = subject.file.plans.iter().filter(is_placed).filter(|plan| !knows_ram(plan)).count();
    let reason = match (count, subject.file.plans.len()) {
        (0, _) => return,
        (_, 1) => "no DTB gives its size".into(),
        _ => format!("no DTB gives its size for {}", counted(count, "configuration")),
    };
    report.leave_unchecked(Unchecked {
        subject: "RAM".into(),
        reason,
        advice: Some(Advice::StateRam),
    });
}
