//! Properties that must be there, and the shapes of their values.

use super::context::Context;
use super::spelling::slip_for;
use crate::boot::ImageType;
use crate::diagnostic::{Finding, Result, Rule};
use crate::fit::format::{DATA, DATA_OFFSET, DATA_POSITION, DM_VERITY, SOURCE, TIMESTAMP};
use crate::fit::{Image, Role};
use crate::tree::{NodeId, Value};

pub static UNSUPPORTED_NODE: Rule = Rule::fatal(
    "unsupported-node",
    "The source asks for work that mkfit does not do, such as `dm-verity`, or places data itself with `data-offset` or `data-position`. Copying that through would give an image that is not what its source says.",
);

pub fn unsupported_node(context: &mut Context) -> Result<()> {
    let (tree, built) = (context.tree, context.subject.built);
    for image in context.images().filter(|_| !built) {
        // One that another tool has finished is only data now.
        let asks = |&&child: &&NodeId| {
            tree[child].name.starts_with(DM_VERITY) && tree[child].stored.is_none()
        };
        for &child in image.node.children().iter().filter(asks) {
            context.add(tree.finding(
                &UNSUPPORTED_NODE,
                child,
                format!(
                    "image `{}` asks for {DM_VERITY}, which mkfit does not compute",
                    image.name
                ),
            ));
        }
        for property in
            [DATA_OFFSET, DATA_POSITION].into_iter().filter(|property| image.node.has(property))
        {
            let finding = context.about(
                &UNSUPPORTED_NODE,
                image,
                property,
                format!("sets `{property}` itself"),
            );
            context.add(
                finding.help("give `data`, and place it with --external, --align or --position"),
            );
        }
    }
    Ok(())
}

pub static MISSING_PROPERTY: Rule = Rule::error(
    "missing-property",
    "A node lacks a property that its type needs. It is an error where U-Boot stops: the root's `description`; `data`; a kernel's `type`, `arch`, `os`, `compression`, `load` and `entry`; a ramdisk's `os`. It is a warning where only some loaders mind.",
)
.console("Can't get image load address!");

/// The properties that an image needs, each with whether `bootm` stops without it.
pub(super) fn needs(context: &Context, image: Image) -> Vec<(&'static str, bool)> {
    let mut needs = vec![("type", context.is_essential(image))];
    if ![DATA_OFFSET, DATA_POSITION, SOURCE].iter().any(|other| image.node.has(other)) {
        needs.push((DATA, true));
    }
    let placed = [Role::Firmware, Role::Standalone, Role::Loadable]
        .into_iter()
        .any(|role| context.has_role(image, role));
    match image.kind() {
        _ if context.is_started(image) => {
            needs.extend(["arch", "os", "compression", "load", "entry"].map(|name| (name, true)))
        }
        Some(ImageType::Ramdisk) => {
            needs.extend([("os", context.bootm_loads(image, Role::Ramdisk)), ("arch", false)])
        }
        Some(ImageType::FlatDt) if context.bootm_loads(image, Role::Fdt) => {
            needs.push(("arch", false))
        }
        Some(ImageType::X86Setup) => needs.push(("load", context.bootm_loads(image, Role::Setup))),
        Some(
            ImageType::Firmware
            | ImageType::Standalone
            | ImageType::Tee
            | ImageType::TfaBl31
            | ImageType::Kernel,
        ) if placed => needs.push(("load", false)),
        _ => {}
    }
    needs
}

pub fn missing_property(context: &mut Context) -> Result<()> {
    let tree = context.tree;
    let lacks = |node: NodeId, property: &str, subject: &str| -> Finding {
        match slip_for(&tree[node], property) {
            Some(slip) => tree
                .finding_at(&MISSING_PROPERTY, node, slip, format!("{subject} has no `{property}`; it has `{slip}`, which U-Boot does not know"))
                .help(format!("did you mean `{property}`?")),
            None => tree.finding(&MISSING_PROPERTY, node, format!("{subject} has no `{property}`")).help(advice(property)),
        }
    };
    if !tree.root().has("description") {
        context.add(lacks(NodeId::ROOT, "description", "the root node"));
    }
    if context.subject.built && !tree.root().has(TIMESTAMP) {
        context.add_graded(false, lacks(NodeId::ROOT, TIMESTAMP, "the root node"));
    }
    for image in context.images() {
        for (property, stops) in
            needs(context, image).into_iter().filter(|(property, _)| !image.node.has(property))
        {
            context
                .add_graded(stops, lacks(image.id, property, &format!("image `{}`", image.name)));
        }
    }
    Ok(())
}

