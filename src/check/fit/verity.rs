//! Whether U-Boot and Linux can set up the device that a `dm-verity` node describes.

use super::context::Context;
use crate::boot::{Behaviour, Role};
use crate::content::{filesystem, ImageType};
use crate::diagnostic::{Advice, Finding, Rule};
use crate::fit::format::DATA_BLOCK_SIZE;
use crate::fit::verity::{self, VerityNode, PAGE};

pub fn bad_verity(context: &mut Context) {
    // A source's faulty node has stopped the computing already.
    let is_explained = context.report.has(Rule::BadVerity);
    for node in verity::nodes(context.fit) {
        let unfinished =
            if is_explained || node.image.data().is_none() { None } else { node.fault() };
        let findings =
            [unfinished, unused(context, node), misplaced(context, node), unmountable(node)];
        findings.into_iter().flatten().for_each(|finding| context.add(finding));
        if let Some(finding) = unknown_to_loader(context, node) {
            context.add(finding);
        }
    }
}

fn unused(context: &Context, node: VerityNode) -> Option<Finding> {
    let part = context.part(node.image);
    let (problem, help) = if !part.is(ImageType::Filesystem) {
        ("is passed over, since that is no file system", "write `type = \"filesystem\";`")
    } else if !part.uses.is_empty() && !part.has_role(Role::Loadable) {
        ("is passed over, since that is no loadable", "name the image in `loadables`")
    } else if part.packing().is_some() {
        ("covers compressed bytes, which Linux does not unpack", "write `compression = \"none\";`")
    } else {
        return None;
    };
    Some(node.finding("", problem).help(help))
}

/// Linux reads the file system from the flash, where the FIT lies.
fn misplaced(context: &Context, node: VerityNode) -> Option<Finding> {
    let offset = context.part(node.image).offset?;
    let finding = if offset < context.file.header_size {
        node.finding("", "needs its data outside the tree")
    } else if offset % PAGE != 0 {
        let problem =
            format!("has its data at {offset:#x}, and Linux maps it only from a multiple of 4 KiB");
        node.finding("", problem).certain(false)
    } else {
        return None;
    };
    Some(finding.advise(Advice::ChooseLayout))
}

fn unmountable(node: VerityNode) -> Option<Finding> {
    let own = filesystem::block_size(&node.image.data()?).ok()??;
    let of_device = node.node.cell(DATA_BLOCK_SIZE).filter(|&size| u64::from(size) > own)?;
    let problem = format!("has blocks of {of_device} bytes, so Linux cannot mount this file system, whose blocks have {own}");
    Some(
        node.finding(DATA_BLOCK_SIZE, problem)
            .help(format!("write `{DATA_BLOCK_SIZE} = <{own}>;`")),
    )
}

fn unknown_to_loader(context: &Context, node: VerityNode) -> Option<Finding> {
    let (target, since) = (context.target, Behaviour::SetsUpVerity.since());
    let who = if !target.uses_bootm() {
        "this loader".into()
    } else if !target.may_have(Behaviour::SetsUpVerity) {
        format!("U-Boot before {since}")
    } else if target.has("FIT_VERITY") == Some(false) {
        "a U-Boot without CONFIG_FIT_VERITY".into()
    } else {
        return None;
    };
    let finding = node.finding("", format!("is passed over by {who}")).about("loader");
    Some(finding.certain(false).help("the kernel's command line must then set up the device"))
}
