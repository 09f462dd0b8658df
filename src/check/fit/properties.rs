//! Properties that must be there, and the shapes of their values.

use super::context::Context;
use super::vocabulary::misspelling_of;
use crate::boot::{Behaviour, Loader, Part, Role};
use crate::content::ImageType;
use crate::diagnostic::{Advice, Finding, Rule};
use crate::fit::format::{
    DATA, DATA_OFFSET, DATA_POSITION, IMAGE_DATA, INITRAMFS, SOURCE, TIMESTAMP,
};
use crate::fit::{Configuration, Image};
use crate::tree::{Node, NodeId, Tree, Value};

pub fn unsupported_node(context: &mut Context) {
    if context.subject.built {
        return;
    }
    for image in context.images() {
        for property in
            [DATA_OFFSET, DATA_POSITION].into_iter().filter(|property| image.node.has(property))
        {
            let finding = context.about(
                Rule::UnsupportedNode,
                image,
                property,
                format!("sets `{property}` itself"),
            );
            context.add(finding.help("give `data` instead").advise(Advice::ChooseLayout));
        }
    }
}

/// The properties that an image needs, each with whether its loader surely stops without it.
pub(super) fn required_properties(context: &Context, image: Image) -> Vec<(&'static str, bool)> {
    let (part, target) = (context.part(image), context.target);
    let mut needs = Vec::new();
    let in_its_place = [DATA_OFFSET, DATA_POSITION, IMAGE_DATA, SOURCE, INITRAMFS];
    if !in_its_place.iter().any(|other| image.node.has(other)) {
        needs.push((DATA, true));
    }
    if target.is_barebox() {
        needs.push(("type", part.is_essential()));
    }
    if !target.uses_bootm() {
        return needs;
    }
    needs.insert(0, ("type", part.is_essential() || part.bootm_loads_as(Role::Loadable)));
    if part.is_started() {
        needs.extend(["arch", "os", "compression"].map(|name| (name, true)));
        let (is_noload, waives) =
            (part.is(ImageType::KernelNoload), Behaviour::NoloadNeedsNoAddress);
        if !(is_noload && target.surely_has(waives)) {
            needs.extend(
                ["load", "entry"].map(|name| (name, !(is_noload && target.may_have(waives)))),
            );
        }
    } else if part.is(ImageType::Ramdisk) {
        needs.push(("os", part.bootm_loads_as(Role::Ramdisk)));
    } else if part.is(ImageType::X86Setup) {
        needs.push(("load", part.bootm_loads_as(Role::Setup)));
    } else if part.bootm_loads_as(Role::Loadable) && is_code(part) {
        needs.push(("load", false));
    }
    needs
}

fn is_code(part: &Part) -> bool {
    use ImageType::{Firmware, Kernel, Standalone, Tee, TfaBl31};
    matches!(part.labels.kind, Some(Firmware | Standalone | Tee | TfaBl31 | Kernel))
}

pub fn missing_property(context: &mut Context) {
    let tree = context.tree;
    let lacks = |node: NodeId, property: &str, subject: &str| -> Finding {
        match misspelling_of(&tree[node], property) {
            Some(misspelt) => tree
                .finding_at(Rule::MissingProperty, node, misspelt, format!("{subject} has no `{property}`; it has `{misspelt}`, which U-Boot does not know"))
                .help(format!("did you mean `{property}`?")),
            None => tree.finding(Rule::MissingProperty, node, format!("{subject} has no `{property}`")).help(how_to_add(property)),
        }
        .about(property)
    };
    let is_for_bootm = context.target.uses_bootm();
    if !tree.root().has("description") {
        context.add(lacks(NodeId::ROOT, "description", "the root node").certain(is_for_bootm));
    }
    if context.subject.built && is_for_bootm && !tree.root().has(TIMESTAMP) {
        context.add(lacks(NodeId::ROOT, TIMESTAMP, "the root node").certain(false));
    }
    for image in context.images() {
        for (property, stops) in required_properties(context, image)
            .into_iter()
            .filter(|(property, _)| !image.node.has(property))
        {
            let mut finding =
                lacks(image.id, property, &format!("image `{}`", image.name)).certain(stops);
            if !stops && image.kind() == Some(ImageType::KernelNoload) {
                finding = finding.help(format!(
                    "U-Boot before {} stops without it",
                    Behaviour::NoloadNeedsNoAddress.since()
                ));
            }
            context.add(finding);
        }
    }
    // SPL goes through the configurations by their descriptions, and stops at the first that has none.
    for (index, (configuration, plan)) in
        context.configurations().zip(&context.file.plans).enumerate()
    {
        let is_for_spl = context.target.loader_of(context.file.format, plan) == Some(Loader::Spl);
        if is_for_spl && !configuration.node.has("description") {
            let message = format!(
                "configuration `{}` has no `description`, by which SPL picks it",
                configuration.name
            );
            let finding =
                tree.finding_at(Rule::MissingProperty, configuration.id, "description", message);
            context.add(
                finding
                    .certain(index == 0)
                    .help("add one, usually its DTB's file name without `.dtb`"),
            );
        }
    }
}

