//! Names that U-Boot does not know, and so passes over or refuses.

use super::context::Context;
use super::properties::required_properties;
use super::vocabulary::{intended, CONFIGURATION, IMAGE, IN_SIGNATURE, ROOT};
use crate::boot::Role;
use crate::content::{Arch, ImageType, Os};
use crate::diagnostic::{listed, Rule};
use crate::fit::format::{ALGO, ALLOW, CIPHER, CONFIGURATIONS, DM_VERITY, HASH, IMAGES, SIGNATURE};
use crate::fit::{Image, SignatureNode};
use crate::payload::compress::Compression;
use crate::tree::NodeId;

pub fn misspelt_name(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    misspelt_properties(context, NodeId::ROOT, ROOT, &["description"]);
    if let Some(node) = fit.configurations_node {
        misspelt_properties(context, node, &["default", ALLOW], &[]);
    }
    for image in context.images() {
        let needed: Vec<&str> =
            required_properties(context, image).into_iter().map(|need| need.0).collect();
        misspelt_properties(context, image.id, IMAGE, &needed);
        misspelt_children(context, image.id);
    }
    for configuration in context.configurations() {
        misspelt_properties(context, configuration.id, CONFIGURATION, &[]);
        misspelt_children(context, configuration.id);
    }
    for &child in tree.root().children() {
        let meant = intended(&tree[child].name, [IMAGES, CONFIGURATIONS].into_iter());
        if let Some(meant) = meant.filter(|meant| tree.child(NodeId::ROOT, meant).is_none()) {
            let message =
                format!("U-Boot looks for /{meant}, and does not know /{}", tree[child].name);
            context.add(
                tree.finding(Rule::MisspeltName, child, message)
                    .help(format!("did you mean `{meant}`?"))
                    .certain(true),
            );
        }
    }
}

