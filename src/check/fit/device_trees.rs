//! Overlays, and how U-Boot tells configurations apart.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::content::{load_tree, Board};
use super::context::{Context, Subject};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Finding, Result, Rule, Severity};
use crate::fit::{select, Configuration, Image, Role};
use crate::tree::{overlay, NodeId, Tree};

/// With more boards than this, an overlay that stands alone is not tried on each.
const MOST_BASES: usize = 64;

/// The configurations' lists of DTBs, each distinct list once.
fn stacks<'a>(context: &Context<'a>) -> Vec<(Vec<Image<'a>>, Vec<Configuration<'a>>)> {
    let (mut stacks, mut places) = (Vec::<(Vec<Image>, Vec<Configuration>)>::new(), HashMap::new());
    for configuration in context.configurations() {
        let images: Vec<Image> = context.fit.in_role(configuration, Role::Fdt).collect();
        let is_sound = images.len() == configuration.names(Role::Fdt).count()
            && images.iter().all(|&image| context.content(image).board().is_some());
        if is_sound && !images.is_empty() {
            let key: (Vec<NodeId>, bool) =
                (images.iter().map(|image| image.id).collect(), configuration.has_kernel());
            let place = *places.entry(key).or_insert(stacks.len());
            if place == stacks.len() {
                stacks.push((images, Vec::new()));
            }
            stacks[place].1.push(configuration);
        }
    }
    stacks
}

/// The tree that Linux gets, or the overlay that fails and why.
enum Applied<'a> {
    Whole(Box<Tree>),
    Fails(Image<'a>, Box<Finding>),
    Unreadable,
}

fn apply<'a>(subject: &Subject, images: &[Image<'a>]) -> Result<Applied<'a>> {
    let load = |image: Image| {
        subject
            .recompile
            .and_then(|recompile| recompile(image.id))
            .map_or_else(|| load_tree(subject.fit, image), |tree| Ok(Some(tree)))
    };
    let Some(mut tree) = load(images[0])? else { return Ok(Applied::Unreadable) };
    for &image in &images[1..] {
        let Some(addition) = load(image)? else { return Ok(Applied::Unreadable) };
        if let Some(cause) = overlay::apply(&mut tree, &addition)
            .err()
            .and_then(|error| error.findings.into_iter().next())
        {
            return Ok(Applied::Fails(image, cause.into()));
        }
    }
    Ok(Applied::Whole(tree.into()))
}

pub static OVERLAY_FAILS: Rule = Rule::error(
    "overlay-fails",
    "mkfit applies each configuration's overlays to its base, and one does not apply; or the list does not begin with a base, or goes on with a second one. An overlay in a configuration of its own is a warning if it applies to no base in the image.",
)
.console("failed on fdt_overlay_apply(): FDT_ERR_NOTFOUND");

