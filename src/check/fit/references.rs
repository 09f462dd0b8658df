//! How the default, the configurations and the images name each other.

use std::collections::{HashMap, HashSet};

use super::context::Context;
use crate::boot::{ImageType, Os};
use crate::diagnostic::{did_you_mean, listed, nearest, Finding, Result, Rule, Severity};
use crate::fit::format::{CONFIGURATIONS, IMAGES};
use crate::fit::Role;
use crate::tree::NodeId;

/// Looking for the nearest name takes time in the number of images, so only the first few get it.
const MOST_SUGGESTIONS: usize = 32;

pub static MISSING_NODE: Rule = Rule::error(
    "missing-node",
    "There is no image under /images. A kernel without /configurations is a warning: `bootm` can then start it only by its name.",
)
.console("Bad FIT kernel image format!");

pub fn missing_node(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    let is_misspelt = |name| {
        nearest(name, tree.root().children().iter().map(|&child| tree[child].name.as_str()))
            .is_some_and(|found| found != name)
    };
    if fit.images_node.is_none_or(|node| tree[node].children().is_empty())
        && !(is_misspelt(IMAGES) && context.report.wants(&super::spelling::MISSPELT_NAME))
    {
        context.add(tree.finding(
            &MISSING_NODE,
            fit.images_node.unwrap_or(NodeId::ROOT),
            "a FIT needs at least one image under /images",
        ));
    }
    if fit.configurations.is_empty()
        && fit.images.iter().any(|image| image.is_kernel())
        && !is_misspelt(CONFIGURATIONS)
    {
        let finding = tree.finding(
            &MISSING_NODE,
            fit.configurations_node.unwrap_or(NodeId::ROOT),
            "there is a kernel, but nothing under /configurations",
        );
        context.add_graded(
            false,
            finding.help("a plain `bootm` needs a configuration that names the kernel"),
        );
    }
    Ok(())
}

pub static MISSING_DEFAULT: Rule = Rule::warning(
    "missing-default",
    "/configurations names no `default`. The boot command must then name a configuration, or U-Boot must be built to match by `compatible`.",
)
.console("Could not find configuration node");

pub fn missing_default(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    let lacks_default = |&node: &NodeId| {
        nearest("default", tree[node].properties.iter().map(|property| property.name.as_str()))
            .is_none()
    };
    if let (Some(node), Some(first)) =
        (fit.configurations_node.filter(lacks_default), fit.configurations.first())
    {
        if context.target.has("FIT_BEST_MATCH") != Some(true) {
            let finding = tree.finding(
                &MISSING_DEFAULT,
                node,
                "/configurations has no `default`, so a plain `bootm` finds nothing to boot",
            );
            context.add(finding.help(format!("add `default = \"{}\";`", first.name)));
        }
    }
    Ok(())
}

pub static DANGLING_DEFAULT: Rule =
    Rule::error("dangling-default", "`default` names a configuration that does not exist.")
        .console("Could not find configuration node");

pub fn dangling_default(context: &mut Context) -> Result<()> {
    let fit = context.fit;
    if let (Some(node), Some(name), None) = (
        fit.configurations_node,
        fit.default_name().filter(|name| !name.contains(char::is_control)),
        fit.default(),
    ) {
        let names = || fit.configurations.iter().map(|configuration| configuration.name);
        let help = did_you_mean(name, names())
            .or_else(|| names().next().map(|_| format!("there are {}", listed(names(), 5))));
        let message = format!("`default` names `{name}`, and there is no such configuration");
        context.add(
            context.tree.finding_at(&DANGLING_DEFAULT, node, "default", message).maybe_help(help),
        );
    }
    Ok(())
}

pub static MISSING_IMAGE: Rule = Rule::error(
    "missing-image",
    "A configuration names an image that does not exist. For a ramdisk U-Boot says nothing, and Linux panics later.",
)
.console("Could not find subimage node type 'kernel'");

pub fn missing_image(context: &mut Context) -> Result<()> {
    let (tree, fit, mut seen) = (context.tree, context.fit, HashMap::new());
    for configuration in context.configurations().filter(|_| fit.images_node.is_some()) {
        for role in Role::ALL {
            for name in configuration
                .names(role)
                .filter(|name| fit.image(name).is_none() && !name.contains(char::is_control))
            {
                let suggest = seen.len() < MOST_SUGGESTIONS;
                context.add_shared(&mut seen, name, configuration, |_| {
                    let names = || fit.images.iter().map(|image| image.name);
                    let help = || match name.strip_prefix("/images/") {
                        Some(plain) => format!(
                            "write \"{plain}\": U-Boot wants the name, not a path or a reference"
                        ),
                        None => did_you_mean(name, names())
                            .unwrap_or_else(|| format!("the images are {}", listed(names(), 5))),
                    };
                    let message = format!(
                        "configuration `{}` names `{name}` as its {}, and there is no such image",
                        configuration.name,
                        role.property()
                    );
                    tree.finding_at(&MISSING_IMAGE, configuration.id, role.property(), message)
                        .maybe_help(suggest.then(help))
                });
            }
        }
    }
    Ok(())
}

pub static WRONG_IMAGE_TYPE: Rule = Rule::error(
    "wrong-image-type",
    "A configuration uses an image in a role that its `type` does not fit. `bootm` refuses that; SPL mostly does not look, so there it is a warning.",
)
.console("No Linux AArch64 RAMDisk Image Image");

