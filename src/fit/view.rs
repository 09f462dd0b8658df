//! A FIT's images and configurations, read as U-Boot reads them. Nothing here assumes that they are sound.

use std::collections::{HashMap, HashSet};

use super::format::{Role, CIPHER, CONFIGURATIONS, DATA, HASH, IMAGES, PLAIN_SIZE, SIGNATURE};
use crate::boot::{Arch, ImageType, Os};
use crate::diagnostic::{did_you_mean, listed, rule, Finding, Result};
use crate::payload::compress::Compression;
use crate::payload::digest::Algorithm;
use crate::payload::Payload;
use crate::tree::{Node, NodeId, Tree, Value};

pub struct Fit<'a> {
    pub tree: &'a Tree,
    pub images: Vec<Image<'a>>,
    pub configurations: Vec<Configuration<'a>>,
    pub images_node: Option<NodeId>,
    pub configurations_node: Option<NodeId>,
    image_names: HashMap<&'a str, NodeId>,
    configuration_names: HashMap<&'a str, NodeId>,
}

#[derive(Clone, Copy)]
pub struct Image<'a> {
    tree: &'a Tree,
    pub id: NodeId,
    pub node: &'a Node,
    pub name: &'a str,
}

#[derive(Clone, Copy)]
pub struct Configuration<'a> {
    tree: &'a Tree,
    pub id: NodeId,
    pub node: &'a Node,
    pub name: &'a str,
}

impl<'a> Fit<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let (images_node, configurations_node) =
            (tree.child(NodeId::ROOT, IMAGES), tree.child(NodeId::ROOT, CONFIGURATIONS));
        let children = |parent: Option<NodeId>| {
            parent.map_or(&[][..], |parent| tree[parent].children()).iter().copied()
        };
        let names = |parent| {
            let mut names = HashMap::new();
            for id in children(parent) {
                // A search for `a` also finds `a@1`, and the first match wins.
                names.entry(tree[id].name.as_str()).or_insert(id);
                names.entry(tree[id].base_name()).or_insert(id);
            }
            names
        };
        Self {
            tree,
            images: children(images_node).map(|id| Image::new(tree, id)).collect(),
            configurations: children(configurations_node)
                .map(|id| Configuration::new(tree, id))
                .collect(),
            images_node,
            configurations_node,
            image_names: names(images_node),
            configuration_names: names(configurations_node),
        }
    }

    /// Narrows the lists to one configuration and its images.
    pub fn only(mut self, name: Option<&str>) -> Result<Self> {
        if let Some(name) = name {
            let configuration = self.configuration_named(name)?;
            self.images = self.images_of(configuration);
            self.configurations = vec![configuration];
        }
        Ok(self)
    }

    pub fn image(&self, name: &str) -> Option<Image<'a>> {
        self.image_names.get(name).map(|&id| Image::new(self.tree, id))
    }

    pub fn configuration(&self, name: &str) -> Option<Configuration<'a>> {
        self.configuration_names.get(name).map(|&id| Configuration::new(self.tree, id))
    }

    /// The configuration that the user asked for.
    pub fn configuration_named(&self, name: &str) -> Result<Configuration<'a>> {
        self.configuration(name).ok_or_else(|| {
            let names = || self.configurations.iter().map(|configuration| configuration.name);
            let help = did_you_mean(name, names())
                .or_else(|| names().next().map(|_| format!("it has {}", listed(names(), 8))));
            let finding =
                Finding::new(&rule::MALFORMED, format!("the image has no configuration `{name}`"));
            finding.in_file(self.tree.file()).maybe_help(help).into()
        })
    }

    pub fn default_name(&self) -> Option<&'a str> {
        self.tree[self.configurations_node?].strings("default").next()
    }

    pub fn default(&self) -> Option<Configuration<'a>> {
        self.configuration(self.default_name()?)
    }

    /// The images that a configuration uses in one role, as far as they exist.
    pub fn in_role(
        &self,
        configuration: Configuration<'a>,
        role: Role,
    ) -> impl Iterator<Item = Image<'a>> + '_ {
        configuration.names(role).filter_map(|name| self.image(name))
    }

    pub fn first(&self, configuration: Configuration<'a>, role: Role) -> Option<Image<'a>> {
        self.image(configuration.names(role).next()?)
    }

    pub fn roles(
        &self,
        configuration: Configuration<'a>,
    ) -> impl Iterator<Item = (Role, Image<'a>)> + '_ {
        Role::ALL
            .into_iter()
            .flat_map(move |role| self.in_role(configuration, role).map(move |image| (role, image)))
    }

    /// Every image that any property names, a vendor's too, each once. A signature must cover these.
    pub fn images_of(&self, configuration: Configuration<'a>) -> Vec<Image<'a>> {
        let mut seen = HashSet::new();
        let properties = configuration.node.properties.iter();
        properties
            .filter(|property| {
                !matches!(property.name.as_str(), "description" | "compatible" | "default")
            })
            .flat_map(|property| property.value.bytes().split(|&byte| byte == 0))
            .filter_map(|name| self.image(std::str::from_utf8(name).ok()?))
            .filter(|image| seen.insert(image.id))
            .collect()
    }

    /// Every signature node with the node that it signs, the images' first.
    pub fn signatures(&self) -> impl Iterator<Item = (NodeId, NodeId)> + '_ {
        let owners = self
            .images
            .iter()
            .map(|image| image.id)
            .chain(self.configurations.iter().map(|configuration| configuration.id));
        owners.flat_map(|owner| {
            children_starting(self.tree, owner, SIGNATURE).map(move |signature| (owner, signature))
        })
    }
}

fn children_starting<'a>(
    tree: &'a Tree,
    parent: NodeId,
    start: &'a str,
) -> impl Iterator<Item = NodeId> + 'a {
    tree[parent]
        .children()
        .iter()
        .copied()
        .filter(move |&child| tree[child].name.starts_with(start))
}

