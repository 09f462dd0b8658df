//! Whether Linux will find a program to run in an initramfs.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Finding, Report, Result, Rule};
use crate::payload::compress::{unpack, unpack_head, Container, Flaw};
use crate::payload::cpio::{find_init, Init};
use crate::payload::Payload;

pub static NO_INIT: Rule = Rule::warning(
    "initramfs-without-init",
    "The initramfs has no executable /init. Linux then ignores it and mounts root=, and panics if there is none. Add /init, or name another program with rdinit= on the command line.",
)
.console("Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)");

pub static UNREADABLE: Rule = Rule::error(
    "unreadable-initramfs",
    "The initramfs is cut short or damaged, or is a tar file or a cpio archive of an older format. Linux reads only newc: make it with `cpio -H newc`, or give the folder itself.",
)
.console("Initramfs unpacking failed: invalid magic at start of compressed archive");

pub fn check_archive(path: &Path, archive: &Payload, report: &mut Report) -> Result<()> {
    const TAR_MAGIC: usize = 257;
    let mut head = archive.read(0, 512)?;
    let mut flaw = None;
    if let Some(container) = Container::sniff(&head).filter(|_| report.wants(&UNREADABLE)) {
        head = unpack_head(archive, container, 512)?;
        flaw = unpack(archive, container, u32::MAX.into(), &mut |_| Ok(()))?.flaw;
    }
    let problem = match flaw {
        Some(flaw @ Flaw::Damaged(_)) => flaw.to_string(),
        _ if head.starts_with(b"070707") || head.starts_with(&[0xc7, 0x71]) => {
            "is a cpio archive, but not in the newc format".into()
        }
        _ if head.get(TAR_MAGIC..).is_some_and(|rest| rest.starts_with(b"ustar")) => {
            "is a tar file, not a cpio archive".into()
        }
        _ => return Ok(()),
    };
    let finding = Finding::new(&UNREADABLE, format!("the initramfs {} {problem}", path.display()));
    report.add(finding.in_file(path).help("make it with `cpio -o -H newc`, or give its folder"));
    Ok(())
}

/// Linux unpacks `archives` over each other, so the last `/init` among them counts.
pub fn check_init(
    archives: &[(PathBuf, Payload)],
    command_line: Option<&str>,
    report: &mut Report,
) -> Result<()> {
    if !report.wants(&NO_INIT) || command_line.is_some_and(|line| line.contains("rdinit=")) {
        return Ok(());
    }
    let mut report_on = |path, message: &str, help: &str| {
        report.add(Finding::new(&NO_INIT, message).in_file(path).help(help));
    };
    for (path, archive) in archives.iter().rev() {
        match find_init(archive)? {
            Init::Missing => continue,
            Init::NotExecutable => report_on(
                path,
                "/init in the initramfs is not an executable file",
                "run `chmod +x` on it",
            ),
            Init::Present | Init::Unknown => {}
        }
        return Ok(());
    }
    if let Some((path, _)) = archives.first() {
        report_on(
            path,
            "the initramfs has no /init",
            "add one, or put rdinit=PROGRAM on the command line",
        );
    }
    Ok(())
}
