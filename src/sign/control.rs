//! U-Boot's control DTB, which holds the keys that the board verifies and decrypts with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::key_node::{KeyNode, Required};
use crate::boot::Role;
use crate::content::{unpack_dtb, Os};
use crate::diagnostic::{Error, Finding, Report, Result, Rule};
use crate::dtb::{self, HeldTree};
use crate::fit::format::{CIPHER, IV, REQUIRED, SIGNATURE};
use crate::fit::{is_fit, Built, Configuration, Fit, Image};
use crate::payload::{Output, Payload};
use crate::tree::{Node, NodeId, Value};

pub(super) const REQUIRED_MODE: &str = "required-mode";
const CIPHER_KEY: &str = "key";
const CIPHER_KEY_LENGTH: &str = "key-len";

pub struct ControlDtb {
    pub(super) path: PathBuf,
    /// In a `u-boot.itb`, the image that holds it.
    pub image: Option<String>,
    held: HeldTree,
}

pub struct KeyEntry {
    id: NodeId,
    pub name: String,
    pub required: Option<Required>,
    pub key: Result<KeyNode, String>,
}

impl ControlDtb {
    /// A DTB, or a `u-boot.bin` that ends in one, to be changed.
    pub fn open(path: &Path) -> Result<Self> {
        let mut all = Self::all_in(&Payload::open(path)?, path)?;
        match all.pop() {
            Some(control) if control.image.is_none() => Ok(control),
            _ => {
                let message = format!(
                    "{} is a FIT, and keys are written only into a DTB or a u-boot.bin",
                    path.display()
                );
                let help = "change U-Boot's DTB, then pack it again, or put it in with `mkfit edit --replace`";
                Err(Finding::new(Rule::WrongFormat, message).in_file(path).help(help).into())
            }
        }
    }

    pub fn is_in(file: &Payload) -> Result<bool> {
        Ok(dtb::is_blob(file)? || dtb::offset_at_end(file)?.is_some())
    }

    /// A `u-boot.itb` has one for each board. Never none.
    pub fn all_in(file: &Payload, path: &Path) -> Result<Vec<Self>> {
        let read = |file: &Payload, image| {
            Ok(Self { path: path.into(), image, held: HeldTree::read(file, path)? })
        };
        let built = dtb::is_blob(file)?.then(|| Built::read(file.clone(), path)).transpose()?;
        let Some(built) = built.filter(|built| is_fit(&built.tree)) else {
            return Ok(vec![read(file, None)?]);
        };
        let images = given_to_u_boot(&Fit::new(&built.tree));
        if images.is_empty() {
            let message =
                format!("{} is a FIT without U-Boot, so it has no control DTB", path.display());
            return Err(Error::new(Rule::UnusableKey, path, message));
        }
        let of_image = |image: Image| {
            let bytes = unpack_dtb(&image.data().unwrap_or_default(), path)?;
            read(&bytes.into(), Some(image.name.into()))
        };
        images.into_iter().map(of_image).collect()
    }

    /// What a message calls it.
    pub fn title(&self) -> String {
        let image = self.image.iter().map(|image| format!("`{image}` in "));
        format!("{}{}", image.collect::<String>(), self.path.display())
    }

    fn signature_node(&self) -> Option<&Node> {
        self.held.tree.child(NodeId::ROOT, SIGNATURE).map(|id| &self.held.tree[id])
    }

    fn key_nodes(&self) -> &[NodeId] {
        self.signature_node().map_or(&[], Node::children)
    }

    /// Whether one required configuration key is enough.
    pub fn any_key_suffices(&self) -> bool {
        self.signature_node().is_some_and(|node| node.string(REQUIRED_MODE) == Some("any"))
    }

    /// The keys that U-Boot can use. One that it cannot does no harm, unless the board needs it.
    pub fn keys(&self) -> Result<Vec<KeyNode>> {
        let nodes = self.key_nodes();
        let (mut keys, mut unusable) = (Vec::new(), Vec::new());
        for &id in nodes {
            match KeyNode::read(&self.held.tree[id]) {
                Ok(key) => keys.push(key),
                Err(problem) => unusable.push((id, problem)),
            }
        }
        let has_other = self.any_key_suffices()
            && keys.iter().any(|key| key.required == Some(Required::Configurations));
        for (id, problem) in unusable {
            let node = &self.held.tree[id];
            let is_needed =
                Required::of(node).is_some_and(|kind| kind == Required::Images || !has_other);
            if is_needed {
                let message = format!(
                    "U-Boot requires the key `{}`, but cannot use it: {problem}",
                    node.name
                );
                return Err(self.held.tree.finding(Rule::UnusableKey, id, message).into());
            }
        }
        Ok(keys)
    }

