//! What `inspect` shows of one boot: the loader's steps, and the memory as the kernel finds it.

use std::ops::Range;

use serde::Serialize;

use crate::boot::loader::{span, walk, Action, Boot, Held, Scenario, Step, Walk};
use crate::boot::{BootFile, Loader, Role, Target};

#[derive(Serialize)]
pub struct WalkInfo {
    pub loader: String,
    pub steps: Vec<StepInfo>,
    /// Why this boot fails, or may.
    pub faults: Vec<String>,
}

#[derive(Serialize)]
pub struct StepInfo {
    pub image: String,
    pub text: String,
}

/// One stretch of a memory map. An image that U-Boot places by itself has no start.
#[derive(Serialize)]
pub struct Span {
    /// `ram`, `reserved`, `fit`, `bss`, or the property that names the image.
    pub kind: &'static str,
    pub name: String,
    pub start: Option<u64>,
    pub size: u64,
}

/// For the file's first plan, on the newest release and the usual environment unless the target says otherwise.
pub fn describe_walk(file: &BootFile, target: &Target) -> (Option<WalkInfo>, Vec<Span>) {
    let boot = Boot::new(file, &file.plans[0], target);
    let Some(scenario) = Scenario::all(file.format, boot.plan, target).pop() else {
        return (None, of_board(boot));
    };
    let walk = walk(boot, scenario);
    let loader = match (scenario.loader, target.known_release()) {
        (Loader::UBoot, None) => format!("U-Boot {} and later", scenario.release),
        (loader, Some(release)) => format!("{} {release}", loader.name()),
        (loader, None) => loader.name().into(),
    };
    let faults = walk
        .faults
        .iter()
        .map(|fault| format!("{} {}", fault.part.mention(), fault.problem))
        .collect();
    (
        Some(WalkInfo { loader, steps: walk.steps.iter().map(of_step).collect(), faults }),
        spans(&walk),
    )
}

fn of_step(step: &Step) -> StepInfo {
    let place = match (&step.place, step.action) {
        (Some(place), Action::Start) => span(place).split("..").next().unwrap_or_default().into(),
        (Some(place), _) => span(place),
        (None, _) => "memory that the loader finds".into(),
    };
    StepInfo {
        image: step.part.name.clone(),
        text: format!("{} {} {place}", step.part.mention(), step.action.phrase()),
    }
}

fn placed(kind: &'static str, name: &str, range: &Range<u64>) -> Span {
    Span { kind, name: name.into(), start: Some(range.start), size: range.end - range.start }
}

fn of_board(boot: Boot) -> Vec<Span> {
    let source = match boot.plan.first(Role::Fdt) {
        Some(dtb) if boot.target.ram.is_empty() => &dtb.name,
        _ => "the board's options",
    };
    let mut spans: Vec<Span> = boot.ram().iter().map(|bank| placed("ram", source, bank)).collect();
    spans.extend(
        boot.board
            .iter()
            .flat_map(|board| &board.reserved)
            .map(|(name, range)| placed("reserved", name, range)),
    );
    spans.extend(
        boot.target
            .reserved
            .iter()
            .map(|range| placed("reserved", "by the board's options", range)),
    );
    spans
}

fn spans(walk: &Walk) -> Vec<Span> {
    let mut spans = of_board(walk.boot);
    let file = walk.file();
    if walk.knows(&file) {
        spans.push(placed("fit", "the FIT itself", &file));
    }
    let mut floating = Vec::new();
    for (role, part) in &walk.boot.plan.parts {
        let own = || {
            walk.holdings
                .iter()
                .filter(|it| it.role == *role && it.part.name == part.name && walk.knows(&it.range))
        };
        // A DTB or a ramdisk that has moved on is still where it was loaded, too.
        let last = own().rfind(|it| it.held == Held::Loaded);
        spans.extend(last.map(|it| placed(role.property(), &part.name, &it.range)));
        if let (Role::Kernel, Some(bss)) = (role, own().rfind(|it| it.held == Held::Bss)) {
            spans.push(placed("bss", &part.name, &bss.range));
        }
        let is_walked = walk
            .steps
            .iter()
            .any(|step| step.part.name == part.name && step.action != Action::Apply);
        if is_walked && !walk.place_of(*role, part).is_some_and(|place| walk.knows(&place)) {
            floating.push(Span {
                kind: role.property(),
                name: part.name.clone(),
                start: None,
                size: part.loaded_size(),
            });
        }
    }
    spans.sort_by_key(|span| (span.start, span.kind != "ram"));
    spans.extend(floating);
    spans
}
