//! The RAM of one boot, as a loader's steps change it.

use std::ops::Range;

use super::record::{span, Action, Fault, Held, Holding, Step, SOMEWHERE};
use super::Scenario;
use crate::boot::address::{overlap, physical};
use crate::boot::{Behaviour, BootFile, BootPlan, FileFormat, Loader, Method, Part, Role, Target};
use crate::content::{Arch, Board};
use crate::diagnostic::{listed, Advice, Rule};

/// Further parts in one role are not walked, so that a hostile image cannot take quadratic time.
const MOST_PARTS: usize = 64;

/// What is booted, and on what.
#[derive(Clone, Copy)]
pub struct Boot<'a> {
    pub file: &'a BootFile<'a>,
    pub plan: &'a BootPlan<'a>,
    pub target: &'a Target,
    /// What the plan's DTB says, with its overlays applied.
    pub board: Option<&'a Board>,
    /// A part with another address than its own, to try that one out.
    pub trial: Option<(&'a Part<'a>, u64)>,
}

impl<'a> Boot<'a> {
    pub fn new(file: &'a BootFile<'a>, plan: &'a BootPlan<'a>, target: &'a Target) -> Self {
        let board = plan.first(Role::Fdt).and_then(|dtb| dtb.content.board());
        Self { file, plan, target, board, trial: None }
    }

    /// The board's RAM, by the user's word or else by the DTB's.
    pub fn ram(&self) -> &'a [Range<u64>] {
        match self.board {
            Some(board) if self.target.ram.is_empty() => &board.memory,
            _ => &self.target.ram,
        }
    }
}

