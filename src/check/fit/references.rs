//! How the default, the configurations and the images name each other.

use std::collections::HashSet;

use super::context::Context;
use crate::boot::{Loader, Role};
use crate::content::{ImageType, Os};
use crate::diagnostic::{did_you_mean, listed, nearest, Finding, Rule};
use crate::fit::format::{CONFIGURATIONS, IMAGES};
use crate::fit::{sharing, Fit};
use crate::tree::NodeId;

/// Looking for the nearest name takes time in the number of images, so only the first few get it.
const MOST_SUGGESTIONS: usize = 32;

pub fn missing_node(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    let is_misspelt = |name| {
        nearest(name, tree.root().children().iter().map(|&child| tree[child].name.as_str()))
            .is_some_and(|found| found != name)
    };
    if fit.images_node.is_none_or(|node| tree[node].children().is_empty())
        && !(is_misspelt(IMAGES) && context.report.wants(Rule::MisspeltName))
    {
        context.add(tree.finding(
            Rule::MissingNode,
            fit.images_node.unwrap_or(NodeId::ROOT),
            "a FIT needs at least one image under /images",
        ));
    }
    if fit.configurations.is_empty()
        && fit.images.iter().any(|image| image.is_kernel())
        && !is_misspelt(CONFIGURATIONS)
    {
        let finding = tree.finding(
            Rule::MissingNode,
            fit.configurations_node.unwrap_or(NodeId::ROOT),
            "there is a kernel, but nothing under /configurations",
        );
        context.add(
            finding
                .help("a plain `bootm` needs a configuration that names the kernel")
                .certain(false),
        );
    }
}

pub fn missing_default(context: &mut Context) {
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
                Rule::MissingDefault,
                node,
                "/configurations has no `default`, so a plain `bootm` finds nothing to boot",
            );
            context.add(finding.help(format!("add `default = \"{}\";`", first.name)));
        }
    }
}

pub fn dangling_default(context: &mut Context) {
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
            context
                .tree
                .finding_at(Rule::DanglingDefault, node, "default", message)
                .maybe_help(help),
        );
    }
}

pub fn missing_image(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    if fit.images_node.is_none() {
        return;
    }
    for configuration in context.configurations() {
        for role in Role::ALL {
            for name in configuration
                .names(role)
                .filter(|name| fit.image(name).is_none() && !name.contains(char::is_control))
            {
                let suggest = context.found.count() < MOST_SUGGESTIONS;
                context.add_shared(name, configuration, || {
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
                    tree.finding_at(Rule::MissingImage, configuration.id, role.property(), message)
                        .about(name)
                        .maybe_help(suggest.then(help))
                });
            }
        }
    }
}

pub fn wrong_image_type(context: &mut Context) {
    use ImageType::*;
    let (tree, fit) = (context.tree, context.fit);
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
            context.add_shared((image.id, role, stops), configuration, || {
                let message = format!(
                    "configuration `{}` uses `{}` as its {}, but that image has type `{}`",
                    configuration.name,
                    image.name,
                    role.property(),
                    kind.name()
                );
                tree.finding_at(Rule::WrongImageType, configuration.id, role.property(), message)
                    .certain(stops)
                    .help(format!(
                        "name another image, or give this one `type = \"{}\";`",
                        fitting[0].name()
                    ))
            });
        }
    }
}

pub fn wrong_os(context: &mut Context) {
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
                Rule::WrongOs,
                ramdisk,
                "os",
                format!("is a Linux kernel's ramdisk, but has os `{}`", os.name()),
            );
            let tolerated =
                matches!(os, Os::UBoot | Os::Tee | Os::Efi | Os::Elf | Os::Openrtos | Os::Vxworks);
            context.add(finding.help("write `os = \"linux\";`").certain(!tolerated));
        }
    }
}

pub fn nothing_to_boot(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    let mut starts = vec![Role::Kernel, Role::Firmware, Role::Standalone, Role::Script, Role::Fpga];
    // With no firmware SPL starts the first loadable, but `bootm` never does.
    if context.target.loader != Some(Loader::UBoot) && context.target.has("SPL") != Some(false) {
        starts.push(Role::Loadable);
    }
    // Also where only one configuration is to be checked.
    let whole = Fit::new(tree);
    let kernel = whole.images.iter().find(|image| image.is_kernel());
    let any_boots = whole.configurations.iter().any(|configuration| configuration.has_kernel());
    for configuration in context.configurations() {
        let is_default = fit.default().is_some_and(|default| default.id == configuration.id);
        let is_empty = fit.images_of(configuration).is_empty()
            && !Role::ALL.iter().any(|role| configuration.node.has(role.property()));
        let starts_nothing = !starts.iter().any(|role| configuration.node.has(role.property()));
        let misspells_kernel = || {
            nearest(
                "kernel",
                configuration.node.properties.iter().map(|property| property.name.as_str()),
            )
            .is_some()
        };
        let finding = |problem: &str| -> Finding {
            tree.finding(
                Rule::NothingToBoot,
                configuration.id,
                format!("configuration `{}` {problem}", configuration.name),
            )
        };
        let is_first_joined =
            fit.joined_name.is_some() && fit.configurations[0].id == configuration.id;
        if is_first_joined && !configuration.has_kernel() {
            context.add(
                finding("comes first, but names no kernel")
                    .help("name the board first, then its overlays"),
            );
        } else if is_empty {
            context.add(finding("names no image").certain(is_default || !any_boots));
        } else if is_default && starts_nothing && !misspells_kernel() {
            let Some(kernel) = kernel else { continue };
            context.add(
                finding("is the default, but names no kernel")
                    .help(format!("add `kernel = \"{}\";`", kernel.name))
                    .certain(!any_boots),
            );
        }
    }
}

pub fn unused_image(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    // The image that a faulty reference meant is not unused as well.
    let dangles = |configuration| {
        Role::ALL.iter().any(|&role| {
            fit.in_role(configuration, role).count() < configuration.names(role).count()
        })
    };
    if fit.configurations.is_empty() || context.configurations().any(dangles) {
        return;
    }
    // `source` runs the script that /images names as its default.
    let script = fit.images_node.and_then(|node| fit.image(tree[node].string("default")?));
    let used: HashSet<NodeId> = context
        .configurations()
        .flat_map(|configuration| fit.images_of(configuration))
        .chain(script)
        .chain(context.images().filter_map(|image| sharing::owner(fit, image)))
        .map(|image| image.id)
        .collect();
    for image in context.images().filter(|image| !used.contains(&image.id)) {
        context.add(tree.finding(
            Rule::UnusedImage,
            image.id,
            format!("no configuration uses image `{}`", image.name),
        ));
    }
}
