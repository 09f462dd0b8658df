//! Copies the live part of the draft into a tree.

use rustc_hash::FxHashSet;

use super::fixups::Fixup;
use super::Resolver;
use crate::diagnostic::{size, Result};
use crate::dts::draft::{self, MarkerKind, NodeIndex, WrittenLabel, ROOT};
use crate::dts::limits::MAX_VALUES;
use crate::dts::spelling::{Mark, PropertySpelling, Spelling};
use crate::payload::Payload;
use crate::tree::{Name, NodeId, Origin, Property, Reservation, Tree, Value};

/// What lowering one value leaves behind; the buffers serve all values in turn.
#[derive(Default)]
struct Scratch {
    bytes: Vec<u8>,
    references: Vec<u32>,
    marks: Vec<(usize, Mark)>,
    fixups: Vec<Fixup>,
}

impl Scratch {
    fn for_next_value(&mut self) -> &mut Self {
        self.bytes.clear();
        self.references.clear();
        self
    }
}

impl Resolver<'_> {
    pub(super) fn lower(&mut self) -> Result<(Tree, Spelling)> {
        if self.options.symbols {
            self.give_phandles_to_labelled_nodes();
        }
        let mut tree = Tree::with_source(self.map.clone(), self.order.len() + 1);
        (tree.from_source, tree.plugin) = (true, self.draft.plugin);
        let mut ids = vec![NodeId::ROOT; self.draft.nodes.len()];
        let (mut scratch, mut spelling) = (Scratch::default(), Spelling::default());
        for place in 0..self.order.len() {
            let index = self.order[place];
            let node = self.draft.node(index);
            if index != ROOT {
                let (parent, name) = (ids[node.parent as usize], self.draft.text(node.name));
                ids[index as usize] = tree.add_child(parent, name, Origin::default());
            }
            let id = ids[index as usize];
            tree[id].origin = Origin::at(node.at);
            tree[id].properties = self.properties(index, id, &mut scratch, &mut spelling)?;
            let mut children = self.draft.children(index).peekable();
            if children.peek().is_some() && children.all(|child| self.draft.node(child).deleted) {
                tree.emptied.push(id);
            }
        }
        tree.reservations
            .extend(self.draft.reservations.iter().map(|(reservation, _)| *reservation));
        if self.options.keep_spelling {
            self.note_spelling(&ids, &mut spelling);
        }
        if self.options.aliases {
            self.list_labels(&mut tree, "aliases")?;
        }
        if self.options.symbols {
            self.list_labels(&mut tree, "__symbols__")?;
        }
        self.add_fixups(&mut tree, &scratch.fixups)?;
        Ok((tree, spelling))
    }

    /// The live properties of the draft's node `index`, which is `id` in the tree.
    fn properties(
        &mut self,
        index: NodeIndex,
        id: NodeId,
        scratch: &mut Scratch,
        spelling: &mut Spelling,
    ) -> Result<Vec<Property>> {
        let mut properties = Vec::with_capacity(self.draft.node(index).property_count as usize);
        for place in self.draft.property_indices(index) {
            let property = &self.draft.properties[place as usize];
            if property.deleted {
                continue;
            }
            let value = match property.markers {
                (start, end) if start == end => self.draft.bytes(property).into(),
                _ => self.value(id, property, scratch)?,
            };
            let name = self.draft.text(property.name);
            self.made_bytes += (name.len() + value.bytes().len()) as u64;
            self.check_size(0, property.at)?;
            properties.push(Property::new(name, value, Origin::at(property.at)));
            if self.options.keep_spelling {
                let labels =
                    self.draft.property_labels.get(&place).map(|it| self.names(&newest_first(it)));
                let (labels, marks) =
                    (labels.unwrap_or_default(), std::mem::take(&mut scratch.marks));
                spelling.properties.insert((id, name.into()), PropertySpelling { labels, marks });
            }
        }
        Ok(properties)
    }

    /// Notes the labels of nodes and reservations, and where each node's bodies stand.
    fn note_spelling(&self, ids: &[NodeId], spelling: &mut Spelling) {
        let draft = &self.draft;
        for &index in &self.order {
            let labels = draft.live_labels(&draft.node(index).labels).rev();
            let names = labels.map(|label| draft.text(label.name).into()).collect();
            spelling.node_labels.insert(ids[index as usize], names);
        }
        for &(node, ends) in draft.bodies.iter().filter(|body| !draft.node(body.0).deleted) {
            spelling.bodies.entry(ids[node as usize]).or_default().push(ends.map(Origin::at));
        }
        for (Reservation { address, size }, labels) in &draft.reservations {
            spelling.reservation_labels.insert((*address, *size), self.names(labels));
        }
    }

    fn names(&self, labels: &[WrittenLabel]) -> Vec<Name> {
        labels.iter().map(|&(name, _)| self.draft.text(name).into()).collect()
    }

    pub(super) fn check_size(&self, more: usize, at: u32) -> Result<()> {
        if self.made_bytes + more as u64 > MAX_VALUES {
            return Err(self.past_limit(at, format!("{} of names and values", size(MAX_VALUES))));
        }
        Ok(())
    }

    /// A value with its references and payloads filled in.
    fn value(
        &self,
        node: NodeId,
        property: &draft::Property,
        scratch: &mut Scratch,
    ) -> Result<Value> {
        let (draft, written) = (&self.draft, self.draft.bytes(property));
        let Scratch { bytes, references, marks, fixups } = scratch.for_next_value();
        let (mut copied, mut on_disk) = (0, None::<Payload>);
        let targets = &self.targets[property.markers.0 as usize..];
        for (marker, &target) in draft.markers(property).iter().zip(targets) {
            bytes.extend_from_slice(&written[copied..marker.offset as usize]);
            copied = marker.offset as usize;
            let offset = bytes.len() + on_disk.as_ref().map_or(0, |payload| payload.len() as usize);
            if self.options.keep_spelling {
                marks.extend(self.spelt(marker.what).map(|mark| (offset, mark)));
            }
            match marker.what {
                MarkerKind::Phandle(label) => {
                    let phandle = target.map_or(u32::MAX, |target| draft.node(target).phandle);
                    bytes.extend_from_slice(&phandle.to_be_bytes());
                    copied += 4;
                    references.push(offset as u32);
                    if draft.plugin {
                        let is_live = target.is_some_and(|target| !draft.node(target).deleted);
                        let outside = if is_live { None } else { Some(label) };
                        let (property, offset) = (property.name, offset as u32);
                        fixups.push(Fixup { node, property, offset, outside, at: marker.at });
                    }
                }
                MarkerKind::Path(_) => {
                    if let Some(target) = target {
                        bytes.extend(draft.path(target).bytes().chain([0]));
                        self.check_size(bytes.len(), marker.at)?;
                    }
                }
                MarkerKind::Payload(index) => {
                    let payload = on_disk.get_or_insert_with(Payload::default);
                    payload.append(&bytes[..]);
                    payload.append(draft.payloads[index as usize].clone());
                    bytes.clear();
                }
                MarkerKind::Label(_) | MarkerKind::Piece(_) => {}
            }
        }
        bytes.extend_from_slice(&written[copied..]);
        let Some(mut payload) = on_disk else {
            return Ok(Value::from(&bytes[..]).with_references(references));
        };
        payload.append(&bytes[..]);
        Ok(payload.into())
    }

    fn spelt(&self, marked: MarkerKind) -> Option<Mark> {
        let text = |name| self.draft.text(name).into();
        Some(match marked {
            MarkerKind::Phandle(name) => Mark::Reference(text(name)),
            MarkerKind::Path(_) => Mark::Path,
            MarkerKind::Label(name) => Mark::Label(text(name)),
            MarkerKind::Piece(piece) => Mark::Piece(piece),
            MarkerKind::Payload(_) => return None,
        })
    }
}

/// Each label once, in the order that dtc prints.
fn newest_first(labels: &[WrittenLabel]) -> Vec<WrittenLabel> {
    let mut seen = FxHashSet::default();
    let mut distinct: Vec<_> =
        labels.iter().copied().filter(|label| seen.insert(label.0)).collect();
    distinct.reverse();
    distinct
}
