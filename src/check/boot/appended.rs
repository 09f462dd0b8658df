//! A kernel that carries its DTB. No loader fixes anything up in that.

use std::ops::Range;

use super::Subject;
use crate::boot::address::WINDOW;
use crate::boot::{zimage, Appended, BootPlan, FileFormat, Method, Origin, Part, Role};
use crate::check::findings::Findings;
use crate::content::kernel::MipsOpening;
use crate::content::{Arch, Board};
use crate::diagnostic::{counted, Advice, Finding, Rule};

/// RAM begins on a multiple of this, though a DTB's memory may begin just past the SBI firmware.
const RISCV_RAM_ALIGNMENT: u64 = 16 << 20;

/// A plan whose kernel boots with the DTB that it carries.
struct Carrying<'a> {
    plan: &'a BootPlan<'a>,
    appended: &'a Appended,
    kernel: &'a Part<'a>,
    stated_ram: &'a [Range<u64>],
}

fn carrying<'a>(subject: &Subject<'a>) -> impl Iterator<Item = Carrying<'a>> {
    let stated_ram = &subject.target.ram[..];
    subject.file.plans.iter().filter_map(move |plan| {
        let appended = plan.appended.as_ref().filter(|appended| !appended.has_rival)?;
        Some(Carrying { plan, appended, kernel: plan.first(Role::Kernel)?, stated_ram })
    })
}

impl<'a> Carrying<'a> {
    /// The DTB, if it is a sound and whole one.
    fn board(&self) -> Option<(&'a Part<'a>, &'a Board)> {
        let dtb = self.plan.first(Role::Fdt)?;
        dtb.content.board().filter(|board| !board.is_overlay).map(|board| (dtb, board))
    }

    /// The banks of RAM, in order; none if they are not known.
    fn ram(&self) -> &'a [Range<u64>] {
        match self.board() {
            Some((_, board)) if self.stated_ram.is_empty() => &board.memory,
            _ => self.stated_ram,
        }
    }

    fn finding(&self, rule: Rule, about: &str, message: impl Into<String>) -> Finding {
        self.plan.origin.finding(rule, Role::Kernel.property(), message).about(about)
    }
}

pub fn appended_dtb_wins(subject: &Subject, found: &mut Findings) {
    for plan in &subject.file.plans {
        let (Some(appended), Some(kernel), Some(dtb)) =
            (&plan.appended, plan.first(Role::Kernel), plan.first(Role::Fdt))
        else {
            continue;
        };
        // A stub is there to ignore the DTB that a loader insists on passing.
        let Some(option) = appended.method.option() else { continue };
        if appended.has_rival && appended.config.as_ref().is_none_or(|config| config.has(option)) {
            found.add_shared(&kernel.name, plan.name, || {
                let problem = format!(
                    "carries an appended DTB, which Linux takes in place of {}",
                    dtb.mention()
                );
                let finding = kernel.finding(Rule::AppendedDtbWins, "data", problem);
                finding
                    .help("give the kernel alone, which `mkfit extract` takes out of that file")
                    .certain(false)
            });
        }
    }
}

pub fn appended_dtb_off(subject: &Subject, found: &mut Findings) {
    for Carrying { plan, appended, kernel, .. } in carrying(subject) {
        let Some(config) = &appended.config else { continue };
        let has_loaders_ramdisk = plan
            .in_role(Role::Ramdisk)
            .any(|ramdisk| ramdisk.offset.is_some() && !ramdisk.is_filler());
        for option in appended
            .method
            .options(has_loaders_ramdisk)
            .into_iter()
            .filter(|option| !config.has(option))
        {
            let lost = if Some(option) == appended.method.option() {
                "the DTB"
            } else {
                "the loader's initramfs"
            };
            let message =
                format!("the kernel was built without {option}, so it will not see {lost}");
            let finding =
                kernel.origin.finding(Rule::AppendedDtbOff, "data", message).about(option);
            found.add(finding.help(format!("build it with {option}=y")));
        }
    }
}

pub fn appended_dtb_misplaced(subject: &Subject, found: &mut Findings) {
    for it in carrying(subject) {
        let (offset, kernel_end) = (it.appended.dtb.start, it.appended.kernel_end);
        let finding = |message: String| it.finding(Rule::AppendedDtbMisplaced, "", message);
        found.add(match it.appended.method {
            Method::ZImage if offset > kernel_end => {
                let gap = counted((offset - kernel_end) as usize, "byte");
                finding(format!(
                    "the DTB lies {gap} past the end of the zImage, where the kernel does not look"
                ))
            }
            Method::ZImage if it.appended.has_second_dtb => finding(
                "a second DTB follows the first, and the kernel takes only the first".into(),
            )
            .certain(false),
            Method::Raw if offset % 8 != 0 => finding(format!(
                "the kernel ends at {offset:#x}, so its DTB is not aligned to 8 bytes"
            ))
            .help("a kernel built with CONFIG_MIPS_RAW_APPENDED_DTB pads itself")
            .certain(false),
            _ => continue,
        });
    }
}

