//! `dm-verity` nodes: computing the hash tree that follows an image's data, and checking it.

use std::collections::BTreeSet;

use super::format::{
    ALGO, DATA, DATA_BLOCK_SIZE, DIGEST, DM_VERITY, HASH_BLOCK_SIZE, HASH_START_BLOCK,
    NUM_DATA_BLOCKS, SALT,
};
use super::{Fit, Image};
use crate::diagnostic::{Error, Finding, Report, Result, Rule};
use crate::payload::digest::Algorithm;
use crate::payload::verity::{salt_of, Geometry, HashTree};
use crate::payload::Payload;
use crate::tree::{Node, NodeId, Tree, Value};

/// Linux maps a FIT's file system only from a page boundary, and takes no larger block.
pub const PAGE: u64 = 4096;
/// veritysetup's own limits.
const BLOCK_SIZES: std::ops::RangeInclusive<u32> = 512..=512 << 10;
const LONGEST_SALT: usize = 256;

#[derive(Clone, Copy)]
pub struct VerityNode<'a> {
    tree: &'a Tree,
    pub id: NodeId,
    pub node: &'a Node,
    pub image: Image<'a>,
}

/// What a finished node says.
struct Recorded<'a> {
    geometry: Geometry,
    data_size: u64,
    tree_start: u64,
    salt: &'a [u8],
    root: &'a [u8],
}

/// All of the FIT's.
pub fn nodes<'a>(fit: &Fit<'a>) -> Vec<VerityNode<'a>> {
    let of_image = |&image: &Image<'a>| {
        let id = image.verity_node()?;
        Some(VerityNode { tree: fit.tree, id, node: &fit.tree[id], image })
    };
    fit.images.iter().filter_map(of_image).collect()
}

impl<'a> VerityNode<'a> {
    pub fn finding(&self, property: &str, problem: impl std::fmt::Display) -> Finding {
        let message = format!("`{DM_VERITY}` of image `{}` {problem}", self.image.name);
        self.tree.finding_at(Rule::BadVerity, self.id, property, message)
    }

    fn geometry(&self) -> Result<Geometry> {
        let algorithm = self.node.string(ALGO).and_then(Algorithm::parse);
        let Some(algorithm) = algorithm.filter(|&it| it >= Algorithm::Sha1) else {
            let problem = format!("needs sha1, sha256, sha384 or sha512 in `{ALGO}`");
            return Err(self.finding(ALGO, problem).into());
        };
        let (data_block, hash_block) =
            (self.block_size(DATA_BLOCK_SIZE)?, self.block_size(HASH_BLOCK_SIZE)?);
        Ok(Geometry { algorithm, data_block, hash_block })
    }

    fn block_size(&self, property: &str) -> Result<u64> {
        match self.node.cell(property) {
            Some(size) if size.is_power_of_two() && BLOCK_SIZES.contains(&size) => Ok(size.into()),
            _ => {
                let problem = format!("needs a power of two from 512 to 512 KiB in `{property}`");
                Err(self.finding(property, problem).help(format!("write `{property} = <4096>;`")))?
            }
        }
    }

