//! Turns a draft into a tree: checks it, numbers phandles, and fills in references.

mod fixups;
mod lower;
mod validate;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::{Draft, Marked, NameId, NodeIndex, Property, ROOT};
use super::limits::{MAX_ERRORS, MAX_VISITS};
use super::rules::{PATH_REFERENCES, PHANDLE_REFERENCES};
use super::session::Session;
use super::{Compiled, Options, PhandleStyle};
use crate::diagnostic::{did_you_mean, rule, Error, Finding, Report, Result, Rule};
use crate::tree::Locate;

/// Advice searches all labels, so only the first errors get it.
const MOST_ADVISED: usize = 20;

pub fn run(session: Session, draft: Draft) -> Result<Compiled> {
    let Session { options, finder, map, report, .. } = session;
    let mut resolver = Resolver {
        order: draft.live_nodes(),
        targets: vec![None; draft.markers.len()],
        draft,
        options,
        map: Arc::new(map),
        report,
        errors: Vec::new(),
        taken: FxHashSet::default(),
        next_phandle: 1,
        made_bytes: 0,
    };
    let boot_cpu = options.boot_cpu.or_else(|| resolver.first_cpu()).unwrap_or(0);
    resolver.validate();
    resolver.follow_references()?;
    resolver.omit_unused();
    let (mut tree, spelling) = resolver.lower()?;
    tree.boot_cpu = boot_cpu;
    if !resolver.errors.is_empty() && !options.force {
        return Err(Error { findings: resolver.errors });
    }
    resolver.errors.into_iter().for_each(|error| resolver.report.add(error));
    Ok(Compiled { tree, dependencies: finder.dependencies, spelling })
}

struct Resolver<'a> {
    draft: Draft<'a>,
    options: &'a Options,
    map: Arc<dyn Locate>,
    report: &'a mut Report,
    errors: Vec<Finding>,
    /// The live nodes, in tree order.
    order: Vec<NodeIndex>,
    /// For each marker that is a reference, its node.
    targets: Vec<Option<NodeIndex>>,
    /// Phandles that the count must pass over.
    taken: FxHashSet<u32>,
    next_phandle: u32,
    /// The bytes of paths written so far, which can far outgrow the source.
    made_bytes: u64,
}

