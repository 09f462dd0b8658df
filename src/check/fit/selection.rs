//! How U-Boot tells configurations apart.

use std::collections::{HashMap, HashSet};

use super::context::Context;
use crate::boot::{Behaviour, Role};
use crate::diagnostic::Rule;
use crate::dtb::ALIGNMENT;
use crate::fit::{select, Configuration, Image};

pub fn same_compatible(context: &mut Context) {
    if context.target.has("FIT_BEST_MATCH") == Some(false) {
        return;
    }
    let (fit, parts) = (context.fit, context.parts);
    let of_dtb =
        |image: Image| parts[&image.id].content.board().map_or(&[][..], |board| &board.compatible);
    let (mut winners, mut boards) = (HashMap::<&str, Configuration>::new(), HashSet::new());
    for configuration in context.configurations().filter(Configuration::has_kernel) {
        let offered = select::offered(fit, configuration, of_dtb);
        let rival = offered.first().and_then(|own| Some((own, *winners.get(own)?)));
        let is_new_board = boards.insert(fit.first(configuration, Role::Fdt).map(|image| image.id));
        if let (Some((string, winner)), true) = (rival, is_new_board) {
            let message = format!("U-Boot cannot tell `{}` from `{}`: both offer the compatible \"{string}\", and the first wins", configuration.name, winner.name);
            let help = "give each board a first `compatible` string of its own, or name the configuration in the boot command";
            context.add(
                context.tree.finding(Rule::SameCompatible, configuration.id, message).help(help),
            );
        }
        for string in offered {
            winners.entry(string).or_insert(configuration);
        }
    }
}

pub fn missing_compatible(context: &mut Context) {
    let matches = context.target.has("FIT_BEST_MATCH");
    if matches == Some(false) {
        return;
    }
    let bootable: Vec<Configuration> =
        context.configurations().filter(Configuration::has_kernel).collect();
    for configuration in
        bootable.iter().filter(|configuration| !configuration.node.has("compatible"))
    {
        let Some(dtb) = context.fit.first(*configuration, Role::Fdt) else { continue };
        let Some(board) =
            context.part(dtb).content.board().filter(|board| !board.compatible.is_empty())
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
        context.add(
            context.tree.finding(Rule::MissingCompatible, configuration.id, message).help(help),
        );
    }
}

/// Linux may get such a DTB all the same, since U-Boot copies it; but it is never matched.
pub fn misaligned_dtb(context: &mut Context) {
    let target = context.target;
    let has_choice = context.configurations().filter(Configuration::has_kernel).count() > 1;
    if !has_choice
        || !target.uses_bootm()
        || !target.may_have(Behaviour::MindsDtbAlignment)
        || target.has("FIT_BEST_MATCH") == Some(false)
    {
        return;
    }
    for configuration in
        context.configurations().filter(|it| it.has_kernel() && !it.node.has("compatible"))
    {
        let Some(dtb) = context.fit.first(configuration, Role::Fdt).map(|dtb| context.part(dtb))
        else {
            continue;
        };
        if dtb.packing().is_none() && dtb.offset.is_some_and(|offset| offset % ALIGNMENT != 0) {
            context.add_shared((), configuration, || {
                let problem = format!(
                    "lies off an 8-byte boundary, so U-Boot from {} on passes it over when it matches by `compatible`",
                    Behaviour::MindsDtbAlignment.since()
                );
                dtb.finding(Rule::MisalignedDtb, "data", problem).help("build the image again with mkfit, which aligns it")
            });
        }
    }
}
