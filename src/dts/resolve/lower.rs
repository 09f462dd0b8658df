//! Copies the live part of the draft into a tree.

use super::fixups::Link;
use super::Resolver;
use crate::diagnostic::{size, Result};
use crate::dts::draft::{self, Marked, NodeIndex, Written, ROOT};
use crate::dts::limits::MAX_VALUES;
use crate::dts::spelling::{Mark, PropertySpelling, Spelling};
use crate::payload::Payload;
use crate::tree::{Name, NodeId, Origin, Property, Tree, Value};

/// What lowering one value leaves behind; the buffers serve all values in turn.
#[derive(Default)]
struct Scratch {
    bytes: Vec<u8>,
    references: Vec<u32>,
    marks: Vec<(usize, Mark)>,
    links: Vec<Link>,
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
        for &index in &self.order {
            let node = self.draft.node(index);
            let mut id = NodeId::ROOT;
            if index != ROOT {
                id = tree.add_child(
                    ids[node.parent as usize],
                    self.draft.text(node.name),
                    Origin::default(),
                );
                ids[index as usize] = id;
            }
            let mut properties = Vec::with_capacity(node.property_count as usize);
            for place in self.draft.property_indices(index) {
                let property = &self.draft.properties[place as usize];
                if property.deleted {
                    continue;
                }
                let value = match property.markers {
                    (start, end) if start == end => self.draft.bytes(property).into(),
                    _ => self.value(id, property, &mut scratch)?,
                };
                let name = self.draft.text(property.name);
                self.made_bytes += (name.len() + value.bytes().len()) as u64;
                self.check_size(0, property.at)?;
                properties.push(Property::new(name, value, Origin::at(property.at)));
                if self.options.keep_spelling {
                    let labels = self.draft.property_labels.get(&place).map(|it| self.names(it));
                    let (labels, marks) =
                        (labels.unwrap_or_default(), std::mem::take(&mut scratch.marks));
                    spelling
                        .properties
                        .insert((id, name.into()), PropertySpelling { labels, marks });
                }
            }
            let mut children = self.draft.children(index).peekable();
            if children.peek().is_some() && children.all(|child| self.draft.node(child).deleted) {
                tree.emptied.push(id);
            }
            (tree[id].origin, tree[id].properties) = (Origin::at(node.at), properties);
            if self.options.keep_spelling {
                let labels = self.draft.live_labels(&node.labels).rev();
                spelling
                    .node_labels
                    .insert(id, labels.map(|it| self.draft.text(it.name).into()).collect());
            }
        }
        for &(node, ends) in
            self.draft.bodies.iter().filter(|body| !self.draft.node(body.0).deleted)
        {
            spelling.bodies.entry(ids[node as usize]).or_default().push(ends.map(Origin::at));
        }
        for (reservation, labels) in &self.draft.reservations {
            tree.reservations.push(*reservation);
            if self.options.keep_spelling {
                spelling
                    .reservation_labels
                    .insert((reservation.address, reservation.size), self.names(labels));
            }
        }
        for (wanted, name) in
            [(self.options.aliases, "aliases"), (self.options.symbols, "__symbols__")]
        {
            if wanted {
                self.list_labels(&mut tree, name)?;
            }
        }
        self.add_fixups(&mut tree, &scratch.links)?;
        Ok((tree, spelling))
    }

    fn names(&self, labels: &[Written]) -> Vec<Name> {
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
        let Scratch { bytes, references, marks, links } = scratch;
        bytes.clear();
        references.clear();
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
                Marked::Phandle(label) => {
                    let phandle = target.map_or(u32::MAX, |target| draft.node(target).phandle);
                    bytes.extend_from_slice(&phandle.to_be_bytes());
                    copied += 4;
                    references.push(offset as u32);
                    if draft.plugin {
                        let is_live = |target: NodeIndex| !draft.node(target).deleted;
                        let outside = (!target.is_some_and(is_live)).then_some(label);
                        let (property, offset) = (property.name, offset as u32);
                        links.push(Link { node, property, offset, outside, at: marker.at });
                    }
                }
                Marked::Path(_) => {
                    if let Some(target) = target {
                        bytes.extend(draft.path(target).bytes().chain([0]));
                        self.check_size(bytes.len(), marker.at)?;
                    }
                }
                Marked::Payload(index) => {
                    let payload = on_disk.get_or_insert_with(Payload::default);
                    payload.append(&bytes[..]);
                    payload.append(draft.payloads[index as usize].clone());
                    bytes.clear();
                }
                Marked::Label(_) | Marked::Piece(_) => {}
            }
        }
        bytes.extend_from_slice(&written[copied..]);
        Ok(match on_disk {
            Some(mut payload) => {
                payload.append(&bytes[..]);
                payload.into()
            }
            None => Value::from(&bytes[..]).with_references(references),
        })
    }

    fn spelt(&self, marked: Marked) -> Option<Mark> {
        let text = |name| self.draft.text(name).into();
        Some(match marked {
            Marked::Phandle(name) => Mark::Reference(text(name)),
            Marked::Path(_) => Mark::Path,
            Marked::Label(name) => Mark::Label(text(name)),
            Marked::Piece(piece) => Mark::Piece(piece),
            Marked::Payload(_) => return None,
        })
    }
}
