//! The tree of `-f auto` and `-f auto-conf`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::cell;
use crate::boot::ImageType;
use crate::cli::compat::call::{text, VERSION};
use crate::cli::compat::getopt::Parsed;
use crate::diagnostic::{Error, Result};
use crate::fit::format::{Role, CONFIGURATIONS, DATA, HASH, IMAGES, SIGNATURE};
use crate::ops::source::Draft;
use crate::payload::Payload;
use crate::tree::{NodeId, Origin, Tree, Value};
use crate::uimage::Label;

/// The options for a file and its address, of each program that is loaded beside the main one.
const FIRMWARE: [(char, char, ImageType); 2] =
    [('y', 'Y', ImageType::TfaBl31), ('z', 'Z', ImageType::Tee)];

type Properties<'a> = Vec<(&'a str, Value)>;

/// A `hash` or `signature` node.
type Seal = (&'static str, Properties<'static>);

struct Builder {
    draft: Draft,
    images: NodeId,
    image_seal: Seal,
}

pub fn draft(
    flags: &Parsed,
    label: &Label,
    signs_configurations: bool,
    output: &Path,
) -> Result<Draft> {
    let data =
        flags.last('d').ok_or_else(|| Error::usage("-f auto needs its data: give -d FILE"))?;
    let (image_seal, configuration_seal) = seals(flags, signs_configurations)?;
    let mut tree = Tree::new(output);
    let description = format!("{} image with one or more FDT blobs", label.kind.title());
    tree[NodeId::ROOT].set("description", Value::string(&description));
    tree[NodeId::ROOT].set("creator", Value::string(&format!("U-Boot mkimage {VERSION}")));
    tree[NodeId::ROOT].set("#address-cells", Value::cell(1));
    let images = add(&mut tree, NodeId::ROOT, IMAGES, Vec::new());
    let mut builder = Builder { draft: Draft::new(tree, Vec::new()), images, image_seal };

    let arch = || ("arch", Value::string(label.arch.name()));
    let os = || ("os", Value::string(label.os.name()));
    let kind = |kind: ImageType| ("type", Value::string(kind.name()));
    let compression = |name| ("compression", Value::string(name));
    let addresses = |load, entry| [("load", Value::cell(load)), ("entry", Value::cell(entry))];

    let main = format!("{}-1", label.kind.name());
    let mut properties = vec![described(&label.name), kind(label.kind), arch(), os()];
    properties.push(compression(label.compression.name()));
    properties.extend(addresses(label.load, label.entry));
    builder.image(&main, data, properties)?;
    let mut boards = Vec::new();
    for (number, file) in (1..).zip(flags.all('b')) {
        let name = format!("fdt-{number}");
        let properties = vec![stem(file), kind(ImageType::FlatDt), arch(), compression("none")];
        builder.image(&name, file, properties)?;
        boards.push(vec![stem(file), (Role::Fdt.property(), Value::string(&name))]);
    }
    let mut loadables = vec![main.clone()];
    let mut shared = vec![(label.kind.name(), Value::string(&main))];
    if let Some(file) = flags.last('i') {
        // The main image may be a ramdisk too, and two nodes cannot share a name.
        let name = if label.kind == ImageType::Ramdisk { "ramdisk-2" } else { "ramdisk-1" };
        builder.image(name, file, vec![kind(ImageType::Ramdisk), os(), arch()])?;
        shared.push((Role::Ramdisk.property(), Value::string(name)));
    }
    for (file, address, role) in FIRMWARE {
        let Some(file) = flags.last(file) else { continue };
        let address = cell(flags, address)?.unwrap_or(0);
        let mut properties = vec![kind(role), os(), arch(), stem(file)];
        properties.extend(addresses(address, address));
        let name = format!("{}-{}", role.name(), 1 + u8::from(role == label.kind));
        builder.image(&name, file, properties)?;
        loadables.push(name);
    }
    shared.push((Role::Loadable.property(), Value::strings(loadables.iter().map(String::as_str))));

    let tree = &mut builder.draft.tree;
    let default = vec![("default", Value::string("conf-1"))];
    let configurations = add(tree, NodeId::ROOT, CONFIGURATIONS, default);
    boards.resize(boards.len().max(1), Vec::new());
    for (number, board) in (1..).zip(boards) {
        let properties = [board, shared.clone()].concat();
        let configuration = add(tree, configurations, &format!("conf-{number}"), properties);
        if let Some((name, properties)) = configuration_seal.clone() {
            add(tree, configuration, name, properties);
        }
    }
    Ok(builder.draft)
}

/// The child that each image gets, and each configuration.
fn seals(flags: &Parsed, signs_configurations: bool) -> Result<(Seal, Option<Seal>)> {
    let hash = |algo| (HASH, vec![("algo", Value::string(algo))]);
    match (text(flags, 'g')?, text(flags, 'o')?) {
        (Some(key), Some(algo)) => {
            let request = [("algo", algo), ("key-name-hint", key)];
            let signature =
                (SIGNATURE, request.map(|(name, text)| (name, Value::string(text))).into());
            Ok(if signs_configurations {
                (hash("sha1"), Some(signature))
            } else {
                (signature, None)
            })
        }
        (None, _) if !signs_configurations => Ok((hash("crc32"), None)),
        _ => Err(Error::usage("signing with -f auto or auto-conf needs both -g NAME and -o ALGO")),
    }
}

impl Builder {
    fn image(&mut self, name: &str, file: &OsStr, mut properties: Properties) -> Result<()> {
        properties.push((DATA, Payload::open(file.as_ref())?.into()));
        let image = add(&mut self.draft.tree, self.images, name, properties);
        add(&mut self.draft.tree, image, self.image_seal.0, self.image_seal.1.clone());
        self.draft.inputs.push(PathBuf::from(file));
        Ok(())
    }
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