    pub fn required_nodes(&self) -> BTreeSet<String> {
        let nodes = self.key_nodes().iter().map(|&id| &self.held.tree[id]);
        nodes
            .filter(|node| Required::of(node).is_some())
            .map(|node| node.name.to_string())
            .collect()
    }

    /// Why the first key node is of no use.
    pub fn first_flaw(&self) -> Option<String> {
        let node = &self.held.tree[*self.key_nodes().first()?];
        KeyNode::read(node)
            .err()
            .map(|problem| format!("U-Boot cannot use `{}`: {problem}", node.name))
    }

    pub fn add_key(&mut self, key: &KeyNode, report: &mut Report) {
        let id = self.node(SIGNATURE, &key.own_node_name());
        if key.displaces(&self.held.tree[id]) {
            report.add(self.replacement(id));
        }
        key.write(&mut self.held.tree[id]);
    }

    /// Every key's node, also one that U-Boot cannot use, with the reason.
    pub fn entries(&self) -> Vec<KeyEntry> {
        let nodes = self.key_nodes().iter();
        let entry = |&id: &NodeId| {
            let node = &self.held.tree[id];
            KeyEntry {
                id,
                name: KeyNode::name_of(node).into(),
                required: Required::of(node),
                key: KeyNode::read(node),
            }
        };
        nodes.map(entry).collect()
    }

    pub fn remove_key(&mut self, entry: &KeyEntry) {
        self.held.tree.detach(entry.id);
    }

    /// `add_key` leaves a mark that the node already has.
    pub fn stop_requiring(&mut self, key: &KeyNode) {
        let id = self.node(SIGNATURE, &key.own_node_name());
        self.held.tree[id].remove(REQUIRED);
    }

    pub fn set_any_key_suffices(&mut self, suffices: bool) {
        let id = self.held.tree.child_or_add(NodeId::ROOT, SIGNATURE);
        self.held.tree[id].set(REQUIRED_MODE, Value::string(if suffices { "any" } else { "all" }));
    }

    fn replacement(&self, node: NodeId) -> Finding {
        let message = format!(
            "{} held another key as `{}`, which is now replaced",
            self.path.display(),
            self.held.tree[node].name
        );
        let finding = self.held.tree.finding(Rule::KeyConflict, node, message).certain(false);
        finding.help("that board will refuse the images that were made with the old key; to keep both, give this one another name")
    }

    pub fn add_cipher_key(
        &mut self,
        name: &str,
        key: &[u8],
        iv: Option<&[u8]>,
        report: &mut Report,
    ) {
        let id = self.node(CIPHER, name);
        if self.held.tree[id].value(CIPHER_KEY).is_some_and(|old| old.bytes() != key) {
            report.add(self.replacement(id));
        }
        let node = &mut self.held.tree[id];
        node.set(CIPHER_KEY_LENGTH, Value::cell(key.len() as u32));
        node.set(CIPHER_KEY, key);
        if let Some(iv) = iv {
            node.set(IV, iv);
        }
    }

    fn node(&mut self, parent: &str, name: &str) -> NodeId {
        let parent = self.held.tree.child_or_add(NodeId::ROOT, parent);
        self.held.tree.child_or_add(parent, name)
    }

    pub fn prepare(&self) -> Result<Output> {
        Output::replacing(&self.path, &self.held.to_payload()?)
    }
}

/// For each configuration that has U-Boot its DTB, or else U-Boot itself, which then ends in one.
fn given_to_u_boot<'a>(fit: &Fit<'a>) -> Vec<Image<'a>> {
    let of_configuration = |&configuration: &Configuration<'a>| {
        let u_boot =
            fit.images_of(configuration).into_iter().find(|it| it.os() == Some(Os::UBoot))?;
        Some(fit.first(configuration, Role::Fdt).unwrap_or(u_boot))
    };
    let mut seen = BTreeSet::new();
    fit.configurations.iter().filter_map(of_configuration).filter(|it| seen.insert(it.id)).collect()
}
