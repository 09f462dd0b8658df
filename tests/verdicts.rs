//! One fault gets one verdict: the same rule at the same level, in every container that can hold
//! it and from every command that makes or reads that container.
//!
//! The rows are in `faults` and the columns in `routes`. A fault says what it needs and a route
//! what it offers, and each pair that fits is a cell.

#[path = "verdicts/faults.rs"]
mod faults;
#[path = "verdicts/inputs.rs"]
mod inputs;
#[path = "fallback/made_up.rs"]
mod made_up;
#[path = "verdicts/regressions.rs"]
mod regressions;
#[path = "verdicts/routes.rs"]
mod routes;
mod support;

use std::collections::{BTreeMap, BTreeSet};

use faults::{Fault, FAULTS};
use inputs::{Arch, Inputs};
use rayon::prelude::*;
use routes::Route;
use support::Run;

const CLEAN: &str = "nothing";

/// A run's findings, such as `error[bad-dtb]`, and its exit code if that does not follow from them.
fn verdict(run: &Run) -> String {
    let found: BTreeSet<&str> = run
        .stderr
        .lines()
        .filter(|line| line.starts_with("error[") || line.starts_with("warning["))
        .filter_map(|line| line.split(':').next())
        // Where mkimage leaves a multi-file image's DTB follows from the lengths, not from the fault.
        .filter(|&finding| finding != "warning[misaligned-dtb]")
        .collect();
    let fails = found.iter().any(|finding| finding.starts_with("error"));
    let names = if found.is_empty() { CLEAN.into() } else { Vec::from_iter(found).join(" ") };
    match run.code {
        Some(code) if code == i32::from(fails) => names,
        Some(code) => format!("{names}, exit {code}"),
        None => format!("{names}, killed"),
    }
}

/// The verdict of each route of one container. Those that read it share one file.
fn judge(fault: &Fault, inputs: &Inputs, routes: &[&Route]) -> Vec<String> {
    let scratch = inputs.scratch(fault.rule());
    let made = routes.iter().find_map(|route| route.make).map(|make| make(&scratch, inputs));
    let judge = |route: &&Route| match &made {
        Some(made) if route.make.is_some() && made.code != Some(0) => {
            format!("no file to read, for {}", verdict(made))
        }
        _ => verdict(&inputs::run(&scratch, route.script)),
    };
    routes.iter().map(judge).collect()
}

fn by_container<'a>(routes: &'a [&'a Route]) -> impl Iterator<Item = &'a [&'a Route]> {
    routes.chunk_by(|one, next| one.container == next.container)
}

/// The cells of one row that fail, with a line for each wrong verdict.
fn check_row(fault: &Fault, arch: Arch, routes: &[Route]) -> Option<String> {
    let mut inputs = Inputs::sound(arch);
    (fault.cause)(&mut inputs);
    let cells: Vec<&Route> = routes.iter().filter(|route| route.offers(fault.needs)).collect();
    assert!(cells.len() > 1, "{} has nothing to compare", fault.name);

    let mut wrong: BTreeMap<String, Vec<&Route>> = BTreeMap::new();
    let verdicts = by_container(&cells).flat_map(|routes| judge(fault, &inputs, routes));
    for (&route, found) in cells.iter().zip(verdicts) {
        if found != fault.verdict {
            wrong.entry(found).or_default().push(route);
        }
    }
    let lines: String =
        wrong.iter().map(|(found, routes)| format!("    {found}: {}\n", listed(routes))).collect();
    let title = format!("{} ({}) must give {}", fault.name, arch.name(), fault.verdict);
    (!lines.is_empty()).then(|| format!("{title}\n{lines}"))
}

/// Such as `fit(build check) multi(verify)`.
fn listed(routes: &[&Route]) -> String {
    let group = |routes: &[&Route]| {
        let commands: Vec<&str> = routes.iter().map(|route| route.command).collect();
        format!("{}({})", routes[0].container, commands.join(" "))
    };
    by_container(routes).map(group).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_fault_gets_one_verdict_everywhere() {
    let routes = routes::all();
    let rows: Vec<(&Fault, Arch)> = FAULTS
        .iter()
        .flat_map(|fault| fault.arches.iter().map(move |&arch| (fault, arch)))
        .collect();
    let failures: Vec<String> =
        rows.par_iter().filter_map(|&(fault, arch)| check_row(fault, arch, &routes)).collect();
    let (failed, all) = (failures.len(), rows.len());
    assert!(failures.is_empty(), "{failed} of {all} rows fail:\n{}", failures.concat());
}
