//! A FIT's images and configurations, read as U-Boot reads them. Nothing here assumes that they are sound.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::format::{CIPHER, CONFIGURATIONS, DATA, DM_VERITY, HASH, IMAGES, PLAIN_SIZE, SIGNATURE};
use super::subnodes::{CipherNode, HashNode, SignatureNode};
use crate::boot::Role;
use crate::content::{unpack_dtb, Arch, ImageType, Os};
use crate::diagnostic::{did_you_mean, listed, Finding, Result, Rule};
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
    /// Such as `board#overlay`, if the configurations are those that this names together.
    pub joined_name: Option<&'a str>,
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
            joined_name: None,
            image_names: names(images_node),
            configuration_names: names(configurations_node),
        }
    }

    /// Narrows the lists to one configuration and its images, or to several, as in `board#overlay`.
    pub fn only(mut self, name: Option<&'a str>) -> Result<Self> {
        let Some(name) = name else { return Ok(self) };
        self.configurations = self.configurations_named(name)?;
        let (mut seen, chosen) = (HashSet::new(), self.configurations.iter());
        self.images = chosen
            .flat_map(|&it| self.images_of(it))
            .filter(|image| seen.insert(image.id))
            .collect();
        self.joined_name = (self.configurations.len() > 1).then_some(name);
        Ok(self)
    }

    /// As U-Boot reads `board#overlay`. With nothing before the first `#`, that is the default.
    pub fn configurations_named(&self, names: &str) -> Result<Vec<Configuration<'a>>> {
        if let Some(only) = self.configuration(names) {
            return Ok(vec![only]);
        }
        let named = |(index, name): (usize, &str)| match self.default() {
            Some(default) if index == 0 && name.is_empty() && names.contains('#') => Ok(default),
            _ => self.configuration_named(name),
        };
        names.split('#').enumerate().map(named).collect()
    }

    pub fn image(&self, name: &str) -> Option<Image<'a>> {
        self.image_names.get(name).map(|&id| Image::new(self.tree, id))
    }

    /// For a name that the user gave.
    pub fn image_named(&self, name: &str) -> Result<Image<'a>> {
        self.image(name).ok_or_else(|| {
            let names = || self.images.iter().map(|image| image.name);
            let help = did_you_mean(name, names())
                .unwrap_or_else(|| format!("there are {}", listed(names(), 8)));
            Finding::new(Rule::UnknownPlace, format!("there is no image `{name}`"))
                .in_file(self.tree.file())
                .help(help)
                .into()
        })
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
                Finding::new(Rule::Malformed, format!("the image has no configuration `{name}`"));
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

    /// Every signature node that is not idle, the images' first.
    pub fn signatures(&self) -> impl Iterator<Item = SignatureNode<'a>> + '_ {
        let of_images = self.images.iter().flat_map(Image::signatures);
        of_images.chain(self.configurations.iter().flat_map(Configuration::signatures))
    }

    pub fn has_signature_nodes(&self) -> bool {
        self.signatures().next().is_some()
    }

    /// The nodes that are signatures only by their names. No other method gives them.
    pub fn idle_signatures(&self) -> impl Iterator<Item = SignatureNode<'a>> + '_ {
        let images = self.images.iter().map(|image| image.id);
        let owners = images.chain(self.configurations.iter().map(|it| it.id));
        owners.flat_map(|owner| signature_nodes(self.tree, owner)).filter(SignatureNode::is_idle)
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

fn signature_nodes(tree: &Tree, owner: NodeId) -> impl Iterator<Item = SignatureNode<'_>> {
    children_starting(tree, owner, SIGNATURE).map(move |id| SignatureNode::new(tree, id))
}

fn signatures_of(tree: &Tree, owner: NodeId) -> impl Iterator<Item = SignatureNode<'_>> {
    signature_nodes(tree, owner).filter(|signature| !signature.is_idle())
}

impl<'a> Image<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        Self { tree, id, node: &tree[id], name: &tree[id].name }
    }

    pub fn data(&self) -> Option<Payload> {
        self.node.value(DATA).map(Value::to_payload)
    }

    pub fn file(&self) -> PathBuf {
        self.tree.file()
    }

    /// Its bytes, unpacked, where the user has named it as a DTB.
    pub fn device_tree(&self) -> Result<Vec<u8>> {
        let refuse = |problem| {
            Err(self
                .tree
                .finding(Rule::UnknownPlace, self.id, format!("image `{}` {problem}", self.name))
                .into())
        };
        if self.is_encrypted() {
            return refuse("is encrypted, so mkfit cannot look into it");
        } else if self.kind().is_some_and(|kind| kind != ImageType::FlatDt) {
            return refuse("is no device tree");
        }
        unpack_dtb(&self.data().unwrap_or_default(), &self.file())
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
        let value = self.node.value(property)?;
        let is_word = value
            .as_str()
            .is_some_and(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let is_quoted_digit =
            matches!(value.bytes(), [b'0', b'x', digit, 0] if digit.is_ascii_hexdigit());
        if value.len() == 8 && is_word || is_quoted_digit {
            return None;
        }
        value.as_number()
    }

    pub fn hashes(&self) -> impl Iterator<Item = HashNode<'a>> + 'a {
        let tree = self.tree;
        children_starting(tree, self.id, HASH).map(move |id| HashNode::new(tree, id))
    }

    /// The hashes that a loader checks: it skips a node marked `uboot-ignore`.
    pub fn checked_hashes(&self) -> impl Iterator<Item = Algorithm> + 'a {
        self.hashes().filter(|hash| !hash.is_ignored()).filter_map(|hash| hash.algorithm())
    }

    pub fn signatures(&self) -> impl Iterator<Item = SignatureNode<'a>> + 'a {
        signatures_of(self.tree, self.id)
    }

    pub fn cipher(&self) -> Option<CipherNode<'a>> {
        let id = self.node.children().iter().find(|&&id| self.tree[id].base_name() == CIPHER)?;
        Some(CipherNode::new(self.tree, *id))
    }

    pub fn verity_node(&self) -> Option<NodeId> {
        self.node.children().iter().copied().find(|&id| self.tree[id].base_name() == DM_VERITY)
    }

    pub fn is_encrypted(&self) -> bool {
        self.node.has(PLAIN_SIZE)
    }

    /// Whether it has a cipher node, and its data is still plain.
    pub fn awaits_encryption(&self) -> bool {
        self.cipher().is_some() && !self.is_encrypted()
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

    pub fn has_signature_node(&self) -> bool {
        self.signatures().next().is_some()
    }

    pub fn signatures(&self) -> impl Iterator<Item = SignatureNode<'a>> + 'a {
        signatures_of(self.tree, self.id)
    }
}