/// `reported` lists the properties whose absence another rule explains.
fn misspelt_properties(
    context: &mut Context,
    id: NodeId,
    known: &[&'static str],
    reported: &[&str],
) {
    let (tree, node) = (context.tree, &context.tree[id]);
    for property in &node.properties {
        let name = property.name.as_str();
        let Some(meant) = intended(name, known.iter().copied())
            .filter(|meant| !reported.contains(meant) && !node.has(meant))
        else {
            continue;
        };
        let loses_image = Role::ALL.iter().any(|role| role.property() == meant)
            && property.value.as_strings().any(|image| context.fit.image(image).is_some());
        let message =
            format!("U-Boot does not know `{name}` in {}, and passes over it", tree.path(id));
        context.add(
            tree.finding_at(Rule::MisspeltName, id, name, message)
                .help(format!("did you mean `{meant}`?"))
                .certain(loses_image || meant.starts_with("mkfit,")),
        );
    }
}

fn misspelt_children(context: &mut Context, parent: NodeId) {
    let tree = context.tree;
    for &child in tree[parent].children() {
        let node = &tree[child];
        if node.name.starts_with(SIGNATURE) || node.base_name() == CIPHER {
            misspelt_properties(context, child, IN_SIGNATURE, &[ALGO]);
        } else if !node.name.starts_with(HASH) && !node.name.starts_with(DM_VERITY) {
            let Some(algo) = node.string(ALGO) else { continue };
            let meant = if algo.contains(',') {
                "signature-1"
            } else if algo.starts_with("aes") {
                CIPHER
            } else {
                "hash-1"
            };
            let message = format!(
                "`{}` in `{}` names an algorithm, but U-Boot does not know a node of this name",
                node.name, tree[parent].name
            );
            context.add(
                tree.finding(Rule::MisspeltName, child, message)
                    .help(format!("did you mean `{meant}`?"))
                    .certain(!meant.starts_with(HASH)),
            );
        }
    }
}

pub fn misplaced_node(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    for node in tree.walk().filter(|&node| tree[node].has(ALGO)) {
        let list = tree[node].parent().and_then(|owner| tree[owner].parent());
        let is_in = |wanted: Option<NodeId>| list.is_some() && (list == wanted || wanted.is_none());
        let owners = match &tree[node] {
            _ if is_in(fit.images_node) => continue,
            own if own.name.starts_with(SIGNATURE) && SignatureNode::new(tree, node).is_idle() => {
                continue
            }
            own if own.name.starts_with(SIGNATURE) && !is_in(fit.configurations_node) => {
                "an image or a configuration"
            }
            own if own.base_name() == CIPHER => "an image",
            _ => continue,
        };
        context.add(tree.finding(
            Rule::MisplacedNode,
            node,
            format!("U-Boot passes over {}: it must be a child of {owners}", tree.path(node)),
        ));
    }
}

pub fn unknown_value(context: &mut Context) {
    let vocabularies: [(&str, Vec<&str>); 4] = [
        ("type", ImageType::ALL.iter().map(|item| item.name()).collect()),
        ("arch", Arch::ALL.iter().map(|item| item.name()).collect()),
        ("os", Os::ALL.iter().map(|item| item.name()).collect()),
        ("compression", Compression::ALL.iter().map(|item| item.name()).collect()),
    ];
    for image in context.images() {
        for property in ["arch", "os"] {
            if image.word(property).is_some_and(|word| word.eq_ignore_ascii_case("invalid")) {
                let problem = format!("has the {property} `invalid`, which no loader starts");
                let finding = context.about(Rule::UnknownValue, image, property, problem);
                context.add(finding.certain(false));
            }
        }
        let known = [
            image.kind().is_some(),
            image.arch().is_some(),
            image.os().is_some(),
            // barebox takes any name, and goes by the data.
            context.part(image).labels.compression.is_some(),
        ];
        for ((property, names), is_known) in vocabularies.iter().zip(known) {
            if !is_known {
                report_unknown_word(context, image, property, names);
            }
        }
    }
}

/// For a property whose value, if it has one, is none of `names`.
fn report_unknown_word(context: &mut Context, image: Image, property: &str, names: &[&str]) {
    let Some(word) = image.word(property).filter(|word| !word.contains(char::is_control)) else {
        return;
    };
    let meant = intended(word, names.iter().copied());
    let valid_names = names.strip_prefix(&["invalid"]).unwrap_or(names);
    let help = match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("U-Boot knows {}", listed(valid_names, 30)),
    };
    let part = context.part(image);
    // SPL never looks at `arch`, and vendors write what they like there.
    let is_read = property != "arch" || part.uses.iter().all(|it| it.with_kernel);
    let stops = meant.is_some() && is_read || property == "compression" || part.is_essential();
    let problem = format!("has the unknown {property} `{word}`");
    let finding = context.about(Rule::UnknownValue, image, property, problem);
    context.add(finding.help(help).certain(stops));
}

pub fn unit_address(context: &mut Context) {
    let tree = context.tree;
    let supports_signatures = context.target.has("FIT_SIGNATURE");
    let signed = context.subject.verifies_signatures || context.fit.has_signature_nodes();
    if !signed && supports_signatures == Some(false) {
        return;
    }
    // One finding stands for all these nodes, and so for the whole file.
    let allowances = &context.report.policy().allowances;
    let is_allowed = |node| allowances.hold_in(&tree.path(node), Rule::UnitAddress);
    let nodes: Vec<NodeId> =
        tree.walk().filter(|&node| tree[node].name.contains('@') && !is_allowed(node)).collect();
    if let (Some(&first), false) = (nodes.first(), is_allowed(NodeId::ROOT)) {
        let names = listed(nodes.iter().map(|&node| format!("`{}`", tree[node].name)), 4);
        let finding = tree.finding(
            Rule::UnitAddress,
            first,
            format!("a U-Boot with signature support refuses an `@` in any node's name: {names}"),
        );
        context.add(
            finding
                .help(format!("write `{}`", tree[first].name.replace('@', "-")))
                .certain(signed || supports_signatures == Some(true)),
        );
    }
}