impl<'a> Image<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        Self { tree, id, node: &tree[id], name: &tree[id].name }
    }

    pub fn data(&self) -> Option<Payload> {
        self.node.value(DATA).map(Value::to_payload)
    }

    /// The stored size.
    pub fn size(&self) -> u64 {
        self.node.value(DATA).map_or(0, Value::len)
    }

    pub fn word(&self, property: &str) -> Option<&'a str> {
        self.node.strings(property).next()
    }

    pub fn kind(&self) -> Option<ImageType> {
        ImageType::parse(self.word("type")?)
    }

    pub fn is_kernel(&self) -> bool {
        matches!(self.kind(), Some(ImageType::Kernel | ImageType::KernelNoload))
    }

    pub fn arch(&self) -> Option<Arch> {
        Arch::parse(self.word("arch")?)
    }

    pub fn os(&self) -> Option<Os> {
        Os::parse(self.word("os")?)
    }

    pub fn compression(&self) -> Option<Compression> {
        Compression::parse(self.word("compression")?)
    }

    /// The compression, unless it is `none`, missing or unknown.
    pub fn packing(&self) -> Option<Compression> {
        self.compression().filter(|&compression| compression != Compression::None)
    }

    pub fn load(&self) -> Option<u64> {
        self.address("load")
    }

    pub fn entry(&self) -> Option<u64> {
        self.address("entry")
    }

    /// A quoted number can happen to be as long as one or two cells; it is no address.
    fn address(&self, property: &str) -> Option<u64> {
        let quoted = |value: &Value| {
            (value.len() == 8 || value.bytes().starts_with(b"0x"))
                && value
                    .as_str()
                    .is_some_and(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        };
        self.node.value(property).filter(|value| !quoted(value))?.as_number()
    }

    pub fn hashes(&self) -> impl Iterator<Item = NodeId> + 'a {
        children_starting(self.tree, self.id, HASH)
    }

    /// The hashes that a loader checks: it skips a node marked `ignore`.
    pub fn checked_hashes(&self) -> impl Iterator<Item = Algorithm> + 'a {
        let tree = self.tree;
        self.hashes()
            .filter(move |&hash| tree[hash].cell("ignore") != Some(1))
            .filter_map(move |hash| super::hashes::algorithm(&tree[hash]))
    }

    pub fn signatures(&self) -> impl Iterator<Item = NodeId> + 'a {
        children_starting(self.tree, self.id, SIGNATURE)
    }

    pub fn cipher(&self) -> Option<NodeId> {
        self.node.children().iter().copied().find(|&child| self.tree[child].base_name() == CIPHER)
    }

    pub fn is_encrypted(&self) -> bool {
        self.node.has(PLAIN_SIZE)
    }
}

impl<'a> Configuration<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        Self { tree, id, node: &tree[id], name: &tree[id].name }
    }

    /// Generators write an empty list as `""`.
    pub fn names(&self, role: Role) -> impl Iterator<Item = &'a str> {
        self.node.strings(role.property()).filter(|name| !name.is_empty())
    }

    /// Whether `bootm` starts it. Others are for SPL, or add overlays or scripts.
    pub fn has_kernel(&self) -> bool {
        self.names(Role::Kernel).next().is_some()
    }

    pub fn signatures(&self) -> impl Iterator<Item = NodeId> + 'a {
        children_starting(self.tree, self.id, SIGNATURE)
    }
}