    fn recorded(&self) -> Result<Recorded<'a>> {
        let geometry = self.geometry()?;
        let lacks = |property| {
            let finding = self.finding(property, format!("has no usable `{property}`"));
            Error::from(finding.help("`mkfit build` fills it in; dtc and an older mkimage do not"))
        };
        let count = |property| self.node.cell(property).filter(|&count| count > 0);
        let count = |property| count(property).map(u64::from).ok_or_else(|| lacks(property));
        let bytes = |property| self.node.value(property).map(Value::bytes);
        let root = bytes(DIGEST).filter(|root| root.len() == geometry.algorithm.length());
        let salt = bytes(SALT).filter(|salt| (1..=LONGEST_SALT).contains(&salt.len()));
        Ok(Recorded {
            geometry,
            root: root.ok_or_else(|| lacks(DIGEST))?,
            salt: salt.ok_or_else(|| lacks(SALT))?,
            data_size: count(NUM_DATA_BLOCKS)? * geometry.data_block,
            tree_start: count(HASH_START_BLOCK)? * geometry.hash_block,
        })
    }

    /// What U-Boot would miss in a built image.
    pub fn fault(&self) -> Option<Finding> {
        self.recorded().err()?.findings.pop()
    }

    /// `None` if the data and the tree are what the node says.
    fn damage(&self, recorded: &Recorded) -> Result<Option<Finding>> {
        let (stored, Recorded { geometry, .. }) = (self.image.data().unwrap_or_default(), recorded);
        let problem = if stored.len() < recorded.data_size.max(recorded.tree_start) {
            "it is shorter than its dm-verity node says"
        } else {
            let data = stored.slice(0, recorded.data_size);
            let HashTree { levels, root } =
                geometry.hash_tree(&data, recorded.salt, &self.tree.file())?;
            if root != recorded.root {
                "its data does not match its dm-verity digest"
            } else if !levels.same_bytes(&stored.slice(recorded.tree_start, levels.len()))? {
                "its dm-verity hash tree does not match its data"
            } else {
                return Ok(None);
            }
        };
        let message = format!("image `{}` is damaged: {problem}", self.image.name);
        Ok(Some(self.tree.finding(Rule::HashMismatch, self.id, message)))
    }

    /// `None` if the data has its tree already, as in a source that `extract` wrote.
    fn compute(&self, data: Payload) -> Result<Option<Finished>> {
        let geometry = self.geometry()?;
        if let Some(recorded) = self.recorded().ok().filter(|it| data.len() > it.data_size) {
            let Some(finding) = self.damage(&recorded)? else { return Ok(None) };
            return Err(finding
                .help(format!("for new data, remove `{DIGEST}` from the node"))
                .into());
        }
        self.refuse_unfit_data(&data, geometry)?;
        let salt = match self.node.value(SALT).map(Value::bytes) {
            None | Some([]) => salt_of(&data)?,
            Some(salt) if salt.len() <= LONGEST_SALT => salt.to_vec(),
            Some(_) => Err(self.finding(SALT, "has a salt of more than 256 bytes"))?,
        };
        let hash_tree = geometry.hash_tree(&data, &salt, &self.tree.file())?;
        Ok(Some(Finished { image: self.image.id, node: self.id, geometry, data, salt, hash_tree }))
    }

    fn refuse_unfit_data(&self, data: &Payload, geometry: Geometry) -> Result<()> {
        let unit = geometry.data_block.max(geometry.hash_block);
        if self.image.cipher().is_some() {
            return Err(self
                .finding("", "cannot go with a cipher: Linux reads the stored bytes")
                .into());
        } else if data.is_empty() || data.len() % unit != 0 {
            let problem =
                format!("needs whole blocks of {unit} bytes, and the data has {}", data.len());
            let help = format!("pad the file, as with `truncate -s %{unit} FILE`");
            return Err(self.finding(DATA_BLOCK_SIZE, problem).help(help).into());
        }
        Ok(())
    }
}

struct Finished {
    image: NodeId,
    node: NodeId,
    geometry: Geometry,
    data: Payload,
    salt: Vec<u8>,
    hash_tree: HashTree,
}

impl Finished {
    fn store(mut self, tree: &mut Tree) {
        let (node, length) = (&mut tree[self.node], self.data.len());
        node.set(DIGEST, self.hash_tree.root);
        node.set(SALT, self.salt);
        node.set(NUM_DATA_BLOCKS, Value::cell((length / self.geometry.data_block) as u32));
        node.set(HASH_START_BLOCK, Value::cell((length / self.geometry.hash_block) as u32));
        self.data.append(self.hash_tree.levels);
        tree[self.image].set(DATA, self.data);
    }
}

/// Appends its hash tree to each image that asks for one, and fills in its node.
pub fn compute(tree: &mut Tree, report: &mut Report) {
    let mut finished = Vec::new();
    for node in nodes(&Fit::new(tree)) {
        let Some(data) = node.image.data() else { continue };
        let outcome = report.timed("dm-verity", |_| node.compute(data));
        finished.extend(report.absorb(outcome).flatten());
    }
    finished.into_iter().for_each(|finished| finished.store(tree));
}

/// Reports each image that differs from what its node records, unless it is `damaged` already, and
/// adds it to those. The rules report a node that records too little.
pub fn compare(fit: &Fit, damaged: &mut BTreeSet<NodeId>, report: &mut Report) -> Result<()> {
    for node in nodes(fit) {
        let (Ok(recorded), false) = (node.recorded(), damaged.contains(&node.image.id)) else {
            continue;
        };
        if let Some(finding) = node.damage(&recorded)? {
            damaged.insert(node.image.id);
            report.add(finding);
        }
    }
    Ok(())
}