fn how_to_add(property: &str) -> &'static str {
    match property {
        "description" => "add `description = \"…\";`, without which U-Boot refuses the whole file",
        "data" => "add `data = /incbin/(\"FILE\");`",
        "type" => "add its type, such as `type = \"kernel\";`, \"flat_dt\" or \"ramdisk\"",
        "arch" => "add the board's architecture, such as `arch = \"arm64\";`",
        "os" => "add `os = \"linux\";`, or the system that it is for",
        "compression" => "add `compression = \"none\";`, or the compression that U-Boot must undo",
        "load" => {
            "add `load = <ADDRESS>;`, where U-Boot is to put it; for a kernel_noload, 0 will do"
        }
        "entry" => "add `entry = <ADDRESS>;`, which for Linux is usually the same as `load`",
        _ => "a U-Boot that is built to show dates refuses an image without one",
    }
}

pub fn missing_description(context: &mut Context) {
    let tree = context.tree;
    let nodes = context
        .images()
        .map(|image| image.id)
        .chain(context.configurations().map(|configuration| configuration.id));
    for node in nodes.filter(|&node| !tree[node].has("description")) {
        context.add(tree.finding(
            Rule::MissingDescription,
            node,
            format!("`{}` has no `description`", tree[node].name),
        ));
    }
}

fn is_text(value: &Value) -> bool {
    let printable = |string: &[u8]| string.iter().all(|&byte| byte >= b' ');
    value.bytes().strip_suffix(&[0]).is_some_and(|text| {
        text.split(|&byte| byte == 0).all(printable)
            && (text.is_empty() || text.iter().any(|&byte| byte != 0))
    })
}

fn is_not_text(node: &Node, property: &str) -> bool {
    node.value(property).is_some_and(|value| !is_text(value))
}

fn must_be(tree: &Tree, node: NodeId, property: &str, wanted: &str) -> Finding {
    let name = if node == NodeId::ROOT {
        "the root node".into()
    } else {
        format!("`{}`", tree[node].name)
    };
    let message = format!("`{property}` of {name} must be {wanted}");
    tree.finding_at(Rule::WrongValueType, node, property, message)
}

pub fn wrong_value_type(context: &mut Context) {
    let (tree, root) = (context.tree, context.tree.root());
    if root.has("#address-cells") && !matches!(root.cell("#address-cells"), Some(1 | 2)) {
        context.add(must_be(tree, NodeId::ROOT, "#address-cells", "<1> or <2>").certain(false));
    }
    let configurations = context.fit.configurations_node;
    if let Some(node) = configurations.filter(|&node| is_not_text(&tree[node], "default")) {
        context.add(must_be(tree, node, "default", "a configuration's name in quotes"));
    }
    for image in context.images() {
        value_types_of_image(context, image);
    }
    for configuration in context.configurations() {
        value_types_of_configuration(context, configuration);
    }
}

fn value_types_of_image(context: &mut Context, image: Image) {
    let tree = context.tree;
    for property in ["type", "arch", "os", "compression"] {
        if is_not_text(image.node, property) {
            context.add(must_be(tree, image.id, property, "a string"));
        }
    }
    for (property, address) in [("load", image.load()), ("entry", image.entry())] {
        let (Some(value), None) = (image.node.value(property), address) else { continue };
        let help = match value.as_str() {
            Some(text) if is_text(value) => {
                format!("write `{property} = <{text}>;`, without quotes")
            }
            _ => format!(
                "it has {} bytes; write `{property} = <0x…>;`, or two cells for a 64-bit address",
                value.len()
            ),
        };
        context.add(must_be(tree, image.id, property, "an address of one or two cells").help(help));
    }
}

fn value_types_of_configuration(context: &mut Context, configuration: Configuration) {
    let (tree, node) = (context.tree, configuration.node);
    let wrong = |property, wanted| must_be(tree, configuration.id, property, wanted);
    for role in Role::ALL {
        let property = role.property();
        let takes_one = matches!(role, Role::Kernel | Role::Ramdisk | Role::Setup);
        if node.value(property).is_some_and(|value| !value.is_empty() && !is_text(value)) {
            context.add(wrong(property, "the name of an image, in quotes"));
        } else if takes_one && configuration.names(role).count() > 1 {
            context.add(wrong(property, "one name: U-Boot loads only the first").certain(false));
        }
    }
    let loadables = Role::Loadable.property();
    if configuration.has_kernel()
        && context.target.uses_bootm()
        && node.strings(loadables).any(str::is_empty)
    {
        context.add(
            wrong(loadables, "names of images: `bootm` stops at an empty one")
                .help("leave the property out"),
        );
    }
    if is_not_text(node, "compatible") {
        context.add(wrong("compatible", "a list of strings"));
    }
}
