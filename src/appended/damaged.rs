//! Tells a flat kernel from other things that end in a DTB.
//!
//! Only a flat MIPS or PowerPC kernel has no header. But a FIT or a uImage whose start is damaged
//! has none either, and its last payload is often a DTB.

use super::read::{Carrier, Fallback};
use crate::content::{Arch, Board};
use crate::diagnostic::{Advice, Finding, Result, Rule};
use crate::{dtb, fit, uimage};

/// No kernel begins with so much of one byte. Wiped and erased flash does.
const BLANK: usize = 4096;

/// For a file that is given to be read, and of which nothing else is known.
pub fn refuse_lookalike(fallback: &Fallback) -> Result<()> {
    let (Some(carrier), true) = (&fallback.carrier, fallback.is_flat()) else { return Ok(()) };
    let head = carrier.parts.kernel.bytes.read(0, BLANK)?;
    let cause = if let Some(container) = damaged_container(&head, carrier.file.len()) {
        format!("it is {container}")
    } else if let Some(arch) = other_processor(carrier)? {
        format!("that is for {}, whose kernels have a header, and the file has none", arch.name())
    } else {
        return Ok(());
    };
    let message = format!("{} ends in a DTB, but is no kernel: {cause}", fallback.path.display());
    Err(Finding::new(Rule::Malformed, message)
        .in_file(&fallback.path)
        .advise(Advice::ScanDump)
        .into())
}

fn damaged_container(head: &[u8], length: u64) -> Option<&'static str> {
    if dtb::Header::lacks_only_magic(head) {
        Some("a FIT whose magic is damaged")
    } else if uimage::Header::parse(head).is_some_and(|header| header.is_damaged(length)) {
        Some("a uImage whose header is damaged")
    } else if fit::has_traces(head) {
        Some("a FIT whose header is damaged")
    } else if head.len() == BLANK && head.iter().all(|&byte| byte == head[0]) {
        Some("blank at its start")
    } else {
        None
    }
}

fn other_processor(carrier: &Carrier) -> Result<Option<Arch>> {
    let bytes = carrier.parts.dtb.bytes.read(0, dtb::MAX_IN_MEMORY as usize)?;
    let cores = Board::read(&bytes).map(|board| board.processors).unwrap_or_default();
    let may_be_flat = |arch| matches!(arch, Arch::Mips | Arch::Mips64 | Arch::Powerpc);
    if cores.iter().any(|core| may_be_flat(core.arch)) {
        return Ok(None);
    }
    Ok(cores.first().map(|core| core.arch))
}