impl Resolver<'_> {
    fn wants(&self, rule: &Rule) -> bool {
        self.errors.len() < MAX_ERRORS && self.report.wants(rule)
    }

    #[cold]
    fn fail(
        &mut self,
        rule: &'static Rule,
        node: NodeIndex,
        at: u32,
        message: impl Into<String>,
    ) -> Option<&mut Finding> {
        if !self.wants(rule) {
            return None;
        }
        let finding = Finding::new(rule, message).at(self.map.locate(at));
        self.errors.push(finding.on_node(self.draft.path(node)));
        self.errors.last_mut()
    }

    fn past_limit(&self, at: u32, what: String) -> Error {
        let message = format!("the source has more than {what}");
        Finding::new(&rule::LIMIT, message).at(self.map.locate(at)).into()
    }

    /// dtc's guess at the boot CPU.
    fn first_cpu(&mut self) -> Option<u32> {
        let cpus = self.draft.live_child(ROOT, "cpus")?;
        let (draft, reg) = (&self.draft, self.draft.known("reg")?);
        let reg = draft.live_properties(draft.children(cpus).next()?).find(|it| it.name == reg)?;
        draft.bytes(reg).try_into().ok().map(u32::from_be_bytes)
    }

    fn follow_references(&mut self) -> Result<()> {
        let mut references = Vec::new();
        for place in 0..self.order.len() {
            let node = self.order[place];
            let properties = self.draft.live_properties(node);
            references
                .extend(properties.flat_map(|property| property.markers.0..property.markers.1));
            for index in references.drain(..) {
                let marker = self.draft.markers[index as usize];
                let (Marked::Phandle(name) | Marked::Path(name)) = marker.what else { continue };
                let is_phandle = matches!(marker.what, Marked::Phandle(_));
                self.targets[index as usize] = self.draft.target(name);
                if let Some(target) = self.targets[index as usize] {
                    self.draft.node_mut(target).referenced = true;
                    if is_phandle {
                        self.give_phandle(target);
                    }
                } else if !(is_phandle && self.draft.plugin) {
                    let rule = if is_phandle { &PHANDLE_REFERENCES } else { &PATH_REFERENCES };
                    self.unresolved(rule, node, name, marker.at);
                }
                if self.draft.visits > MAX_VISITS {
                    return Err(self
                        .past_limit(marker.at, format!("{MAX_VISITS} visits to deleted entries")));
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn unresolved(&mut self, rule: &'static Rule, node: NodeIndex, reference: NameId, at: u32) {
        if self.wants(rule) {
            let (message, help) =
                unknown_target(&mut self.draft, reference, self.errors.len() < MOST_ADVISED);
            if let Some(finding) = self.fail(rule, node, at, message) {
                finding.help.extend(help);
            }
        }
    }

    fn give_phandle(&mut self, node: NodeIndex) {
        if self.draft.node(node).phandle != 0 {
            return;
        }
        while self.taken.contains(&self.next_phandle) {
            self.next_phandle += 1;
        }
        self.draft.node_mut(node).phandle = self.next_phandle;
        self.next_phandle += 1;
        let names: &[&str] = match self.options.phandles {
            PhandleStyle::Standard => &["phandle"],
            PhandleStyle::Legacy => &["linux,phandle"],
            PhandleStyle::Both => &["linux,phandle", "phandle"],
        };
        for name in names {
            let draft = &mut self.draft;
            let name = draft.intern(name.as_bytes());
            if draft.live_properties(node).all(|property| property.name != name) {
                let (start, at) = (draft.data.len() as u32, draft.node(node).at);
                draft.data.extend_from_slice(&(self.next_phandle - 1).to_be_bytes());
                let data = (start, start + 4);
                draft.add_property(node, Property { name, at, data, ..Property::default() });
            }
        }
    }

    fn omit_unused(&mut self) {
        for &index in &self.order {
            let node = self.draft.node(index);
            let exported = self.options.symbols && !node.labels.is_empty();
            if node.omit_if_unused && !node.referenced && !exported && !node.deleted {
                self.draft.delete_node(index);
            }
        }
        self.order.retain(|&node| node == ROOT || !self.draft.node(node).deleted);
    }

    /// For `-@`. The count resumes at the last number given, which is free if its node is gone.
    fn give_phandles_to_labelled_nodes(&mut self) {
        self.next_phandle = (self.next_phandle - 1).max(1);
        let phandles = self.order.iter().map(|&node| self.draft.node(node).phandle);
        self.taken = phandles.filter(|&phandle| phandle >= self.next_phandle).collect();
        for place in 0..self.order.len() {
            if !self.draft.node(self.order[place]).labels.is_empty() {
                self.give_phandle(self.order[place]);
            }
        }
    }
}

/// The message and the advice for a reference that names no node.
#[cold]
pub fn unknown_target(
    draft: &mut Draft,
    reference: NameId,
    advise: bool,
) -> (String, Option<String>) {
    let text = draft.text(reference);
    let Some((parent, name)) = text.rsplit_once('/') else {
        let help = if draft.words[reference as usize].labels.is_empty() {
            let live = draft.labels.iter().filter(|label| !label.deleted);
            advise.then(|| did_you_mean(text, live.map(|label| draft.text(label.name)))).flatten()
        } else {
            Some("the node that had it was deleted".into())
        };
        return (format!("no node has the label `{text}`"), help);
    };
    let parent = draft.intern(&text.as_bytes()[..parent.len() + 1]);
    let help = draft.target(parent).filter(|_| advise).and_then(|parent| {
        let live = draft.children(parent).filter(|&child| !draft.node(child).deleted);
        let names: Vec<&str> = live.map(|child| draft.text(draft.node(child).name)).collect();
        let with_address = names.iter().find(|it| it.split('@').next() == Some(name));
        with_address.map(|it| format!("did you mean `{it}`?")).or_else(|| did_you_mean(name, names))
    });
    (format!("no node has the path `{text}`"), help)
}