/// A finding at a node of a DTB, with its line if the DTB's own tree is at hand.
fn in_dtb(dtb: &Part, rule: Rule, path: &str, message: &str) -> Finding {
    match dtb.origin {
        Origin::Node(tree, node) => tree.finding(rule, tree.find(path).unwrap_or(node), message),
        Origin::File(ref file) => Finding::new(rule, message).in_file(file).on_node(path),
    }
}

fn has_argument(board: &Board, start: &str) -> bool {
    board.command_line.split_whitespace().any(|word| word.starts_with(start))
}

pub fn fallback_without_memory(subject: &Subject, found: &mut Findings) {
    for (dtb, board) in carrying(subject).filter_map(|it| it.board()) {
        if board.memory.is_empty() && !has_argument(board, "mem=") {
            let message = "the DTB gives no memory size, and a loader without device tree support fills none in";
            found.add(
                in_dtb(dtb, Rule::FallbackWithoutMemory, "/", message).advise(Advice::GiveMemory),
            );
        }
    }
}

pub fn fallback_without_console(subject: &Subject, found: &mut Findings) {
    for (dtb, board) in carrying(subject).filter_map(|it| it.board()) {
        if !board.has_stdout_path && !has_argument(board, "console=") {
            let path = if board.has_chosen { "/chosen" } else { "/" };
            let message = "the DTB names no console, so the board may boot in silence";
            found.add(
                in_dtb(dtb, Rule::FallbackWithoutConsole, path, message)
                    .advise(Advice::GiveConsole),
            );
        }
    }
}

pub fn fallback_address(subject: &Subject, found: &mut Findings) {
    for it in carrying(subject) {
        let (Some(load), Some((_, board))) = (it.kernel.address(), it.board()) else { continue };
        let finding = |about, message: String| it.finding(Rule::FallbackAddress, about, message);
        let in_chosen = board.initramfs.as_ref().zip(it.appended.initramfs_offset);
        match in_chosen.and_then(|(range, offset)| range.start.checked_sub(offset)) {
            Some(implied) if implied != load => found.add(finding(
                "initramfs",
                format!("the file is loaded at {load:#x}, but /chosen finds its initramfs only if it is loaded at {implied:#x}"),
            )),
            _ => {}
        }
        if let Some(linked) = it.appended.linked_at.filter(|&linked| linked > load) {
            let message = format!("the file is loaded at {load:#x}, below the kernel's own address {linked:#x}, so only a relocatable kernel will run");
            found.add(finding("link", message).certain(false));
        }
        let ram = board.memory.first().map_or(load, |bank| bank.start);
        if it.appended.method == Method::ZImage && load.saturating_sub(ram) >= zimage::WINDOW {
            let message = format!("{load:#x} is not within 128 MiB of the start of RAM at {ram:#x}, so the kernel will not use the memory below it");
            found.add(finding("window", message).certain(false));
        }
        let is_reserved = board.reserved.iter().any(|(_, range)| range.contains(&ram));
        if it.kernel.labels.arch == Some(Arch::Riscv) && ram < load && !is_reserved {
            let message = format!("the DTB gives Linux the RAM from {ram:#x}, where the SBI firmware usually lives, and no loader reserves that for it");
            found.add(
                finding("firmware", message)
                    .help("reserve it in /reserved-memory, or begin the memory past it")
                    .advise(Advice::GiveMemory)
                    .certain(false),
            );
        }
    }
}

pub fn zimage_unpacks_outside_ram(subject: &Subject, found: &mut Findings) {
    for it in carrying(subject).filter(|it| it.appended.method == Method::ZImage) {
        let has = |option| it.appended.config.as_ref().map(|config| config.has(option));
        let Some(load) = it.kernel.address() else { continue };
        // Another rule explains a file that is itself outside RAM.
        let Some(bank) = it.ram().iter().find(|bank| bank.contains(&load)) else { continue };
        let Some(problem) = unpacks_outside(it.kernel, load, bank) else { continue };
        // Without this option, the address is built in.
        let goes_by_load = has("CONFIG_AUTO_ZRELADDR");
        if goes_by_load == Some(false) {
            continue;
        }
        let Range { start, end } = bank;
        let message = format!("loaded at {load:#x}, the zImage unpacks itself {problem}, outside the RAM at {start:#x}..{end:#x}");
        // With the loader's ATAGs, there may be more RAM than the DTB says.
        let is_certain = !it.stated_ram.is_empty()
            || goes_by_load.is_some() && has("CONFIG_ARM_ATAG_DTB_COMPAT") == Some(false);
        let finding = it.finding(Rule::FallbackAddress, "unpack", message).certain(is_certain);
        found.add(finding.maybe_help(better_load(bank, load)));
    }
}