fn advice(property: &str) -> &'static str {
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

pub static MISSING_DESCRIPTION: Rule = Rule::warning(
    "missing-description",
    "The specification wants a `description` in every image and configuration. `bootm` only prints it, but SPL chooses a configuration by it.",
)
.off_by_default();

pub fn missing_description(context: &mut Context) -> Result<()> {
    let tree = context.tree;
    let nodes = context
        .images()
        .map(|image| image.id)
        .chain(context.configurations().map(|configuration| configuration.id));
    for node in nodes.filter(|&node| !tree[node].has("description")) {
        context.add(tree.finding(
            &MISSING_DESCRIPTION,
            node,
            format!("`{}` has no `description`", tree[node].name),
        ));
    }
    Ok(())
}

pub static WRONG_VALUE_TYPE: Rule = Rule::error(
    "wrong-value-type",
    "A property's value has the wrong shape, such as an address in quotes or a reference where an image's name belongs. U-Boot reads the bytes as the type that it expects.",
)
.console("Unsupported load address size");

fn is_text(value: &Value) -> bool {
    let printable = |string: &[u8]| string.iter().all(|&byte| byte >= b' ');
    value.bytes().strip_suffix(&[0]).is_some_and(|text| {
        text.split(|&byte| byte == 0).all(printable)
            && (text.is_empty() || text.iter().any(|&byte| byte != 0))
    })
}

pub fn wrong_value_type(context: &mut Context) -> Result<()> {
    let tree = context.tree;
    let wrong = |node: NodeId, property: &str, wanted: &str| {
        let name = if node == NodeId::ROOT {
            "the root node".into()
        } else {
            format!("`{}`", tree[node].name)
        };
        tree.finding_at(
            &WRONG_VALUE_TYPE,
            node,
            property,
            format!("`{property}` of {name} must be {wanted}"),
        )
    };
    let not_text = |node: NodeId, property: &str| {
        tree[node].value(property).is_some_and(|value| !is_text(value))
    };
    if tree.root().has("#address-cells")
        && !matches!(tree.root().cell("#address-cells"), Some(1 | 2))
    {
        context.add_graded(false, wrong(NodeId::ROOT, "#address-cells", "<1> or <2>"));
    }
    if let Some(node) = context.fit.configurations_node.filter(|&node| not_text(node, "default")) {
        context.add(wrong(node, "default", "a configuration's name in quotes"));
    }
    for image in context.images() {
        for property in ["type", "arch", "os", "compression"]
            .into_iter()
            .filter(|property| not_text(image.id, property))
        {
            context.add(wrong(image.id, property, "a string"));
        }
        for (property, address) in [("load", image.load()), ("entry", image.entry())] {
            if let (Some(value), None) = (image.node.value(property), address) {
                let help = match value.as_str().filter(|_| is_text(value)) {
                    Some(text) => format!("write `{property} = <{text}>;`, without quotes"),
                    None => format!("it has {} bytes; write `{property} = <0x…>;`, or two cells for a 64-bit address", value.len()),
                };
                context.add(wrong(image.id, property, "an address of one or two cells").help(help));
            }
        }
    }
    for configuration in context.configurations() {
        for role in Role::ALL {
            let property = role.property();
            if tree[configuration.id]
                .value(property)
                .is_some_and(|value| !value.is_empty() && !is_text(value))
            {
                context.add(wrong(configuration.id, property, "the name of an image, in quotes"));
            } else if matches!(role, Role::Kernel | Role::Ramdisk | Role::Setup)
                && configuration.names(role).count() > 1
            {
                context.add_graded(
                    false,
                    wrong(configuration.id, property, "one name: U-Boot loads only the first"),
                );
            }
        }
        if not_text(configuration.id, "compatible") {
            context.add(wrong(configuration.id, "compatible", "a list of strings"));
        }
    }
    Ok(())
}
