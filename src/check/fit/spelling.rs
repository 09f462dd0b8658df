//! Names that U-Boot does not know, and so passes over or refuses.

use super::context::Context;
use super::properties::needs;
use crate::boot::{Arch, ImageType, Os};
use crate::diagnostic::{listed, nearest, Result, Rule};
use crate::fit::format::{CIPHER, CONFIGURATIONS, DM_VERITY, HASH, IMAGES, SIGNATURE};
use crate::fit::Role;
use crate::payload::compress::Compression;
use crate::tree::{Node, NodeId};

const ROOT: &[&str] = &["description", "timestamp", "#address-cells"];
const IMAGE: &[&str] = &[
    "description",
    "type",
    "data",
    "compression",
    "os",
    "arch",
    "load",
    "entry",
    "compatible",
    "phase",
    "data-size",
    "data-offset",
    "data-position",
    "data-size-unciphered",
    "mkfit,source",
    "mkfit,compress",
];
const CONFIGURATION: &[&str] = &[
    "description",
    "kernel",
    "firmware",
    "fdt",
    "ramdisk",
    "loadables",
    "fpga",
    "script",
    "setup",
    "standalone",
    "compatible",
    "cmdline",
    "load-only",
];
const IN_SIGNATURE: &[&str] = &[
    "algo",
    "key-name-hint",
    "iv-name-hint",
    "sign-images",
    "padding",
    "comment",
    "required",
    "value",
    "iv",
];

/// Words from other tools' vocabularies, which no edit distance would find.
const HABITS: &[(&str, &str)] = &[
    ("initrd", "ramdisk"),
    ("initramfs", "ramdisk"),
    ("dtb", "fdt"),
    ("dtbs", "fdt"),
    ("devicetree", "fdt"),
    ("loadaddr", "load"),
    ("load-address", "load"),
    ("load_addr", "load"),
    ("entrypoint", "entry"),
    ("entry-point", "entry"),
    ("architecture", "arch"),
    ("comp", "compression"),
    ("compress", "compression"),
    ("algorithm", "algo"),
    ("key-name", "key-name-hint"),
    ("configs", "configurations"),
    ("config", "configurations"),
    ("aarch64", "arm64"),
    ("armv7", "arm"),
    ("armv8", "arm64"),
    ("arm32", "arm"),
    ("armhf", "arm"),
    ("i386", "x86"),
    ("amd64", "x86_64"),
    ("riscv64", "riscv"),
    ("riscv32", "riscv"),
    ("mipsel", "mips"),
    ("ppc64", "powerpc"),
    ("fdt", "flat_dt"),
    ("dtb", "flat_dt"),
    ("flatdt", "flat_dt"),
    ("devicetree", "flat_dt"),
    ("gz", "gzip"),
    ("bz2", "bzip2"),
    ("zst", "zstd"),
    ("lzop", "lzo"),
    ("atf", "arm-trusted-firmware"),
    ("optee", "tee"),
];

/// The known word that `word` is a slip for; nothing if it is a known word itself.
fn intended<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let habit = |name: &&str| {
        HABITS.iter().any(|&(habit, meant)| habit.eq_ignore_ascii_case(word) && meant == *name)
    };
    match known.clone().any(|name| name == word) {
        true => None,
        false => known.clone().find(habit).or_else(|| nearest(word, known)),
    }
}

/// The property of `node` that was meant to be `wanted`.
pub(super) fn slip_for<'a>(node: &'a Node, wanted: &str) -> Option<&'a str> {
    let mut names = node.properties.iter().map(|property| property.name.as_str());
    names.find(|name| {
        intended(name, IMAGE.iter().chain(ROOT).chain(IN_SIGNATURE).copied()) == Some(wanted)
    })
}

pub static MISSPELT_NAME: Rule = Rule::warning(
    "misspelt-name",
    "A property or a node has nearly the name of one that U-Boot knows, and that one is missing. U-Boot passes over it in silence. It is an error where an image or a signature is lost by it.",
);

pub fn misspelt_name(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    properties(context, NodeId::ROOT, ROOT, &["description"]);
    if let Some(node) = fit.configurations_node {
        properties(context, node, &["default"], &[]);
    }
    for image in context.images() {
        let needed: Vec<&str> = needs(context, image).into_iter().map(|need| need.0).collect();
        properties(context, image.id, IMAGE, &needed);
        children(context, image.id);
    }
    for configuration in context.configurations() {
        properties(context, configuration.id, CONFIGURATION, &[]);
        children(context, configuration.id);
    }
    for &child in tree.root().children() {
        let meant = intended(&tree[child].name, [IMAGES, CONFIGURATIONS].into_iter());
        if let Some(meant) = meant.filter(|meant| tree.child(NodeId::ROOT, meant).is_none()) {
            let message =
                format!("U-Boot looks for /{meant}, and does not know /{}", tree[child].name);
            context.add_graded(
                true,
                tree.finding(&MISSPELT_NAME, child, message)
                    .help(format!("did you mean `{meant}`?")),
            );
        }
    }
    Ok(())
}

/// `reported` lists the properties whose absence another rule explains.
fn properties(context: &mut Context, id: NodeId, known: &[&'static str], reported: &[&str]) {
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
        context.add_graded(
            loses_image || meant.starts_with("mkfit,"),
            tree.finding_at(&MISSPELT_NAME, id, name, message)
                .help(format!("did you mean `{meant}`?")),
        );
    }
}

