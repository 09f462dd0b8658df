//! Whether Linux can unpack an initramfs, and will find a program to run in it.

use super::{processors, Subject};
use crate::boot::{BootPlan, Part, Role};
use crate::check::findings::Findings;
use crate::content::initramfs::{Fault, Init, Initramfs, Obstacle, Step};
use crate::content::Processor;
use crate::diagnostic::{Finding, Rule};

const REMAKE: &str = "make it with `cpio -o -H newc`, or give its folder to `mkfit pack`";

/// Another system's ramdisk may be anything.
fn initramfs<'a>(part: &'a Part) -> Option<&'a Initramfs> {
    if part.labels.os.is_some() && !part.is_linux() {
        return None;
    }
    part.content.initramfs.as_ref()
}

pub fn unreadable_initramfs(subject: &Subject, found: &mut Findings) {
    for part in subject.file.parts() {
        if let Some((offset, fault)) = initramfs(part).and_then(|it| it.fault.as_ref()) {
            found.add(describe(part, part.content.certificate.unwrap_or(0) + offset, fault));
        }
    }
}

fn describe(part: &Part, offset: u64, fault: &Fault) -> Finding {
    // Of several archives that were joined, name the one that is at fault.
    let place = match part.stored.slice(offset, 1).files().next() {
        _ if offset == 0 => String::new(),
        Some(file) if part.stored.files().next() != Some(file) => {
            format!(", in {},", file.display())
        }
        _ => format!(", from byte {offset} on,"),
    };
    let finding = |rule, problem: &str| {
        let message = format!("{}{place} {problem}", part.title);
        part.origin.finding(rule, "data", message)
    };
    let unreadable = |problem: &str| finding(Rule::UnreadableInitramfs, problem);
    match fault {
        Fault::Damaged(container, flaw) => {
            unreadable(&format!("holds {} data that {flaw}", container.name()))
        }
        Fault::Cut(name) => {
            unreadable(&format!("is cut short: its archive breaks off at `{name}`"))
        }
        Fault::CutAfter(name) if name.is_empty() => unreadable("is cut short, in its first header"),
        Fault::CutAfter(name) => {
            unreadable(&format!("is cut short: its archive breaks off after `{name}`"))
        }
        Fault::Unaligned => {
            unreadable("holds a plain archive off a multiple of 4, which Linux does not unpack")
                .help("pad what comes before it with zeros, or let `mkfit pack` join them")
        }
        Fault::OldCpio => unreadable("is a cpio archive, but not in the newc format").help(REMAKE),
        Fault::Tar => unreadable("is a tar file, not a cpio archive").help(REMAKE),
        Fault::Lz4Frame => unreadable("is an lz4 frame, and Linux reads only lz4's legacy format")
            .help("compress it with `lz4 -l`"),
        Fault::LfsPointer => {
            finding(Rule::PlaceholderPayload, "is a Git LFS pointer").help("run `git lfs pull`")
        }
        Fault::Stray => {
            unreadable("holds bytes that are no archive, at which Linux stops unpacking")
                .certain(false)
        }
    }
}

/// A plan's ramdisk and its `/init`, unless the command line names another program.
fn init<'a>(plan: &'a BootPlan) -> Option<(&'a Part<'a>, &'a Init)> {
    let part = plan.first(Role::Ramdisk)?;
    let board = plan.first(Role::Fdt).and_then(|dtb| dtb.content.board());
    let command_lines = [plan.command_line, board.map(|board| board.command_line.as_str())];
    if command_lines.into_iter().flatten().any(|line| line.contains("rdinit=")) {
        return None;
    }
    Some((part, &initramfs(part)?.init))
}

pub fn initramfs_without_init(subject: &Subject, found: &mut Findings) {
    for plan in &subject.file.plans {
        let Some((part, init)) = init(plan) else { continue };
        let (problem, help) = match init {
            Init::Missing => ("has no /init", "add one, or put rdinit=PROGRAM on the command line"),
            Init::NotExecutable => {
                ("has an /init that is not an executable file", "run `chmod +x` on it")
            }
            _ => continue,
        };
        found.add_shared(&part.name, plan.name, || {
            part.finding(Rule::InitramfsWithoutInit, "data", problem).help(help)
        });
    }
}

pub fn init_cannot_run(subject: &Subject, found: &mut Findings) {
    for plan in &subject.file.plans {
        let Some((part, Init::Present(chain))) = init(plan) else { continue };
        let kernel = processors::of_kernel(plan);
        let mut causes = chain.iter().map(|step| why_not(step, kernel)).enumerate();
        let Some((index, Some((cause, help)))) = causes.find(|(_, cause)| cause.is_some()) else {
            continue;
        };
        found.add_shared((&part.name, &cause), plan.name, || {
            let culprit = last_of(&chain[..=index]);
            let problem = format!("has an /init that cannot run: {culprit} {cause}");
            part.finding(Rule::InitCannotRun, "data", problem).help(help)
        });
    }
}

/// What a message calls the last of these programs.
fn last_of(chain: &[Step]) -> String {
    match chain {
        [_, interpreter] => format!("its interpreter {}", interpreter.path),
        [.., user, last] => format!("{}, which {} needs,", last.path, user.path),
        _ => "/init".into(),
    }
}

/// The cause, and its remedy.
fn why_not(step: &Step, kernel: Option<Processor>) -> Option<(String, &'static str)> {
    const ADD: &str = "add that file to the initramfs";
    if let Some((own, kernel)) = step.processor.zip(kernel).filter(|&(own, it)| !it.runs(own)) {
        let cause = format!("is for {own}, and the kernel for {kernel}");
        return Some((cause, "give the initramfs that was built for this kernel's processor"));
    }
    Some(match step.obstacle.as_ref()? {
        Obstacle::Missing => ("is missing".into(), ADD),
        Obstacle::Dangling(end) => (format!("leads to {end}, which is missing"), ADD),
        Obstacle::LinkLoop => ("has links that go in a circle".into(), "make them end at a file"),
        Obstacle::NotExecutable => ("is not an executable file".into(), "run `chmod +x` on it"),
        Obstacle::CarriageReturn => {
            ("has a #! line that ends in a carriage return".into(), "save it with LF line ends")
        }
        Obstacle::TooManyInterpreters => {
            ("is one interpreter too many".into(), "name a compiled program in the #! line")
        }
    })
}
