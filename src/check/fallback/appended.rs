//! The rules for a kernel that carries its DTB. Its loader fixes nothing up.

use std::ops::Range;
use std::path::Path;

use crate::append::{arm, board, stub, Method, Parts};
use crate::boot::kernel::{self, embedded_config, zimage_footprint, HEAD};
use crate::diagnostic::{counted, Finding, Report, Result, Rule, Severity};
use crate::dtb;
use crate::payload::Payload;
use crate::tree::{NodeId, Tree};

pub static SUPPORT_OFF: Rule = Rule::error(
    "appended-dtb-off",
    "The configuration that the kernel carries shows that it does not look for an appended DTB. Turn on the option that the message names, and build the kernel again.",
)
.console("Error: unrecognized/unsupported machine ID");

pub static MISPLACED: Rule = Rule::error(
    "appended-dtb-misplaced",
    "The DTB is not where the kernel looks. Padding after a zImage hangs the boot in silence, of two DTBs the first wins, and Linux wants its DTB on a multiple of 8 bytes. `mkfit append` replaces all that follows a zImage.",
);

pub static NO_MEMORY: Rule = Rule::warning(
    "fallback-without-memory",
    "The DTB gives no memory size, and a loader that knows no device tree fills none in. Linux hangs before it prints, unless an ARM kernel with CONFIG_ARM_ATAG_DTB_COMPAT takes the size from the loader, or a MIPS platform probes for it. Set it with --memory.",
);

pub static NO_CONSOLE: Rule = Rule::warning(
    "fallback-without-console",
    "The DTB has neither /chosen/stdout-path nor console= in /chosen/bootargs, so the board boots in silence unless the kernel has a command line built in or takes the loader's. Set one with --cmdline.",
);

pub static ADDRESS: Rule = Rule::error(
    "fallback-address",
    "The file is loaded where the kernel cannot run: off the alignment that it needs, outside the DTB's memory, or below the address that it was linked for. Choose another --load.",
);

pub static INITRAMFS_OVERWRITTEN: Rule = Rule::error(
    "initramfs-overwritten",
    "The initramfs that /chosen points at lies where the zImage unpacks the kernel, or where it first moves itself. `mkfit append --initramfs` finds a safe offset.",
)
.console("Initramfs unpacking failed: invalid magic at start of compressed archive");

pub static LEFT_OUT: Rule = Rule::warning(
    "fallback-leaves-out",
    "A fallback file holds a kernel, a DTB and an initramfs, and nothing else. The other images of a configuration, its signatures and ciphers, and any bytes that followed a zImage are left out.",
);

/// Whether a kernel has an option, as far as it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Shown,
    NotShown,
}

/// Reports each of `options` that the kernel's own configuration lacks.
pub fn check_option(
    kernel: &Payload,
    options: &[&str],
    path: &Path,
    report: &mut Report,
) -> Result<Support> {
    if options.is_empty() || !report.wants(&SUPPORT_OFF) {
        return Ok(Support::NotShown);
    }
    let Some(config) = embedded_config(kernel)? else { return Ok(Support::NotShown) };
    for option in options.iter().filter(|option| !config.has(option)) {
        let lost = if option.contains("ATAG") { "the loader's initramfs" } else { "the DTB" };
        let message = format!("the kernel was built without {option}, so it will not see {lost}");
        report.add(
            Finding::new(&SUPPORT_OFF, message)
                .in_file(path)
                .help(format!("build it with {option}=y")),
        );
    }
    Ok(Support::Shown)
}

