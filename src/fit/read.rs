//! Reads a built image, and refuses one that two loaders could read in two ways.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::format::{DATA, DATA_PLACES, DATA_POSITION, DATA_SIZE, IMAGES};
use super::location::detach_location;
use super::{Fit, Placement};
use crate::diagnostic::{Error, Finding, Result, Rule};
use crate::dtb::{self, Header, ImageTree, MAX_SIZE};
use crate::payload::{Payload, Piece};
use crate::tree::{NodeId, Stored, Tree};

/// Ten thousand real signatures cover about 10 MiB.
const MOST_SIGNED_BYTES: u64 = 1 << 30;
/// Each image is hashed by itself, so shared data counts for each.
const MOST_SHARED_BYTES: u64 = 8 << 30;

/// Whether a tree is meant as a FIT, perhaps a faulty one, and not as a board's description.
pub fn is_fit(tree: &Tree) -> bool {
    let holds_data = |node: NodeId| {
        tree[node].children().iter().any(|&child| tree[child].has(DATA) && tree[child].has("type"))
    };
    tree.root().children().iter().any(|&child| tree[child].name == IMAGES || holds_data(child))
}

/// Whether bytes that cannot be read as a tree show the start of a FIT's nodes, or one of its names.
pub fn has_traces(head: &[u8]) -> bool {
    let traces: [&[u8]; 3] =
        [b"\0\0\0\x01images\0", b"\0\0\0\x01configurations\0", b"\0data-size\0"];
    traces.iter().any(|trace| memchr::memmem::find(head, trace).is_some())
}

/// An image from a file. In its tree every image has `data`, wherever the file keeps that.
pub struct Built {
    pub tree: Tree,
    pub header: Header,
    pub file: Payload,
    /// The images whose data lies outside the tree.
    pub external: Vec<External>,
}

#[derive(Clone, Copy, Debug)]
pub struct External {
    pub image: NodeId,
    /// From the start of the file.
    pub start: u64,
    pub size: u64,
    /// Given by `data-position`, not `data-offset`.
    pub fixed: bool,
}

impl Built {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(Payload::open(path)?, path)
    }

    pub fn read(file: Payload, path: &Path) -> Result<Self> {
        let ImageTree { tree, header, slack } = dtb::read_image(&file, path)?;
        let mut built = Self { tree, header, file, external: Vec::new() };
        if !is_fit(&built.tree) {
            return Ok(built);
        }
        refuse_duplicates(&built.tree)?;
        refuse_endless_signing(&Fit::new(&built.tree))?;
        refuse_slack_under_signature(&built.tree, slack)?;
        let mut findings = Vec::new();
        for image in Fit::new(&built.tree).images {
            match built.locate(image.id) {
                Ok(external) => built.external.extend(external),
                Err(error) => findings.extend(error.findings),
            }
        }
        findings.extend(built.overlaps());
        if built.external.iter().map(|external| external.size).sum::<u64>() > MOST_SHARED_BYTES {
            let message = "its images share their data, and together take more than 8 GiB";
            findings.push(Finding::new(Rule::Limit, message).in_file(path));
        }
        if !findings.is_empty() {
            return Err(Error { findings });
        }
        for external in &built.external {
            detach_location(
                &mut built.tree,
                external.image,
                built.file.slice(external.start, external.size),
            );
        }
        Ok(built)
    }

    pub fn placement(&self) -> Placement {
        Placement {
            size: self.file.len(),
            tree_size: self.header.total_size.into(),
            offsets: self.offsets(),
        }
    }

    /// Where `data-offset` counts from.
    pub fn tree_end(&self) -> u64 {
        u64::from(self.header.total_size).next_multiple_of(4)
    }

    fn locate(&self, image: NodeId) -> Result<Option<External>> {
        let node = &self.tree[image];
        let refuse = |rule, problem: String| {
            Err(self.tree.finding(rule, image, format!("image `{}` {problem}", node.name)).into())
        };
        let places: Vec<&str> = DATA_PLACES.into_iter().filter(|place| node.has(place)).collect();
        let place = match places[..] {
            [] | [DATA] => return Ok(None),
            [place] => place,
            _ => {
                return refuse(
                    Rule::AmbiguousImage,
                    format!(
                        "has its data in two places: it has both `{}` and `{}`",
                        places[0], places[1]
                    ),
                )
            }
        };
        let (Some(offset), Some(size)) =
            (node.cell(place).map(u64::from), node.cell(DATA_SIZE).map(u64::from))
        else {
            return refuse(
                Rule::Malformed,
                format!("needs one cell each in `{place}` and `{DATA_SIZE}`"),
            );
        };
        let fixed = place == DATA_POSITION;
        let start = if fixed { offset } else { self.tree_end() + offset };
        if start + size > self.file.len() {
            let (end, length) = (start + size, self.file.len());
            refuse(Rule::Malformed, format!("lies outside the file, which is truncated or damaged: its data ends at byte {end}, and there are {length}"))
        } else if start + size > MAX_SIZE {
            refuse(Rule::Limit, "ends past 2 GiB, which U-Boot cannot address".into())
        } else if start < self.header.total_size.into() {
            refuse(Rule::AmbiguousImage, format!("has a `{place}` that overlaps the tree"))
        } else {
            Ok(Some(External { image, start, size, fixed }))
        }
    }

    fn overlaps(&self) -> Vec<Finding> {
        let mut sorted: Vec<&External> =
            self.external.iter().filter(|external| external.size > 0).collect();
        sorted.sort_by_key(|external| (external.start, external.size));
        // Several images may share the very same bytes.
        sorted.dedup_by_key(|external| (external.start, external.size));
        let clashes = sorted.windows(2).filter(|pair| pair[0].start + pair[0].size > pair[1].start);
        let describe = |pair: &[&External]| {
            let [first, second] = [0, 1].map(|index| &self.tree[pair[index].image].name);
            self.tree.finding(
                Rule::AmbiguousImage,
                pair[1].image,
                format!("the data of images `{first}` and `{second}` overlap in the file"),
            )
        };
        clashes.map(describe).collect()
    }

    /// Where each image's data starts in the file.
    pub fn offsets(&self) -> HashMap<NodeId, u64> {
        let start = |data: &Payload| match data.pieces() {
            [Piece::Range { offset, input, .. }] if input.path().is_some() => Some(*offset),
            _ => None,
        };
        Fit::new(&self.tree)
            .images
            .iter()
            .filter_map(|image| Some((image.id, start(&image.data()?)?)))
            .collect()
    }
}

