//! The tree of `-f auto` and `-f auto-conf`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::numbers::cell;
use crate::boot::Role;
use crate::cli::compat::call::{text, VERSION};
use crate::cli::compat::getopt::Parsed;
use crate::content::ImageType;
use crate::diagnostic::{Error, Result};
use crate::fit::format::{ALGO, CONFIGURATIONS, DATA, HASH, IMAGES, KEY_NAME_HINT, SIGNATURE};
use crate::ops::source::Draft;
use crate::payload::Payload;
use crate::tree::{NodeId, Origin, Tree, Value};
use crate::uimage::Label;

/// The options for a file and its address, of each program that is loaded beside the main one.
const FIRMWARE: [(char, char, ImageType); 2] =
    [('y', 'Y', ImageType::TfaBl31), ('z', 'Z', ImageType::Tee)];

type Properties<'a> = Vec<(&'a str, Value)>;

/// A `hash` or `signature` node.
#[derive(Clone)]
struct Subnode {
    name: &'static str,
    properties: Properties<'static>,
}

/// The child that each image gets, and the one that each configuration gets.
struct Protection {
    of_images: Subnode,
    of_configurations: Option<Subnode>,
}

struct Builder<'a> {
    flags: &'a Parsed,
    label: &'a Label,
    protection: Protection,
    draft: Draft,
    images: NodeId,
}

pub fn draft(
    flags: &Parsed,
    label: &Label,
    signs_configurations: bool,
    output: &Path,
) -> Result<Draft> {
    let data =
        flags.last('d').ok_or_else(|| Error::usage("-f auto needs its data: give -d FILE"))?;
    let protection = protection(flags, signs_configurations)?;
    let mut tree = Tree::new(output);
    let description = format!("{} image with one or more FDT blobs", label.kind.title());
    tree[NodeId::ROOT].set("description", Value::string(&description));
    tree[NodeId::ROOT].set("creator", Value::string(&format!("U-Boot mkimage {VERSION}")));
    tree[NodeId::ROOT].set("#address-cells", Value::cell(1));
    let images = add(&mut tree, NodeId::ROOT, IMAGES, Vec::new());
    let draft = Draft::new(tree, Vec::new());
    let mut builder = Builder { flags, label, protection, draft, images };

    let main = builder.main_image(data)?;
    let boards = builder.boards()?;
    let mut shared = vec![(label.kind.name(), Value::string(&main))];
    if let Some(name) = builder.ramdisk()? {
        shared.push((Role::Ramdisk.property(), Value::string(name)));
    }
    let loadables = [vec![main], builder.firmware()?].concat();
    shared.push((Role::Loadable.property(), Value::strings(loadables.iter().map(String::as_str))));
    builder.configurations(boards, shared);
    Ok(builder.draft)
}

fn protection(flags: &Parsed, signs_configurations: bool) -> Result<Protection> {
    let hash = |algo| Subnode { name: HASH, properties: vec![(ALGO, Value::string(algo))] };
    match (text(flags, 'g')?, text(flags, 'o')?) {
        (Some(key), Some(algo)) => {
            let properties = vec![(ALGO, Value::string(algo)), (KEY_NAME_HINT, Value::string(key))];
            let signature = Subnode { name: SIGNATURE, properties };
            Ok(if signs_configurations {
                Protection { of_images: hash("sha1"), of_configurations: Some(signature) }
            } else {
                Protection { of_images: signature, of_configurations: None }
            })
        }
        (None, _) if !signs_configurations => {
            Ok(Protection { of_images: hash("crc32"), of_configurations: None })
        }
        _ => Err(Error::usage("signing with -f auto or auto-conf needs both -g NAME and -o ALGO")),
    }
}

