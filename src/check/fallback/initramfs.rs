//! Whether Linux will find a program to run in an initramfs.

use std::path::PathBuf;

use crate::diagnostic::{Finding, Report, Result, Rule};
use crate::payload::cpio::{find_init, Init};
use crate::payload::Payload;

pub static NO_INIT: Rule = Rule::warning(
    "initramfs-without-init",
    "The initramfs has no executable /init. Linux then ignores it and mounts root=, and panics if there is none. Add /init, or name another program with rdinit= on the command line.",
)
.console("Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)");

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