fn children(context: &mut Context, parent: NodeId) {
    let tree = context.tree;
    for &child in tree[parent].children() {
        let node = &tree[child];
        if node.name.starts_with(SIGNATURE) || node.base_name() == CIPHER {
            properties(context, child, IN_SIGNATURE, &["algo"]);
        } else if let Some(algo) = node
            .string("algo")
            .filter(|_| !node.name.starts_with(HASH) && !node.name.starts_with(DM_VERITY))
        {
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
            context.add_graded(
                !meant.starts_with(HASH),
                tree.finding(&MISSPELT_NAME, child, message)
                    .help(format!("did you mean `{meant}`?")),
            );
        }
    }
}

pub static MISPLACED_NODE: Rule = Rule::error(
    "misplaced-node",
    "A signature or cipher node stands where U-Boot does not look, often through a misplaced brace, so the image would stay unsigned or in plain text.",
);

pub fn misplaced_node(context: &mut Context) -> Result<()> {
    let (tree, fit) = (context.tree, context.fit);
    for node in tree.walk().filter(|&node| tree[node].has("algo")) {
        let list = tree[node].parent().and_then(|owner| tree[owner].parent());
        let is_in = |wanted: Option<NodeId>| list.is_some() && (list == wanted || wanted.is_none());
        let owners = match &tree[node] {
            _ if is_in(fit.images_node) => continue,
            own if own.name.starts_with(SIGNATURE) && !is_in(fit.configurations_node) => {
                "an image or a configuration"
            }
            own if own.base_name() == CIPHER => "an image",
            _ => continue,
        };
        context.add(tree.finding(
            &MISPLACED_NODE,
            node,
            format!("U-Boot passes over {}: it must be a child of {owners}", tree.path(node)),
        ));
    }
    Ok(())
}

pub static UNKNOWN_VALUE: Rule = Rule::error(
    "unknown-value",
    "`type`, `arch`, `os` or `compression` has a value that the FIT specification does not list. On an image that `bootm` does not look at closely, a name that is no evident slip may be a vendor's, and is a warning.",
)
.console("No Unknown OS AArch64 Kernel Image Image");

pub fn unknown_value(context: &mut Context) -> Result<()> {
    let vocabularies: [(&str, Vec<&str>); 4] = [
        ("type", ImageType::ALL.iter().map(|item| item.name()).collect()),
        ("arch", Arch::ALL.iter().map(|item| item.name()).collect()),
        ("os", Os::ALL.iter().map(|item| item.name()).collect()),
        ("compression", Compression::ALL.iter().map(|item| item.name()).collect()),
    ];
    for image in context.images() {
        let is_invalid = |property: &&str| {
            image.word(property).is_some_and(|word| word.eq_ignore_ascii_case("invalid"))
        };
        for property in ["arch", "os"].into_iter().filter(is_invalid) {
            context.add_graded(
                false,
                context.about(
                    &UNKNOWN_VALUE,
                    image,
                    property,
                    format!("has the {property} `invalid`, which no loader starts"),
                ),
            );
        }
        let known = [
            image.kind().is_some(),
            image.arch().is_some(),
            image.os().is_some(),
            image.compression().is_some(),
        ];
        for ((property, names), _) in vocabularies.iter().zip(known).filter(|(_, known)| !known) {
            let Some(word) = image.word(property).filter(|word| !word.contains(char::is_control))
            else {
                continue;
            };
            let meant = intended(word, names.iter().copied());
            let help = meant.map_or_else(
                || {
                    format!(
                        "U-Boot knows {}",
                        listed(&names[usize::from(names[0] == "invalid")..], 30)
                    )
                },
                |meant| format!("did you mean `{meant}`?"),
            );
            let finding = context
                .about(
                    &UNKNOWN_VALUE,
                    image,
                    property,
                    format!("has the unknown {property} `{word}`"),
                )
                .help(help);
            context.add_graded(
                meant.is_some() || *property == "compression" || context.is_essential(image),
                finding,
            );
        }
    }
    Ok(())
}

pub static UNIT_ADDRESS: Rule = Rule::warning(
    "unit-address",
    "A U-Boot with signature support refuses any FIT with an `@` in a node's name, signed or not, since a search for `a` also finds `a@1`. Write `kernel-1` for `kernel@1`. It is an error in a signed image.",
)
.console("Bad FIT kernel image format! (err=-99)");

pub fn unit_address(context: &mut Context) -> Result<()> {
    let tree = context.tree;
    let supports_signatures = context.target.has("FIT_SIGNATURE");
    let signed = context.subject.verifies_signatures || context.fit.signatures().next().is_some();
    let nodes: Vec<NodeId> = tree.walk().filter(|&node| tree[node].name.contains('@')).collect();
    if let Some(&first) = nodes.first().filter(|_| signed || supports_signatures != Some(false)) {
        let names = listed(nodes.iter().map(|&node| format!("`{}`", tree[node].name)), 4);
        let finding = tree.finding(
            &UNIT_ADDRESS,
            first,
            format!("a U-Boot with signature support refuses an `@` in any node's name: {names}"),
        );
        context.add_graded(
            signed || supports_signatures == Some(true),
            finding.help(format!("write `{}`", tree[first].name.replace('@', "-"))),
        );
    }
    Ok(())
}