/// All but `check_option`. `tree` is the DTB of `parts`, and `load` the file's address, if known.
pub fn check_carrier(
    (file, path): (&Payload, &Path),
    parts: &Parts,
    tree: &Tree,
    load: Option<u64>,
    report: &mut Report,
) -> Result<()> {
    check_self_sufficient(tree, report);
    check_place(file, path, parts, report)?;
    let initramfs = board::initramfs(tree).zip(parts.initramfs.as_ref());
    let implied =
        initramfs.as_ref().and_then(|(range, (offset, _))| range.start.checked_sub(*offset));
    let mut add = |severity, message: String| {
        report.add(Finding::new(&ADDRESS, message).in_file(path).with_severity(severity));
    };
    if let (Some(load), Some(implied), true) = (load, implied, load != implied) {
        add(Severity::Error, format!("the file is loaded at {load:#x}, but /chosen finds its initramfs only if it is loaded at {implied:#x}"));
    }
    // MIPS loads through a segment that the DTB does not describe.
    let (Some(load), Method::ZImage | Method::Stub) = (load.or(implied), parts.method) else {
        return Ok(());
    };
    let memory = board::memory(tree);
    let end = load.saturating_add(file.len());
    if !memory.is_empty() && !covers(memory.clone(), load..end) {
        add(
            Severity::Warning,
            format!("the file lies at {load:#x}..{end:#x}, which is not all in the DTB's memory"),
        );
    }
    if let Some(layout) = stub::Layout::read(file, path)? {
        let header = kernel::identify(&file.read(0, HEAD)?);
        let offset = header.and_then(|header| header.text_offset).unwrap_or(0);
        let unit = stub::alignment(layout.arch, offset);
        if load % unit != offset % unit {
            add(
                Severity::Error,
                format!(
                    "{load:#x} is not {:#x} past a multiple of {unit:#x}, as this {} kernel needs",
                    offset % unit,
                    layout.arch.name()
                ),
            );
        }
        if let Some(linked) = layout.kernel_address.filter(|&linked| linked > load) {
            add(Severity::Warning, format!("the file is loaded at {load:#x}, below the kernel's own address {linked:#x}, so only a relocatable kernel will run"));
        }
        return Ok(());
    }
    let start = memory.iter().map(|bank| bank.start).min();
    if let Some(start) = start.filter(|&start| load.saturating_sub(start) >= arm::WINDOW) {
        add(Severity::Warning, format!("{load:#x} is not within 128 MiB of the start of RAM at {start:#x}, so the kernel will not use the memory below it"));
    }
    if let (Some((initramfs, _)), Some(footprint)) = (initramfs, zimage_footprint(file)?) {
        let unpacked = arm::unpacked_range(tree, load, footprint.end());
        let safe = arm::safe_address(&unpacked, load, parts.dtb.0 + parts.dtb.1.len());
        if initramfs.start < safe {
            let message = format!("the initramfs begins at {:#x}, but unpacking the kernel uses memory up to {safe:#x}", initramfs.start);
            let severity =
                if initramfs.start < unpacked.end { Severity::Error } else { Severity::Warning };
            report.add(
                Finding::new(&INITRAMFS_OVERWRITTEN, message).in_file(path).with_severity(severity),
            );
        }
    }
    Ok(())
}

fn covers(mut banks: Vec<Range<u64>>, range: Range<u64>) -> bool {
    banks.sort_by_key(|bank| bank.start);
    let reach =
        banks.iter().fold(range.start, |at, bank| if bank.contains(&at) { bank.end } else { at });
    reach >= range.end
}

/// Whether the DTB holds what a loader would have filled in.
pub fn check_self_sufficient(tree: &Tree, report: &mut Report) {
    let has_argument = |name: &str| {
        board::command_line(tree)
            .is_some_and(|line| line.split_whitespace().any(|word| word.starts_with(name)))
    };
    if board::memory(tree).is_empty() && !has_argument("mem=") {
        let message =
            "the DTB gives no memory size, and a loader without device tree support fills none in";
        report.add(
            tree.finding(&NO_MEMORY, NodeId::ROOT, message)
                .help("set it with --memory SIZE@ADDRESS"),
        );
    }
    let chosen = board::chosen(tree);
    let has_path = chosen
        .is_some_and(|node| tree[node].has("stdout-path") || tree[node].has("linux,stdout-path"));
    if !has_path && !has_argument("console=") {
        let message = "the DTB names no console, so the board may boot in silence";
        let finding = tree.finding(&NO_CONSOLE, chosen.unwrap_or(NodeId::ROOT), message);
        report.add(finding.help("name one with --cmdline 'console=…'"));
    }
}

fn check_place(file: &Payload, path: &Path, parts: &Parts, report: &mut Report) -> Result<()> {
    let (offset, length) = (parts.dtb.0, parts.dtb.1.len());
    let finding = |message: String| Finding::new(&MISPLACED, message).in_file(path);
    if parts.method == Method::ZImage && offset > parts.kernel.1.len() {
        let gap = counted((offset - parts.kernel.1.len()) as usize, "byte");
        report.add(finding(format!(
            "the DTB lies {gap} past the end of the zImage, where the kernel does not look"
        )));
    } else if parts.method == Method::ZImage && dtb::has_magic(&file.read(offset + length, 4)?) {
        let message = "a second DTB follows the first, and the kernel takes only the first";
        report.add(finding(message.into()).with_severity(Severity::Warning));
    } else if parts.method == Method::Raw && offset % 8 != 0 {
        let message =
            format!("the kernel ends at {offset:#x}, so its DTB is not aligned to 8 bytes");
        let help = "a kernel built with CONFIG_MIPS_RAW_APPENDED_DTB pads itself";
        report.add(finding(message).with_severity(Severity::Warning).help(help));
    }
    Ok(())
}
