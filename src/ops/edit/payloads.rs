//! Gives a FIT's images new data, stored as the old was.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::properties::change_board;
use super::request::Change;
use crate::content::ImageType;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::dtb::{self, HeldTree};
use crate::dts::{self, Compiler};
use crate::fit::format::{DATA, DIGEST, IMAGE_DATA, IV, PLAIN_SIZE, SALT};
use crate::fit::{sharing, verity, Fit, Image};
use crate::ops::inputs::{DeviceTree, Initramfs};
use crate::payload::compress::{compress, compress_as_legacy_lz4, unpack_whole, Container};
use crate::payload::Payload;
use crate::tree::{NodeId, Tree};

pub(super) struct Editor<'a> {
    pub tree: Tree,
    pub inputs: Vec<PathBuf>,
    /// The images that have new data.
    pub changed: BTreeSet<NodeId>,
    /// Those of them that owe nothing to the old.
    pub replaced: BTreeSet<NodeId>,
    source: &'a dts::Options,
    output: &'a Path,
}

impl<'a> Editor<'a> {
    pub fn new(tree: Tree, source: &'a dts::Options, output: &'a Path) -> Self {
        let (inputs, changed, replaced) = Default::default();
        Self { tree, inputs, changed, replaced, source, output }
    }

    pub fn replace(&mut self, name: &str, file: &Path, report: &mut Report) -> Result<()> {
        let image = Fit::new(&self.tree).image_named(name)?;
        let (id, kind) = (image.id, image.kind());
        let data = match kind {
            Some(ImageType::FlatDt) => self.read_dtb(id, file, report)?.into(),
            Some(ImageType::Ramdisk) => {
                let initramfs = Initramfs { paths: vec![file.into()], compression: None };
                initramfs.read(&[self.output], &mut self.inputs, report)?.unwrap_or_default()
            }
            _ => Payload::open(file)?,
        };
        self.inputs.push(file.into());
        let stored = self.store(id, data, file)?;
        self.replaced.extend(stored);
        Ok(())
    }

    /// A source gets its symbols if the image's old DTB has them.
    pub fn read_dtb(&mut self, image: NodeId, file: &Path, report: &mut Report) -> Result<Vec<u8>> {
        let old = Image::new(&self.tree, image).device_tree();
        let old = old.and_then(|bytes| dtb::read(&bytes, file));
        let has_symbols = old.is_ok_and(|old| old.child(NodeId::ROOT, "__symbols__").is_some());
        let symbols = self.source.symbols || has_symbols;
        let compiler = Compiler::new(dts::Options { symbols, ..self.source.clone() });
        self.inputs.push(file.into());
        DeviceTree::open(file, &compiler, report)?.into_board(file, &mut self.inputs)?.to_bytes()
    }

    pub fn change_dtb(
        &mut self,
        name: &str,
        changes: &[&Change],
        report: &mut Report,
    ) -> Result<()> {
        let image = Fit::new(&self.tree).image_named(name)?;
        let (id, path) = (image.id, self.tree.file());
        let mut held = HeldTree::read(&image.device_tree()?.into(), &path)?;
        let (compiler, mut own) = (Compiler::new(self.source.clone()), report.fork());
        let changed = change_board(&mut held.tree, changes, &compiler, &mut self.inputs, &mut own);
        report.merge(own, Some(name));
        changed?;
        self.store(id, held.to_payload()?, &path).map(drop)
    }

    /// Gives the images that now have this data: this one, and those that name it in `image-data`.
    pub fn store(&mut self, id: NodeId, data: Payload, file: &Path) -> Result<Vec<NodeId>> {
        let data = packed_like(Image::new(&self.tree, id), data, file)?;
        self.tree[id].remove(IMAGE_DATA);
        let fit = Fit::new(&self.tree);
        let shares = |image: &&Image| {
            image.id == id || sharing::owner(&fit, **image).is_some_and(|it| it.id == id)
        };
        let images: Vec<NodeId> = fit.images.iter().filter(shares).map(|image| image.id).collect();
        for &image in &images {
            self.forget_old_data(image);
            self.tree[image].set(DATA, data.clone());
            self.changed.insert(image);
        }
        Ok(images)
    }

    /// An IV must not serve two plain texts.
    fn forget_old_data(&mut self, id: NodeId) {
        let image = Image::new(&self.tree, id);
        let (cipher, verity) = (image.cipher().map(|cipher| cipher.id), image.verity_node());
        let stale = [(Some(id), PLAIN_SIZE), (cipher, IV), (verity, DIGEST), (verity, SALT)];
        for (node, property) in stale {
            if let Some(node) = node {
                self.tree[node].remove(property);
            }
        }
    }

    pub fn finish(&mut self, report: &mut Report) {
        let lacks_tree = |node: &verity::VerityNode| !node.node.has(DIGEST);
        if verity::nodes(&Fit::new(&self.tree)).iter().any(lacks_tree) {
            verity::compute(&mut self.tree, report);
        }
    }
}

/// `data` in the compression that the image has. Linux unpacks a ramdisk, so that stays as it comes.
fn packed_like(image: Image, data: Payload, file: &Path) -> Result<Payload> {
    let (given, old) = (Container::of(&data)?, Container::of(&image.data().unwrap_or_default())?);
    let is_plain = image.word("compression").is_none_or(|word| word == "none");
    // Encrypted data does not show its container.
    let is_as_labelled =
        image.is_encrypted() && given.and_then(Container::compression) == image.packing();
    let can_stay = if is_plain {
        !image.is_kernel()
    } else {
        given.is_some() && (given == old || is_as_labelled)
    };
    if can_stay {
        return Ok(data);
    }
    let plain = given.map_or(Ok(data.clone()), |container| {
        unpack_whole(&data, container, dtb::MAX_SIZE, file)
    })?;
    match (old, image.packing()) {
        _ if is_plain => Ok(plain),
        (Some(Container::Lz4Legacy), _) => compress_as_legacy_lz4(&plain, file),
        (_, Some(compression)) => compress(&plain, compression, file),
        (_, None) => {
            let word = image.word("compression").unwrap_or_default();
            let message = format!("image `{}` has compression `{word}`, which mkfit does not write; give a file that has it already", image.name);
            Err(Error::new(Rule::Unsupported, file, message))
        }
    }
}