/// U-Boot minds this only when it works out what a configuration's signature covers.
fn refuse_slack_under_signature(tree: &Tree, slack: u64) -> Result<()> {
    if slack > 0 && Fit::new(tree).signatures().any(|it| it.signs_configuration() && it.is_signed())
    {
        let message = format!(
            "{} is damaged: its structure size runs {slack} bytes past its end token, so U-Boot verifies none of its signatures",
            tree.file().display()
        );
        return Err(Error::new(Rule::Malformed, &tree.file(), message));
    }
    Ok(())
}

fn refuse_duplicates(tree: &Tree) -> Result<()> {
    for id in tree.walk() {
        let properties =
            tree[id].properties.iter().map(|property| ("properties", property.name.as_str()));
        let children =
            tree[id].children().iter().map(|&child| ("nodes", tree[child].name.as_str()));
        let mut seen = HashSet::with_capacity(properties.len() + children.len());
        if let Some((kind, name)) = properties.chain(children).find(|&member| !seen.insert(member))
        {
            return Err(tree
                .finding(
                    Rule::AmbiguousImage,
                    id,
                    format!("{} has duplicate {kind} named `{name}`", tree.path(id)),
                )
                .into());
        }
    }
    Ok(())
}

/// Every configuration's signature covers the root and the strings again, so a small file can ask
/// for hours of hashing.
fn refuse_endless_signing(fit: &Fit) -> Result<()> {
    let tree = fit.tree;
    let own = |id: NodeId| {
        let nops = |stored: &Option<Box<Stored>>| {
            stored
                .as_ref()
                .map_or(0, |stored| 4 * u64::from(stored.nops_before + stored.nops_at_end))
        };
        let properties = tree[id]
            .properties
            .iter()
            .map(|property| 12 + property.value.bytes().len() as u64 + nops(&property.stored));
        12 + tree[id].name.len() as u64 + nops(&tree[id].stored) + properties.sum::<u64>()
    };
    let with_children =
        |id: NodeId| own(id) + tree[id].children().iter().map(|&child| own(child)).sum::<u64>();
    let images: HashMap<NodeId, u64> = fit
        .images
        .iter()
        .map(|image| (image.id, tree.walk_from(image.id).map(own).sum()))
        .collect();
    let (shared, mut total) = (with_children(NodeId::ROOT) + tree.strings.len() as u64, 0u64);
    for &configuration in &fit.configurations {
        let named: u64 = fit.images_of(configuration).iter().map(|image| images[&image.id]).sum();
        total += (shared + with_children(configuration.id) + named)
            * configuration.signatures().count() as u64;
        if total > MOST_SIGNED_BYTES {
            return Err(Error::new(
                Rule::Limit,
                &tree.file(),
                "its signatures together cover more than 1 GiB of nodes and properties",
            ));
        }
    }
    Ok(())
}
