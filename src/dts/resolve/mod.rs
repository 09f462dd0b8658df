//! Turns a draft into a tree: checks it, numbers phandles, and fills in references.
//!
//! The steps are those of `run`. `validate` checks names, labels and the phandles that the source
//! gives. References are then followed in tree order, and a node gets its phandle when it is first
//! referred to, which makes the numbers equal dtc's. Nodes marked `/omit-if-no-ref/` go next.
//! `lower` copies what is left into a tree, and `fixups` adds the tables that overlays need. Errors
//! are collected, so that one run shows them all.

mod fixups;
mod lower;
mod validate;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::{Draft, MarkerKind, NameId, NodeIndex, Property, ROOT};
use super::limits::{MAX_ERRORS, MAX_VISITS};
use super::session::Session;
use super::{Change, Event, History, Options, PhandleStyle, Spelling};
use crate::diagnostic::{did_you_mean, Error, Finding, Report, Result, Rule};
use crate::tree::{Locate, Origin, Tree};

/// Advice searches all labels, so only the first errors get it.
const MOST_ADVISED: usize = 20;
pub const ADD_PLUGIN: &str = "in an overlay, write `/plugin/;` after `/dts-v1/;`";

pub struct Compiled {
    pub tree: Tree,
    /// The source, if it is a file, then each file that it includes or embeds.
    pub dependencies: Vec<PathBuf>,
    pub spelling: Spelling,
    pub history: History,
}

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
    let history = if options.keep_history { resolver.history()? } else { History::default() };
    resolver.errors.into_iter().for_each(|error| resolver.report.add(error));
    Ok(Compiled { tree, dependencies: finder.dependencies, spelling, history })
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
    fn wants(&self, rule: Rule) -> bool {
        self.errors.len() < MAX_ERRORS && self.report.wants(rule)
    }

    #[cold]
    fn fail(
        &mut self,
        rule: Rule,
        node: NodeIndex,
        at: u32,
        message: impl Into<String>,
    ) -> Option<&mut Finding> {
        if !self.wants(rule) {
            return None;
        }
        let location = self.map.locate(at);
        let finding = Finding::new(rule, message).about(location.marked_text()).at(location);
        self.errors.push(finding.on_node(self.draft.path(node)));
        self.errors.last_mut()
    }

    fn past_limit(&self, at: u32, what: String) -> Error {
        let message = format!("the source has more than {what}");
        Finding::new(Rule::Limit, message).at(self.map.locate(at)).into()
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
                let (MarkerKind::Phandle(name) | MarkerKind::Path(name)) = marker.what else {
                    continue;
                };
                let is_phandle = matches!(marker.what, MarkerKind::Phandle(_));
                self.targets[index as usize] = self.draft.target(name);
                if let Some(target) = self.targets[index as usize] {
                    self.draft.node_mut(target).referenced = true;
                    if is_phandle {
                        self.give_phandle(target);
                    }
                } else if !(is_phandle && self.draft.plugin) {
                    let rule =
                        if is_phandle { Rule::PhandleReferences } else { Rule::PathReferences };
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
    fn unresolved(&mut self, rule: Rule, node: NodeIndex, reference: NameId, at: u32) {
        if self.wants(rule) {
            let (message, help) =
                unknown_target(&mut self.draft, reference, self.errors.len() < MOST_ADVISED);
            let help = if self.lacks_plugin(node) { Some(ADD_PLUGIN.into()) } else { help };
            if let Some(finding) = self.fail(rule, node, at, message) {
                finding.help.extend(help);
            }
        }
    }

    /// Whether `node` lies in an overlay's fragment, though the source does not say that it is one.
    fn lacks_plugin(&mut self, mut node: NodeIndex) -> bool {
        while self.draft.node(node).depth > 1 {
            node = self.draft.node(node).parent;
        }
        !self.draft.plugin && self.draft.live_child(node, "__overlay__").is_some()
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
                let omission = (index, Change::Omit, node.at);
                self.draft.changes.extend(self.options.keep_history.then_some(omission));
                self.draft.delete_node(index);
            }
        }
        self.order.retain(|&node| node == ROOT || !self.draft.node(node).deleted);
    }

    fn history(&mut self) -> Result<History> {
        let mut history = History::default();
        for (node, change, at) in std::mem::take(&mut self.draft.changes) {
            let path = self.draft.path(node);
            self.made_bytes += path.len() as u64;
            self.check_size(0, at)?;
            history.events.push(Event { path, change, origin: Origin::at(at) });
        }
        for label in &self.draft.labels {
            let (name, path) = (self.draft.text(label.name), self.draft.path(label.node));
            if !label.deleted || !history.labels.contains_key(name) {
                history.labels.insert(name.into(), path);
            }
        }
        Ok(history)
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
    let parent = if advise { draft.target(parent) } else { None };
    let help = parent.and_then(|parent| {
        let live = draft.children(parent).filter(|&child| !draft.node(child).deleted);
        let names: Vec<&str> = live.map(|child| draft.text(draft.node(child).name)).collect();
        let with_address = names.iter().find(|it| it.split('@').next() == Some(name));
        with_address.map(|it| format!("did you mean `{it}`?")).or_else(|| did_you_mean(name, names))
    });
    (format!("no node has the path `{text}`"), help)
}