pub fn overlay_fails(context: &mut Context) -> Result<()> {
    let (tree, subject, contents, stacks) =
        (context.tree, context.subject, &*context.contents, stacks(context));
    let is_overlay =
        |image: &Image| contents[&image.id].board().is_some_and(|board| board.is_overlay);
    let is_whole_board = |image: &&Image| {
        contents[&image.id]
            .board()
            .is_some_and(|board| !board.is_overlay && !board.compatible.is_empty())
    };
    let bases: Vec<&[Image]> = stacks
        .iter()
        .map(|stack| stack.0.as_slice())
        .filter(|images| !is_overlay(&images[0]))
        .collect();
    let judge =
        |(images, configurations): &(Vec<Image>, Vec<Configuration>)| -> Result<Option<Finding>> {
            let (first, configuration) = (images[0], configurations[0]);
            let at =
                |message: String| tree.finding_at(&OVERLAY_FAILS, configuration.id, "fdt", message);
            let explained =
                |finding: Finding, cause: &Finding| cause.help.iter().fold(finding, Finding::help);
            let finding = if is_overlay(&first) && configuration.has_kernel() {
                at(format!(
                    "configuration `{}` gives its kernel the overlay `{}` as the base device tree",
                    configuration.name, first.name
                ))
                .help("list the board's DTB first, then its overlays")
            } else if is_overlay(&first) {
                let mut failure = None;
                for base in bases.iter().filter(|_| bases.len() <= MOST_BASES) {
                    match apply(subject, &[base, images.as_slice()].concat())? {
                        Applied::Fails(image, cause) => {
                            failure = failure.or(Some((base[0], image, cause)))
                        }
                        _ => return Ok(None),
                    }
                }
                let Some((base, image, cause)) = failure else { return Ok(None) };
                explained(
                    at(format!(
                        "overlay `{}` applies to no base in this image; on `{}`: {}",
                        image.name, base.name, cause.message
                    )),
                    &cause,
                )
            } else if let Some(second) =
                images[1..].iter().find(is_whole_board).filter(|_| configuration.has_kernel())
            {
                at(format!("`{}` follows `{}` as an overlay, but is a whole device tree, of which U-Boot applies nothing", second.name, first.name)).help("give each board a configuration of its own")
            } else if images.len() == 1 {
                return Ok(None);
            } else {
                let Applied::Fails(image, cause) = apply(subject, images)? else { return Ok(None) };
                explained(
                    at(format!(
                        "overlay `{}` does not apply to `{}`: {}",
                        image.name, first.name, cause.message
                    )),
                    &cause,
                )
            };
            let severity = if configuration.has_kernel() || !is_overlay(&first) {
                Severity::Error
            } else {
                Severity::Warning
            };
            Ok(Some(
                configurations
                    .iter()
                    .fold(finding.with_severity(severity), |finding, configuration| {
                        finding.seen_in(configuration.name)
                    }),
            ))
        };
    let findings: Vec<Option<Finding>> = stacks.par_iter().map(judge).collect::<Result<_>>()?;
    findings.into_iter().flatten().for_each(|finding| context.add(finding));
    Ok(())
}

/// Validates the tree of each configuration, overlays applied, against the bindings.
pub fn validate(context: &mut Context) -> Result<()> {
    let (subject, report) = (context.subject, &*context.report);
    let Some(bindings) = subject.bindings else { return Ok(()) };
    let mut stacks = stacks(context);
    stacks.retain(|(images, _)| {
        context.content(images[0]).board().is_some_and(|board| !board.is_overlay)
    });
    let task = Task::start("validating", stacks.len() as u64);
    let validate = |(images, _): &(Vec<Image>, Vec<Configuration>)| {
        let mut own = report.fork();
        if let Applied::Whole(tree) = apply(subject, images)? {
            bindings.validate(&tree, &mut own);
        }
        task.advance(1);
        Ok(own)
    };
    let reports: Vec<_> = stacks.par_iter().map(validate).collect::<Result<_>>()?;
    for (own, (_, configurations)) in reports.into_iter().zip(&stacks) {
        context.report.merge(own, Some(configurations[0].name));
    }
    Ok(())
}

pub static OVERLAY_WITHOUT_LOAD: Rule = Rule::error(
    "overlay-without-load",
    "U-Boot applies overlays to a copy of the base at its `load` address, so the base needs one, with free room behind it; releases older than 2023.01 may need one for each overlay too, which is a warning. It is also a warning for a compressed base, which is copied anyway, and beside a kernel_noload, since an image without addresses is made for loaders that find room themselves.",
)
.console("Overlayed FDT requires relocation");