impl Builder<'_> {
    /// Returns its name.
    fn main_image(&mut self, file: &OsStr) -> Result<String> {
        let label = self.label;
        let name = format!("{}-1", label.kind.name());
        let mut properties = vec![described(&label.name), kind(label.kind), self.arch(), self.os()];
        properties.push(compression(label.compression.name()));
        properties.extend(addresses(label.load, label.entry));
        self.image(&name, file, properties)?;
        Ok(name)
    }

    /// Adds each DTB, and returns the properties that its configuration has for itself.
    fn boards(&mut self) -> Result<Vec<Properties<'static>>> {
        let mut boards = Vec::new();
        for (number, file) in (1..).zip(self.flags.all('b')) {
            let name = format!("fdt-{number}");
            let properties =
                vec![stem(file), kind(ImageType::FlatDt), self.arch(), compression("none")];
            self.image(&name, file, properties)?;
            boards.push(vec![stem(file), (Role::Fdt.property(), Value::string(&name))]);
        }
        Ok(boards)
    }

    /// Returns its name, if there is one.
    fn ramdisk(&mut self) -> Result<Option<&'static str>> {
        let Some(file) = self.flags.last('i') else { return Ok(None) };
        // The main image may be a ramdisk too, and two nodes cannot share a name.
        let name = if self.label.kind == ImageType::Ramdisk { "ramdisk-2" } else { "ramdisk-1" };
        self.image(name, file, vec![kind(ImageType::Ramdisk), self.os(), self.arch()])?;
        Ok(Some(name))
    }

    /// Returns their names.
    fn firmware(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for (file, address, role) in FIRMWARE {
            let Some(file) = self.flags.last(file) else { continue };
            let address = cell(self.flags, address)?.unwrap_or(0);
            let mut properties = vec![kind(role), self.os(), self.arch(), stem(file)];
            properties.extend(addresses(address, address));
            let name = format!("{}-{}", role.name(), 1 + u8::from(role == self.label.kind));
            self.image(&name, file, properties)?;
            names.push(name);
        }
        Ok(names)
    }

    /// One for each board, or a single one if there is no DTB.
    fn configurations(
        &mut self,
        mut boards: Vec<Properties<'static>>,
        shared: Properties<'static>,
    ) {
        let tree = &mut self.draft.tree;
        let default = vec![("default", Value::string("conf-1"))];
        let configurations = add(tree, NodeId::ROOT, CONFIGURATIONS, default);
        boards.resize(boards.len().max(1), Vec::new());
        for (number, board) in (1..).zip(boards) {
            let properties = [board, shared.clone()].concat();
            let configuration = add(tree, configurations, &format!("conf-{number}"), properties);
            if let Some(Subnode { name, properties }) = self.protection.of_configurations.clone() {
                add(tree, configuration, name, properties);
            }
        }
    }

    fn image(&mut self, name: &str, file: &OsStr, mut properties: Properties) -> Result<()> {
        properties.push((DATA, Payload::open(file.as_ref())?.into()));
        let image = add(&mut self.draft.tree, self.images, name, properties);
        let subnode = self.protection.of_images.clone();
        add(&mut self.draft.tree, image, subnode.name, subnode.properties);
        self.draft.inputs.push(PathBuf::from(file));
        Ok(())
    }

    fn arch(&self) -> (&'static str, Value) {
        ("arch", Value::string(self.label.arch.name()))
    }

    fn os(&self) -> (&'static str, Value) {
        ("os", Value::string(self.label.os.name()))
    }
}

fn kind(kind: ImageType) -> (&'static str, Value) {
    ("type", Value::string(kind.name()))
}

fn compression(name: &str) -> (&'static str, Value) {
    ("compression", Value::string(name))
}

fn addresses(load: u32, entry: u32) -> [(&'static str, Value); 2] {
    [("load", Value::cell(load)), ("entry", Value::cell(entry))]
}

fn add(tree: &mut Tree, parent: NodeId, name: &str, properties: Properties) -> NodeId {
    let node = tree.add_child(parent, name, Origin::default());
    properties.into_iter().for_each(|(name, value)| tree[node].set(name, value));
    node
}

fn described(text: &[u8]) -> (&'static str, Value) {
    ("description", [text, &[0]].concat().into())
}

/// Describes a file by its name, up to the last dot.
fn stem(file: &OsStr) -> (&'static str, Value) {
    let name = Path::new(file).file_name().unwrap_or_default().as_bytes();
    described(&name[..name.iter().rposition(|&byte| byte == b'.').unwrap_or(name.len())])
}
