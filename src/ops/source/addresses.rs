//! `mkfit,load-auto`, which leaves an image's address to mkfit.

use crate::boot::loader::{span, Boot};
use crate::boot::placing::{self, Choice, Refusal};
use crate::boot::{Part, Role, Target};
use crate::check::boot::{overlaid_boards, overlaid_boot, Subject};
use crate::content::{Examiner, ImageType, Unpack};
use crate::diagnostic::{size, Advice, Finding, Report, Result, Rule};
use crate::fit::format::LOAD_AUTO;
use crate::fit::{self, set_address, Fit, Image};
use crate::tree::{NodeId, Tree};

/// For the tree, its signatures and any padding.
const BESIDE_THE_DATA: u64 = 4 << 20;

/// Replaces each `mkfit,load-auto` with a `load`, and for a kernel an `entry`.
pub fn choose_addresses(tree: &mut Tree, target: &Target, report: &mut Report) -> Result<()> {
    let fit = Fit::new(tree);
    let asking = fit.images.iter().filter(|image| image.node.has(LOAD_AUTO));
    let images: Vec<(NodeId, bool)> = asking.map(|image| (image.id, image.is_kernel())).collect();
    if images.is_empty() {
        return Ok(());
    }
    let choice = report.timed("addresses", |_| choose(&fit, target))?;
    if target.fit_address().is_none() {
        let text = format!(
            "the chosen addresses take {}, so load the image itself outside that",
            span(&choice.extent)
        );
        report.note(text, &[Advice::StateImageAddressFirst]);
    }
    for ((image, is_kernel), address) in images.into_iter().zip(choice.addresses) {
        tree[image].remove(LOAD_AUTO);
        set_address(tree, image, "load", address);
        if is_kernel {
            set_address(tree, image, "entry", address);
        }
    }
    Ok(())
}

fn choose(fit: &Fit, target: &Target) -> Result<Choice> {
    let examiner = Examiner::new(&fit.tree.file(), Unpack::Auto);
    let file = fit::plan::lower(fit, None, target, &examiner)?;
    let mut wanted = Vec::new();
    for (&image, part) in fit.images.iter().zip(file.parts()) {
        if image.node.has(LOAD_AUTO) {
            refuse_unmovable(image, part)?;
            wanted.push(part);
        }
    }
    let subject = Subject { file: &file, target, bindings: None, recompile: None };
    let boards = overlaid_boards(&subject)?;
    let plans = file.plans.iter().filter(|plan| plan.first(Role::Kernel).is_some());
    let boots: Vec<Boot> = plans.map(|plan| overlaid_boot(&subject, &boards, plan)).collect();
    if boots.is_empty() {
        let problem = "gets an address only in a configuration that has a kernel";
        return Err(refusal(wanted[0], problem).into());
    }
    let file_size = fit.images.iter().map(Image::size).sum::<u64>() + BESIDE_THE_DATA;
    Ok(placing::choose(&boots, &wanted, file_size).map_err(explain)?)
}

fn refusal(part: &Part, problem: impl std::fmt::Display) -> Finding {
    part.finding(Rule::NoAddress, LOAD_AUTO, problem)
}

fn refuse_unmovable(image: Image, part: &Part) -> Result<()> {
    use ImageType::{Filesystem, FlatDt, Kernel, KernelNoload, Ramdisk, Script};
    let problem = match part.labels.kind {
        _ if image.node.has("load") || image.node.has("entry") => {
            format!("has both an address and `{LOAD_AUTO}`; keep one")
        }
        Some(KernelNoload) => "is a kernel_noload, which has no address; write `type = \"kernel\";`".into(),
        Some(Kernel) if part.content.format().is_some_and(|it| it.runs_anywhere()) => return Ok(()),
        Some(FlatDt | Ramdisk | Filesystem | Script) => return Ok(()),
        _ => "is not known to run at any address, as a zImage or an arm64 or RISC-V Image does; give the one that it is linked for".into(),
    };
    Err(refusal(part, problem).into())
}

fn explain(refused: Refusal) -> Finding {
    match refused {
        Refusal::UnknownRam(boot) => {
            let message = format!(
                "no address can be chosen for {}, since no DTB of it says where RAM is",
                boot.plan.title()
            );
            boot.plan.origin.finding(Rule::NoAddress, "", message).advise(Advice::StateRam)
        }
        Refusal::NoSharedRam(part) => {
            refusal(part, "gets no address, since its boards have no RAM in common")
                .help("pack those boards apart, or leave the address to U-Boot")
        }
        Refusal::NoRoom(part) => {
            let problem = format!(
                "gets no address: no free stretch of RAM that it can use holds {}",
                size(crate::boot::loader::memory_size(part))
            );
            refusal(part, problem)
                .help("the image itself, reserved memory, the other parts and U-Boot take the rest")
        }
    }
}