pub struct Walk<'a> {
    pub boot: Boot<'a>,
    pub scenario: Scenario,
    pub steps: Vec<Step<'a>>,
    pub holdings: Vec<Holding<'a>>,
    pub faults: Vec<Fault<'a>>,
    /// Where the file lies.
    pub file_address: u64,
    /// The loader still reads the file's header.
    pub(super) needs_header: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn new(boot: Boot<'a>, scenario: Scenario) -> Self {
        // U-Boot's own load address says nothing about where another loader has the file.
        let given = if scenario.loader == Loader::UBoot {
            boot.target.fit_address()
        } else if boot.target.places_for(scenario.loader) {
            boot.target.fit_address
        } else {
            None
        };
        let mut walk = Self {
            boot,
            scenario,
            steps: Vec::new(),
            holdings: Vec::new(),
            faults: Vec::new(),
            file_address: SOMEWHERE,
            needs_header: boot.file.format == FileFormat::Fit,
        };
        walk.file_address = given.map_or(SOMEWHERE, |address| walk.physical(address));
        walk
    }

    pub fn knows(&self, range: &Range<u64>) -> bool {
        !(SOMEWHERE..2 * SOMEWHERE).contains(&range.start)
    }

    pub(super) fn has(&self, behaviour: Behaviour) -> bool {
        self.scenario.release.has(behaviour)
    }

    pub(super) fn parts(&self, role: Role) -> impl Iterator<Item = &'a Part<'a>> {
        self.boot.plan.in_role(role).take(MOST_PARTS)
    }

    fn physical(&self, address: u64) -> u64 {
        let plan = self.boot.plan;
        // A flat kernel that carries its DTB does not say that it is for MIPS.
        let is_flat = plan.appended.as_ref().is_some_and(|it| it.method == Method::Raw);
        let arch = plan.first(Role::Kernel).and_then(|kernel| kernel.labels.arch);
        physical(arch.or(is_flat.then_some(Arch::Mips)), address)
    }

    /// The physical address that a part asks for.
    pub(super) fn address_of(&self, part: &Part) -> Option<u64> {
        match self.boot.trial {
            Some((tried, address)) if tried.name == part.name => Some(address),
            _ => part.address().map(|address| self.physical(address)),
        }
    }

    pub fn file(&self) -> Range<u64> {
        self.file_address..self.file_address.saturating_add(self.boot.file.size.unwrap_or(0))
    }

    pub fn header(&self) -> Range<u64> {
        self.file_address..self.file_address.saturating_add(self.boot.file.header_size)
    }

    /// Notes that a part's bytes in the file are still to be read.
    pub(super) fn expect(&mut self, role: Role, part: &'a Part<'a>) {
        if let Some(offset) = part.offset {
            let start = self.file_address.saturating_add(offset);
            let range = start..start.saturating_add(part.stored.len());
            self.holdings.push(Holding { held: Held::Stored, role, part, range, is_needed: true });
        }
    }

    /// Where a part's bytes are now; `None` if the loader has them in memory of its own choice.
    pub fn place_of(&self, role: Role, part: &Part) -> Option<Range<u64>> {
        let is_it = |it: &&Holding| {
            it.is_needed && it.held != Held::Bss && it.role == role && it.part.name == part.name
        };
        self.holdings.iter().rfind(is_it).map(|holding| holding.range.clone())
    }

    pub(super) fn fault(
        &mut self,
        rule: Rule,
        part: &'a Part<'a>,
        label: &'static str,
        problem: impl Into<String>,
    ) -> &mut Fault<'a> {
        let index = self.faults.len();
        self.faults.push(Fault {
            rule,
            part,
            label,
            other: None,
            problem: problem.into(),
            help: None,
            advice: None,
            is_certain: true,
        });
        &mut self.faults[index]
    }

    pub(super) fn step(
        &mut self,
        action: Action,
        role: Role,
        part: &'a Part<'a>,
        place: Option<Range<u64>>,
    ) {
        self.steps.push(Step { action, role, part, place });
    }

    /// Nothing will read a part's bytes where they are now.
    pub(super) fn release(&mut self, role: Role, part: &Part) {
        for holding in
            self.holdings.iter_mut().filter(|it| it.role == role && it.part.name == part.name)
        {
            holding.is_needed = false;
        }
    }

    /// The loader takes a part to a place of its own choice, where nothing else is.
    pub(super) fn take_away(&mut self, action: Action, role: Role, part: &'a Part<'a>) {
        self.release(role, part);
        self.step(action, role, part, None);
    }

    /// Copies, moves or unpacks a part to `start`, from where it is.
    pub(super) fn put(
        &mut self,
        action: Action,
        role: Role,
        part: &'a Part<'a>,
        start: u64,
        length: u64,
    ) {
        let range = start..start.saturating_add(length);
        let source = self.place_of(role, part);
        self.release(role, part);
        self.write(action, role, part, range.clone());
        if let Some(source) =
            source.filter(|source| action == Action::Unpack && overlap(source, &range))
        {
            // From far enough below, the output never catches up with the input.
            let catches_up = range.start >= source.start || range.end >= source.end;
            let problem = format!(
                "is unpacked to {}, over its own packed bytes at {}",
                span(&range),
                span(&source)
            );
            if !(self.needs_header && overlap(&range, &self.header())) {
                self.fault(Rule::OverwritesFit, part, "load", problem)
                    .certain(catches_up)
                    .advise(Advice::StateImageAddress);
            }
        }
        self.holdings.push(Holding { held: Held::Loaded, role, part, range, is_needed: true });
    }

    /// A part takes more memory than its bytes.
    pub(super) fn spread(
        &mut self,
        action: Action,
        role: Role,
        part: &'a Part<'a>,
        range: Range<u64>,
    ) {
        if !range.is_empty() {
            self.write(action, role, part, range.clone());
            self.holdings.push(Holding { held: Held::Bss, role, part, range, is_needed: true });
        }
    }

    fn write(&mut self, action: Action, role: Role, part: &'a Part<'a>, range: Range<u64>) {
        let step = Step { action, role, part, place: Some(range.clone()) };
        let first = self.faults.len();
        self.check_overwrites(&step, &range);
        // How far these reach is only an estimate.
        if matches!(action, Action::Grow | Action::UnpackSelf) {
            self.faults[first..].iter_mut().for_each(|fault| fault.is_certain = false);
        } else if self.knows(&range) && !range.is_empty() {
            self.check_ram(&step, &range);
            self.check_reserved(&step, &range);
        }
        self.steps.push(step);
    }

    fn check_overwrites(&mut self, step: &Step<'a>, range: &Range<u64>) {
        let does = || format!("{} {}", step.action.phrase(), span(range));
        if self.needs_header && overlap(range, &self.header()) {
            let problem = format!("{}, over the FIT itself at {}", does(), span(&self.header()));
            self.fault(Rule::OverwritesFit, step.part, "load", problem)
                .advise(Advice::StateImageAddress);
            return;
        }
        let is_hit = |it: &&Holding| {
            it.is_needed && it.part.name != step.part.name && overlap(&it.range, range)
        };
        let hit: Vec<Holding> = self.holdings.iter().filter(is_hit).cloned().collect();
        for victim in hit {
            let (name, there) = (victim.part.mention(), span(&victim.range));
            if victim.held == Held::Stored {
                let problem =
                    format!("{}, over {name}, which still lies in the file at {there}", does());
                let fault = self.fault(Rule::OverwritesFit, step.part, "load", problem);
                fault.other = Some((victim.role, victim.part));
                continue;
            }
            // The kernel is the harder one to move, so the other is at fault.
            let (blamed, other, problem) = if step.role == Role::Kernel {
                let problem = format!("lies at {there} when {} {}", step.part.mention(), does());
                (victim.part, (step.role, step.part), problem)
            } else {
                (
                    step.part,
                    (victim.role, victim.part),
                    format!("{}, over {name} at {there}", does()),
                )
            };
            self.fault(Rule::LoadOverlap, blamed, "load", problem).other = Some(other);
        }
    }

    fn check_ram(&mut self, step: &Step<'a>, range: &Range<u64>) {
        let (ram, is_stated) = (self.boot.ram(), !self.boot.target.ram.is_empty());
        let holds = |bank: &Range<u64>| bank.start <= range.start && range.end <= bank.end;
        let is_set_aside = step.role == Role::Loadable
            && self
                .boot
                .board
                .is_some_and(|board| board.reserved.iter().any(|(_, range)| holds(range)));
        // SPL loads much into SRAM, of which a DTB's memory says nothing.
        let is_spl = self.scenario.loader == Loader::Spl;
        if ram.is_empty() || ram.iter().any(holds) || !is_stated && (is_set_aside || is_spl) {
            return;
        }
        let whose = match self.boot.plan.first(Role::Fdt) {
            Some(dtb) if !is_stated => format!("the memory of {}", dtb.mention()),
            _ => "the board's RAM".into(),
        };
        let problem = format!(
            "{} {}, outside {whose}: {}",
            step.action.phrase(),
            span(range),
            listed(ram.iter().map(span), 4)
        );
        self.fault(Rule::OutsideMemory, step.part, "load", problem)
            .certain(is_stated && !is_set_aside);
    }

    fn check_reserved(&mut self, step: &Step<'a>, range: &Range<u64>) {
        let does = || format!("{} {}", step.action.phrase(), span(range));
        if !self.boot.target.places_for(self.scenario.loader) {
            return;
        } else if let Some(reserved) =
            self.boot.target.reserved.iter().find(|it| overlap(it, range))
        {
            self.fault(
                Rule::InReservedMemory,
                step.part,
                "load",
                format!("{}, in the reserved memory {}", does(), span(reserved)),
            );
            return;
        }
        // A DTB often reserves memory for the very firmware that is loaded there.
        let (Role::Kernel | Role::Fdt | Role::Ramdisk, Some(board), Some(dtb)) =
            (step.role, self.boot.board, self.boot.plan.first(Role::Fdt))
        else {
            return;
        };
        if let (Some((name, reserved)), true) =
            (board.reserved.iter().find(|it| overlap(&it.1, range)), self.boot.plan.has_kernel)
        {
            let problem = format!(
                "{}, in the reserved memory `{name}` of {}: {}",
                does(),
                dtb.mention(),
                span(reserved)
            );
            self.fault(Rule::InReservedMemory, step.part, "load", problem).certain(false);
        }
    }
}