/// Where a zImage unpacks to, if the bank does not hold that.
fn unpacks_outside(kernel: &Part, load: u64, bank: &Range<u64>) -> Option<String> {
    let base = zimage::assumed_ram(load);
    match kernel.content.zimage {
        Some(footprint) if footprint.states_text_offset => {
            let (start, end) =
                (base.saturating_add(footprint.text_offset), base.saturating_add(footprint.end()));
            (start < bank.start || end > bank.end).then(|| format!("to {start:#x}..{end:#x}"))
        }
        _ => (base + zimage::MAX_TEXT_OFFSET < bank.start).then(|| format!("just past {base:#x}")),
    }
}

/// Advice to load a zImage after the bank's first boundary, if that is not where it is.
fn better_load(bank: &Range<u64>, load: u64) -> Option<String> {
    let base = bank.start.checked_next_multiple_of(zimage::WINDOW)?;
    (bank.contains(&base) && base != zimage::assumed_ram(load))
        .then(|| format!("it rounds its address down to 128 MiB, so load it just past {base:#x}"))
}

pub fn mips_starts_elsewhere(subject: &Subject, found: &mut Findings) {
    for plan in &subject.file.plans {
        let Some(kernel) = plan.first(Role::Kernel) else { continue };
        if starts_at_first_byte(kernel) && lacks_mips_entry(plan, kernel) {
            found.add_shared(&kernel.name, plan.name, || {
                let problem = "is started at its first byte, but lacks the jump that a MIPS kernel needs for that";
                let help = "build it with CONFIG_BOOT_RAW=y, or start it at `kernel_entry`, the entry of its vmlinux";
                kernel.finding(Rule::EntryOutside, "entry", problem).help(help).certain(false)
            });
        }
    }
}

/// MIPS names one byte by several addresses.
fn starts_at_first_byte(kernel: &Part) -> bool {
    let load = kernel.address().unwrap_or(0);
    kernel.labels.entry.is_none_or(|entry| (entry ^ load) & WINDOW == 0)
}

fn lacks_mips_entry(plan: &BootPlan, kernel: &Part) -> bool {
    let is_raw = plan.appended.as_ref().is_some_and(|appended| appended.method == Method::Raw);
    let board = plan.first(Role::Fdt).and_then(|dtb| dtb.content.board());
    let core = board.and_then(|board| board.processors.first()).map(|core| core.arch);
    let is_mips = kernel.labels.arch.or(core).map(Arch::family) == Some(Arch::Mips);
    let is_linux = kernel.is_linux() || is_raw && kernel.labels.os.is_none();
    match kernel.content.mips_opening {
        Some(MipsOpening::FillAlone) => {
            is_linux && (is_mips || kernel.labels.arch.is_none() && is_raw)
        }
        // With no DTB after it, it may be a loader that has the kernel inside.
        Some(MipsOpening::OtherCode) => is_linux && is_mips && is_raw,
        Some(MipsOpening::Entry) | None => false,
    }
}

/// Only a file with no header is started by `booti`.
pub fn booti_moves_initramfs(subject: &Subject, found: &mut Findings) {
    if subject.file.format != FileFormat::Bare {
        return;
    }
    for it in carrying(subject).filter(|it| it.appended.initramfs_offset.is_some()) {
        let header = it.kernel.content.kernel().filter(|header| header.arch == Some(Arch::Riscv));
        let (Some(text_offset), Some(load), Some(bank)) =
            (header.and_then(|header| header.text_offset), it.kernel.address(), it.ram().first())
        else {
            continue;
        };
        let moved = (bank.start - bank.start % RISCV_RAM_ALIGNMENT).saturating_add(text_offset);
        if moved != load {
            let message = format!("U-Boot's `booti` moves the file to {moved:#x}, but /chosen finds its initramfs only if it stays at {load:#x}");
            let finding = it.finding(Rule::FallbackAddress, "booti", message).certain(false);
            found.add(finding.help(format!("make the file for {moved:#x}")));
        }
    }
}

pub fn initramfs_overwritten(subject: &Subject, found: &mut Findings) {
    for it in carrying(subject).filter(|it| it.appended.initramfs_offset.is_some()) {
        let (Some(load), Some(footprint), Some((_, board))) =
            (it.kernel.address(), it.kernel.content.zimage, it.board())
        else {
            continue;
        };
        let unpacked = zimage::unpacked_range(&board.memory, load, footprint.end());
        let safe = zimage::safe_address(&unpacked, load, it.appended.dtb.end);
        let start = board.initramfs.as_ref().map_or(safe, |range| range.start);
        if start < safe {
            let message = format!("the initramfs begins at {start:#x}, but unpacking the kernel uses memory up to {safe:#x}");
            found.add(
                it.finding(Rule::InitramfsOverwritten, "", message).certain(start < unpacked.end),
            );
        }
    }
}
