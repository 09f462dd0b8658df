//! The errors that show before references are followed: names, labels and given phandles.

use rustc_hash::FxHashMap;

use super::Resolver;
use crate::diagnostic::Rule;
use crate::dts::draft::{MarkerKind, NameId, NodeIndex, PropertyIndex};
use crate::dts::names::{node_name_fault, property_name_fault};

/// Where a name was last met: in which node, counted from 1, and at which offset.
type LastSeen = (u32, u32);

impl Resolver<'_> {
    pub(super) fn validate(&mut self) {
        let special = ["name", "phandle", "linux,phandle"].map(|name| self.draft.known(name));
        let mut seen: Vec<[LastSeen; 2]> = vec![[(0, 0); 2]; self.draft.words.len()];
        let (mut members, mut owners) = (Vec::new(), FxHashMap::default());
        let mut other_labels = Vec::new();
        for place in 0..self.order.len() {
            let node = self.order[place];
            members.extend(self.draft.property_indices(node));
            for index in members.drain(..) {
                let property = self.draft.properties[index as usize];
                if property.deleted {
                    continue;
                }
                let (name, at) = (property.name, property.at);
                match std::mem::replace(&mut seen[name as usize][0], (node + 1, at)) {
                    (0, _) => {
                        if let Some((rule, message)) = property_name_fault(self.draft.text(name)) {
                            self.fail(rule, node, at, message);
                        }
                    }
                    (owner, first) if owner == node + 1 => {
                        self.repeated(
                            Rule::DuplicatePropertyNames,
                            "property",
                            name,
                            node,
                            at,
                            first,
                        );
                    }
                    _ => {}
                }
                if special[0] == Some(name) {
                    self.name_property(node, index);
                } else if special.contains(&Some(name)) {
                    self.given_phandle(node, index, &mut owners);
                }
                self.collect_labels(node, index, &mut other_labels);
            }
            members.extend(self.draft.children(node));
            for child in members.drain(..) {
                self.child_name(child, &mut seen);
            }
        }
        self.taken = owners.into_keys().collect();
        self.unique_labels(other_labels);
    }

    fn child_name(&mut self, child: NodeIndex, seen: &mut [[LastSeen; 2]]) {
        let node = self.draft.node(child);
        let (name, at, parent, deleted) = (node.name, node.at, node.parent, node.deleted);
        let (owner, first) = seen[name as usize][1];
        if owner == parent + 1 {
            self.repeated(Rule::DuplicateNodeNames, "node", name, child, at, first);
        } else if !deleted {
            seen[name as usize][1] = (parent + 1, at);
            if let Some((rule, message)) =
                (owner == 0).then(|| node_name_fault(self.draft.text(name))).flatten()
            {
                self.fail(rule, child, at, message);
            }
        }
    }

    #[cold]
    fn repeated(
        &mut self,
        rule: Rule,
        kind: &str,
        name: NameId,
        node: NodeIndex,
        at: u32,
        first: u32,
    ) {
        if self.wants(rule) {
            let first = self.map.locate(first);
            let message = format!("duplicate {kind} `{}`", self.draft.text(name));
            if let Some(finding) = self.fail(rule, node, at, message) {
                finding.location.trail.insert(0, ("the other is at".into(), first));
            }
        }
    }

    /// A `name` that only repeats the node's own is dropped.
    fn name_property(&mut self, node: NodeIndex, index: PropertyIndex) {
        let property = self.draft.properties[index as usize];
        let own = self.draft.text(self.draft.node(node).name).split('@').next().unwrap_or_default();
        match self.draft.bytes(&property).strip_suffix(&[0]).filter(|text| !text.contains(&0)) {
            Some(text) if text == own.as_bytes() => self.draft.delete_property(index),
            Some(_) => {
                let message = format!("`name` differs from the node's name, `{own}`");
                self.fail(Rule::NameProperties, node, property.at, message);
            }
            None => {
                self.fail(Rule::NameIsString, node, property.at, "`name` is not one string");
            }
        }
    }

    fn given_phandle(
        &mut self,
        node: NodeIndex,
        index: PropertyIndex,
        owners: &mut FxHashMap<u32, NodeIndex>,
    ) {
        let property = self.draft.properties[index as usize];
        let reference = self.draft.markers(&property).iter().find_map(|marker| match marker.what {
            MarkerKind::Phandle(target) => Some(target),
            _ => None,
        });
        let cell = self.draft.bytes(&property).try_into().ok().map(u32::from_be_bytes);
        let problem = match (cell, reference) {
            (None, _) => "is not one cell".into(),
            (_, Some(target)) if self.draft.target(target) == Some(node) => return,
            (_, Some(_)) => "refers to another node".into(),
            (Some(phandle @ (0 | u32::MAX)), _) => format!("cannot be {phandle:#x}"),
            (Some(phandle), _) if ![0, phandle].contains(&self.draft.node(node).phandle) => {
                "differs from the node's other phandle property".into()
            }
            (Some(phandle), _) => match *owners.entry(phandle).or_insert(node) {
                owner if owner == node => return self.draft.node_mut(node).phandle = phandle,
                owner => format!("is {phandle:#x}, which {} has too", self.draft.path(owner)),
            },
        };
        let message = format!("`{}` {problem}", self.draft.text(property.name));
        self.fail(Rule::ExplicitPhandles, node, property.at, message);
    }

    /// The labels on a property and in its value.
    fn collect_labels(
        &self,
        node: NodeIndex,
        index: PropertyIndex,
        labels: &mut Vec<(NameId, NodeIndex, u32)>,
    ) {
        if let Some(written) = self.draft.property_labels.get(&index) {
            let distinct: FxHashMap<_, _> = written.iter().copied().collect();
            labels.extend(distinct.into_iter().map(|(name, at)| (name, node, at)));
        }
        for marker in self.draft.markers(&self.draft.properties[index as usize]) {
            if let MarkerKind::Label(name) = marker.what {
                labels.push((name, node, marker.at));
            }
        }
    }

    fn unique_labels(&mut self, mut labels: Vec<(NameId, NodeIndex, u32)>) {
        let may_clash =
            |name: NameId| !labels.is_empty() || self.draft.words[name as usize].labels.len() > 1;
        let on_nodes =
            self.draft.labels.iter().filter(|label| !label.deleted && may_clash(label.name));
        let on_nodes: Vec<_> = on_nodes.map(|label| (label.name, label.node, label.at)).collect();
        labels.extend(on_nodes);
        labels.sort_unstable_by_key(|&(name, _, at)| (name, at));
        for pair in labels.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let (name, node, at) = pair[1];
            self.repeated(Rule::DuplicateLabel, "label", name, node, at, pair[0].2);
        }
    }
}
