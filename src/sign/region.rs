//! The bytes that a configuration's signature covers.

use std::collections::{HashMap, HashSet};

use crate::dtb::Encoder;
use crate::fit::format::{CIPHER, DATA_AND_LOCATION, DM_VERITY, HASH};
use crate::fit::{Configuration, Fit};
use crate::tree::{NodeId, Tree};

/// The nodes that a signature must cover, worked out from the configuration alone.
pub fn listed_nodes(fit: &Fit, configuration: Configuration) -> Vec<NodeId> {
    let mut images = fit.images_of(configuration);
    // Order does not change the message. This one is mkimage's, so that the two can be compared.
    let wanted =
        configuration.signatures().next().into_iter().flat_map(|signature| signature.sign_images());
    let named = wanted
        .flat_map(|property| configuration.node.strings(property))
        .filter_map(|name| fit.image(name));
    let mut ranks = HashMap::new();
    for (rank, image) in named.enumerate() {
        ranks.entry(image.id).or_insert(rank);
    }
    images.sort_by_key(|image| ranks.get(&image.id).copied().unwrap_or(usize::MAX));

    let mut listed = vec![NodeId::ROOT, configuration.id];
    for image in images {
        listed.push(image.id);
        listed.extend(image.node.children().iter().filter(|&&child| {
            let child = &fit.tree[child];
            child.name.starts_with(HASH) || [CIPHER, DM_VERITY].contains(&child.base_name())
        }));
    }
    listed
}

/// Cuts regions out of one tree, each in time that depends on its own size only.
pub struct Regions<'a> {
    tree: &'a Tree,
    encoder: &'a Encoder,
    /// Each node's place in the file.
    ranks: Vec<u32>,
}

pub struct Region {
    pub tokens: Vec<u8>,
    /// How much of the strings block holds the names of the covered properties.
    pub names_end: usize,
}

struct RegionBuilder<'a> {
    listed: HashSet<NodeId>,
    /// For nodes that only lie on the way to listed ones, the children that lead there.
    ways: &'a HashMap<NodeId, Vec<NodeId>>,
    region: Region,
}

impl<'a> Regions<'a> {
    pub fn new(tree: &'a Tree, encoder: &'a Encoder) -> Self {
        let mut ranks = vec![0; tree.node_count()];
        for (rank, node) in tree.walk().enumerate() {
            ranks[node.index()] = rank as u32;
        }
        Self { tree, encoder, ranks }
    }

    pub fn cut(&self, listed: &[NodeId]) -> Region {
        let mut ways: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
        let mut seen = HashSet::new();
        for mut node in listed.iter().copied() {
            while let Some(parent) = self.tree[node].parent() {
                if !seen.insert(node) {
                    break;
                }
                ways.entry(parent).or_default().push(node);
                node = parent;
            }
        }
        ways.values_mut()
            .for_each(|children| children.sort_by_key(|child| self.ranks[child.index()]));
        let mut builder = RegionBuilder {
            listed: listed.iter().copied().collect(),
            ways: &ways,
            region: Region { tokens: Vec::new(), names_end: 0 },
        };
        self.visit(NodeId::ROOT, false, &mut builder);
        Encoder::end(&mut builder.region.tokens);
        builder.region
    }

    /// A region with the first `length` bytes of the strings, if these hold all its names.
    pub fn message(&self, region: &Region, length: usize) -> Option<Vec<u8>> {
        if length < region.names_end {
            return None;
        }
        let strings = self.encoder.strings().get(..length)?;
        Some([&region.tokens, strings].concat())
    }

    fn visit(&self, id: NodeId, parent_listed: bool, builder: &mut RegionBuilder) {
        let (node, listed) = (&self.tree[id], builder.listed.contains(&id));
        if parent_listed {
            Encoder::nops_before(&node.stored, &mut builder.region.tokens);
        }
        if listed || parent_listed {
            Encoder::begin_node(node, &mut builder.region.tokens);
        }
        if listed {
            for property in &node.properties {
                Encoder::nops_before(&property.stored, &mut builder.region.tokens);
                if !DATA_AND_LOCATION.contains(&property.name.as_str()) {
                    self.encoder.property(property, &mut builder.region.tokens, |out| {
                        out.extend_from_slice(property.value.bytes())
                    });
                    let name_end =
                        self.encoder.name_offset(property) as usize + property.name.len() + 1;
                    builder.region.names_end = builder.region.names_end.max(name_end);
                }
            }
        }
        let children = if listed {
            node.children()
        } else {
            builder.ways.get(&id).map_or(&[][..], Vec::as_slice)
        };
        for &child in children {
            self.visit(child, listed, builder);
        }
        if listed {
            Encoder::nops_at_end(node, &mut builder.region.tokens);
        }
        if listed || parent_listed {
            Encoder::end_node(&mut builder.region.tokens);
        }
    }
}