pub fn overlay_without_load(context: &mut Context) -> Result<()> {
    let (fit, mut seen) = (context.fit, HashMap::new());
    for configuration in context.configurations().filter(|configuration| configuration.has_kernel())
    {
        let images: Vec<Image> = fit.in_role(configuration, Role::Fdt).collect();
        let has_addresses = fit
            .first(configuration, Role::Kernel)
            .is_some_and(|kernel| kernel.kind() == Some(crate::boot::ImageType::Kernel));
        let unplaced: Vec<&Image> =
            images.iter().filter(|image| images.len() > 1 && !image.node.has("load")).collect();
        let Some(&&first) = unplaced.first() else { continue };
        let stops = first.id == images[0].id && first.packing().is_none() && has_addresses;
        context.add_shared(&mut seen, (first.id, stops), configuration, |context| {
            let names = crate::diagnostic::listed(unplaced.iter().map(|image| format!("`{}`", image.name)), 4);
            let message = format!("configuration `{}` has overlays, but no `load` address for {names}", configuration.name);
            context
                .tree
                .finding(&OVERLAY_WITHOUT_LOAD, first.id, message)
                .with_severity(if stops { Severity::Error } else { Severity::Warning })
                .help("give the base an address with 1 MiB free behind it, and the overlays another, which they can share")
        });
    }
    Ok(())
}

pub static SAME_COMPATIBLE: Rule = Rule::warning(
    "same-compatible",
    "Two configurations with different DTBs offer the string that should pick the later one. A U-Boot that matches by `compatible` boots the first on both boards. Configurations that share a DTB are variants, chosen by name, and are not reported.",
);

pub fn same_compatible(context: &mut Context) -> Result<()> {
    let (fit, contents) = (context.fit, context.contents.clone());
    let of_dtb = |image: Image| {
        contents[&image.id].board().map_or(&[][..], |board: &Board| &board.compatible)
    };
    let dtb = |configuration| fit.first(configuration, Role::Fdt).map(|image| image.id);
    let (mut winners, mut boards) = (HashMap::<&str, Configuration>::new(), HashSet::new());
    for configuration in context.configurations().filter(|configuration| configuration.has_kernel())
    {
        let offered = select::offered(fit, configuration, of_dtb);
        let rival = offered.first().and_then(|own| Some((own, *winners.get(own)?)));
        let is_new_board = boards.insert(dtb(configuration));
        if let Some((string, winner)) =
            rival.filter(|_| is_new_board && context.target.has("FIT_BEST_MATCH") != Some(false))
        {
            let message = format!("U-Boot cannot tell `{}` from `{}`: both offer the compatible \"{string}\", and the first wins", configuration.name, winner.name);
            let help = "give each board a first `compatible` string of its own, or name the configuration in the boot command";
            context
                .add(context.tree.finding(&SAME_COMPATIBLE, configuration.id, message).help(help));
        }
        for string in offered {
            winners.entry(string).or_insert(configuration);
        }
    }
    Ok(())
}

pub static MISSING_COMPATIBLE: Rule = Rule::warning(
    "missing-compatible",
    "To match by `compatible`, U-Boot looks into a configuration's DTB only if that says `compression = \"none\"`. Otherwise the configuration needs a `compatible` of its own, or it is never matched.",
)
.console("Could not find configuration node");

pub fn missing_compatible(context: &mut Context) -> Result<()> {
    let matches = context.target.has("FIT_BEST_MATCH");
    let bootable: Vec<Configuration> =
        context.configurations().filter(|configuration| configuration.has_kernel()).collect();
    for configuration in bootable
        .iter()
        .filter(|configuration| !configuration.node.has("compatible") && matches != Some(false))
    {
        let Some(dtb) = context.fit.first(*configuration, Role::Fdt) else { continue };
        let Some(board) = context.content(dtb).board().filter(|board| !board.compatible.is_empty())
        else {
            continue;
        };
        let reason = match dtb.packing() {
            Some(_) => "is compressed",
            None if !dtb.node.has("compression")
                && (bootable.len() > 1 || matches == Some(true)) =>
            {
                "has no `compression`"
            }
            None => continue,
        };
        let message = format!("configuration `{}` has no `compatible`, and its DTB `{}` {reason}, so U-Boot cannot match it to a board", configuration.name, dtb.name);
        let help = format!("add `compatible = \"{}\";`", board.compatible.join("\", \""));
        context
            .add(context.tree.finding(&MISSING_COMPATIBLE, configuration.id, message).help(help));
    }
    Ok(())
}