pub fn wrong_image_type(context: &mut Context) -> Result<()> {
    use ImageType::*;
    let (tree, fit, mut seen) = (context.tree, context.fit, HashMap::new());
    for configuration in context.configurations() {
        for (role, image) in fit.roles(configuration) {
            let fitting: &[ImageType] = match role {
                Role::Kernel if image.os() == Some(Os::Linux) => &[Kernel, KernelNoload],
                Role::Kernel => &[Kernel, KernelNoload, Firmware, Tee],
                Role::Ramdisk => &[Ramdisk],
                Role::Fdt => &[FlatDt],
                Role::Script => &[Script],
                Role::Setup => &[X86Setup],
                Role::Fpga => &[Fpga],
                Role::Firmware | Role::Standalone | Role::Loadable => continue,
            };
            let Some(kind) = image.kind().filter(|kind| !fitting.contains(kind)) else { continue };
            // `bootm` lets firmware stand in for anything, and older SPL sources name U-Boot as the kernel.
            let tolerated =
                matches!(kind, Firmware | Tee) || (role, kind) == (Role::Kernel, Standalone);
            let is_linux = role == Role::Kernel && image.os() == Some(Os::Linux);
            let stops =
                (is_linux || !tolerated) && (configuration.has_kernel() || role == Role::Script);
            context.add_shared(&mut seen, (image.id, role, stops), configuration, |_| {
                let message = format!(
                    "configuration `{}` uses `{}` as its {}, but that image has type `{}`",
                    configuration.name,
                    image.name,
                    role.property(),
                    kind.name()
                );
                tree.finding_at(&WRONG_IMAGE_TYPE, configuration.id, role.property(), message)
                    .with_severity(if stops { Severity::Error } else { Severity::Warning })
                    .help(format!(
                        "name another image, or give this one `type = \"{}\";`",
                        fitting[0].name()
                    ))
            });
        }
    }
    Ok(())
}

pub static WRONG_OS: Rule = Rule::error(
    "wrong-os",
    "A Linux kernel's ramdisk is marked for another system. `bootm` refuses most such names; those of its own firmware are a warning.",
)
.console("No QNX AArch64 RAMDisk Image");

pub fn wrong_os(context: &mut Context) -> Result<()> {
    let (fit, mut seen) = (context.fit, HashSet::new());
    let for_linux = |&configuration: &_| {
        fit.first(configuration, Role::Kernel).is_some_and(|kernel| kernel.os() == Some(Os::Linux))
    };
    for ramdisk in context
        .configurations()
        .filter(for_linux)
        .filter_map(|configuration| fit.first(configuration, Role::Ramdisk))
    {
        if let Some(os) = ramdisk.os().filter(|&os| os != Os::Linux && seen.insert(ramdisk.id)) {
            let finding = context.about(
                &WRONG_OS,
                ramdisk,
                "os",
                format!("is a Linux kernel's ramdisk, but has os `{}`", os.name()),
            );
            let tolerated =
                matches!(os, Os::UBoot | Os::Tee | Os::Efi | Os::Elf | Os::Openrtos | Os::Vxworks);
            context.add_graded(!tolerated, finding.help("write `os = \"linux\";`"));
        }
    }
    Ok(())
}

pub static NOTHING_TO_BOOT: Rule = Rule::error(
    "nothing-to-boot",
    "The default configuration names no kernel although the image has one, or a configuration names no image at all. It is a warning where another configuration can boot.",
)
.console("Could not find subimage node type 'kernel'");

pub fn nothing_to_boot(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    let starts =
        [Role::Kernel, Role::Firmware, Role::Standalone, Role::Loadable, Role::Script, Role::Fpga];
    let kernel = fit.images.iter().find(|image| image.is_kernel());
    let any_boots = fit.configurations.iter().any(|configuration| configuration.has_kernel());
    for configuration in context.configurations() {
        let is_default = fit.default().is_some_and(|default| default.id == configuration.id);
        let is_empty = fit.images_of(configuration).is_empty()
            && !Role::ALL.iter().any(|role| configuration.node.has(role.property()));
        let misspells_kernel = || {
            nearest(
                "kernel",
                configuration.node.properties.iter().map(|property| property.name.as_str()),
            )
            .is_some()
        };
        let finding = |problem: &str| -> Finding {
            tree.finding(
                &NOTHING_TO_BOOT,
                configuration.id,
                format!("configuration `{}` {problem}", configuration.name),
            )
        };
        if is_empty {
            context.add_graded(is_default || !any_boots, finding("names no image"));
        } else if let Some(kernel) = kernel.filter(|_| {
            is_default
                && !starts.iter().any(|role| configuration.node.has(role.property()))
                && !misspells_kernel()
        }) {
            context.add_graded(
                !any_boots,
                finding("is the default, but names no kernel")
                    .help(format!("add `kernel = \"{}\";`", kernel.name)),
            );
        }
    }
    Ok(())
}

pub static UNUSED_IMAGE: Rule = Rule::warning(
    "unused-image",
    "No configuration names this image, so it takes room and is never loaded, unless a script asks for it by name. Often a configuration lacks a line.",
);

pub fn unused_image(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    // The image that a faulty reference meant is not unused as well.
    let dangles = |configuration| {
        Role::ALL.iter().any(|&role| {
            fit.in_role(configuration, role).count() < configuration.names(role).count()
        })
    };
    if fit.configurations.is_empty() || context.configurations().any(dangles) {
        return Ok(());
    }
    // `source` runs the script that /images names as its default.
    let script = fit.images_node.and_then(|node| fit.image(tree[node].string("default")?));
    let used: HashSet<NodeId> = context
        .configurations()
        .flat_map(|configuration| fit.images_of(configuration))
        .chain(script)
        .map(|image| image.id)
        .collect();
    for image in context.images().filter(|image| !used.contains(&image.id)) {
        context.add(tree.finding(
            &UNUSED_IMAGE,
            image.id,
            format!("no configuration uses image `{}`", image.name),
        ));
    }
    Ok(())
}
