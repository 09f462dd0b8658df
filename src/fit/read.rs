//! Reads a built image, and refuses one that two loaders could read in two ways.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::format::{DATA, DATA_OFFSET, DATA_POSITION, DATA_SIZE, IMAGES};
use super::layout::{detach_location, Layout};
use super::Fit;
use crate::diagnostic::{rule, Error, Finding, Result, Rule};
use crate::dtb::{self, Header, MAX_SIZE};
use crate::payload::{Payload, Piece};
use crate::tree::{NodeId, Stored, Tree};

pub static AMBIGUOUS: Rule = Rule::fatal(
    "ambiguous-image",
    "The image has duplicate nodes or properties, data both inside and outside its tree, or payloads that overlap. U-Boot takes the first that it finds, so what was checked may not be what boots.",
);

/// No flash has larger blocks, so a larger alignment is chance.
const LARGEST_ALIGNMENT: u64 = 1 << 24;

/// Ten thousand real signatures cover about 10 MiB.
const MOST_SIGNED_BYTES: u64 = 1 << 30;

/// Whether a tree is meant as a FIT, perhaps a faulty one, and not as a board's description.
pub fn is_fit(tree: &Tree) -> bool {
    let holds_data = |node: NodeId| {
        tree[node].children().iter().any(|&child| tree[child].has(DATA) && tree[child].has("type"))
    };
    tree.root().children().iter().any(|&child| tree[child].name == IMAGES || holds_data(child))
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
        let (tree, header) = dtb::read_image(&file, path)?;
        let mut built = Self { tree, header, file, external: Vec::new() };
        if !is_fit(&built.tree) {
            return Ok(built);
        }
        refuse_duplicates(&built.tree)?;
        refuse_endless_signing(&Fit::new(&built.tree))?;
        let mut findings = Vec::new();
        for image in Fit::new(&built.tree).images {
            match built.locate(image.id) {
                Ok(external) => built.external.extend(external),
                Err(error) => findings.extend(error.findings),
            }
        }
        findings.extend(built.overlaps());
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

    /// Where `data-offset` counts from.
    pub fn tree_end(&self) -> u64 {
        u64::from(self.header.total_size).next_multiple_of(4)
    }

    fn locate(&self, image: NodeId) -> Result<Option<External>> {
        let node = &self.tree[image];
        let refuse = |rule, problem: String| {
            Err(self.tree.finding(rule, image, format!("image `{}` {problem}", node.name)).into())
        };
        let places: Vec<&str> = [DATA, DATA_OFFSET, DATA_POSITION]
            .into_iter()
            .filter(|place| node.has(place))
            .collect();
        let place = match places[..] {
            [] | [DATA] => return Ok(None),
            [place] => place,
            _ => {
                return refuse(
                    &AMBIGUOUS,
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
                &rule::MALFORMED,
                format!("needs one cell each in `{place}` and `{DATA_SIZE}`"),
            );
        };
        let fixed = place == DATA_POSITION;
        let start = if fixed { offset } else { self.tree_end() + offset };
        if start + size > self.file.len() {
            let (end, length) = (start + size, self.file.len());
            refuse(&rule::MALFORMED, format!("lies outside the file, which is truncated or damaged: its data ends at byte {end}, and there are {length}"))
        } else if start + size > MAX_SIZE {
            refuse(&rule::LIMIT, "ends past 2 GiB, which U-Boot cannot address".into())
        } else if start < self.header.total_size.into() {
            refuse(&AMBIGUOUS, format!("has a `{place}` that overlaps the tree"))
        } else {
            Ok(Some(External { image, start, size, fixed }))
        }
    }

    fn overlaps(&self) -> Vec<Finding> {
        let mut sorted: Vec<&External> =
            self.external.iter().filter(|external| external.size > 0).collect();
        sorted.sort_by_key(|external| external.start);
        let clashes = sorted.windows(2).filter(|pair| pair[0].start + pair[0].size > pair[1].start);
        let describe = |pair: &[&External]| {
            let [first, second] = [0, 1].map(|index| &self.tree[pair[index].image].name);
            self.tree.finding(
                &AMBIGUOUS,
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

    /// The options that would lay the image out as it is.
    pub fn layout(&self) -> Layout {
        let Some(first) = self.external.iter().min_by_key(|external| external.start) else {
            return Layout::default();
        };
        let base = if first.fixed { first.start } else { self.tree_end() };
        let marks = self
            .external
            .iter()
            .map(|external| external.start.saturating_sub(base))
            .chain([self.tree_end()]);
        let common = marks.fold(LARGEST_ALIGNMENT, |bits, mark| bits | mark);
        let data_end = self
            .external
            .iter()
            .map(|external| external.start + external.size)
            .max()
            .unwrap_or(base);
        // Without a last padding to show for it, an alignment is only chance.
        let mut alignment = 1 << common.trailing_zeros();
        while alignment > 4
            && base + data_end.saturating_sub(base).next_multiple_of(alignment) > self.file.len()
        {
            alignment /= 2;
        }
        Layout {
            external: true,
            alignment: Some(alignment).filter(|&unit| unit > 4),
            position: first.fixed.then_some(base),
            padding: 0,
        }
    }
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
                    &AMBIGUOUS,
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
                &rule::LIMIT,
                &tree.file(),
                "its signatures together cover more than 1 GiB of nodes and properties",
            ));
        }
    }
    Ok(())
}
