//! Parses source, merging each block into the draft as it goes.
//!
//! This is recursive descent on bytes, with no list of tokens, because what a word means depends on
//! where it stands. This file reads the top level and the bodies of nodes, `value` what follows a
//! `=`, and `number` integer expressions. `cursor` skips blanks and comments, and follows
//! `/include/` and line markers. A syntax error ends the parse, and `mistake` words it. References
//! in values stay open as markers, since their labels may come later.

mod cursor;
mod mistake;
mod number;
mod value;

use std::path::Path;

use typed_arena::Arena;

use super::chars::{byte_at, is_name, run_end};
use super::draft::{Draft, MarkerKind, NameId, NodeIndex, Property, WrittenLabel, ROOT};
use super::history::Change;
use super::limits::{MAX_LABEL_USES, MAX_VISITS};
use super::resolve::{unknown_target, ADD_PLUGIN};
use super::session::Session;
use super::spelling::Piece;
use crate::diagnostic::{Error, Finding, Result, Rule};
use crate::tree::{Reservation, MAX_DEPTH, MAX_NODES, MAX_PROPERTIES};

/// Parses `text`, whose first byte has offset 1 in the session's map.
pub fn run<'a, 's: 'a>(
    session: &mut Session<'s>,
    text: &'a [u8],
    folder: &'a Path,
    made_names: &'a Arena<String>,
) -> Result<Draft<'a>> {
    let mut parser = Parser {
        session,
        input: Input { text, place: 0, base: 1, folder },
        waiting: Vec::new(),
        next_base: text.len() as u32 + 2,
        failure: None,
        draft: Draft::new(text.len()),
        made_names,
        labels: Vec::new(),
        value_start: 0,
        subject: (ROOT, 0),
        fragments: 0,
        nesting: 0,
        missing: Vec::new(),
    };
    let outcome = parser.source();
    // All missing payloads are reported in one run.
    parser.missing.extend(outcome.err().into_iter().flat_map(|error| error.findings));
    match parser.missing.is_empty() {
        true => Ok(parser.draft),
        false => Err(Error { findings: parser.missing }),
    }
}

#[derive(Clone, Copy)]
struct Input<'a> {
    text: &'a [u8],
    place: usize,
    /// The offset of its first byte in the session's map.
    base: u32,
    folder: &'a Path,
}

/// `'a` is the life of the draft's names, which the session's files, `'s`, outlive.
struct Parser<'a, 'p, 's: 'a> {
    session: &'p mut Session<'s>,
    input: Input<'a>,
    /// The texts that `/include/` the one being read.
    waiting: Vec<Input<'a>>,
    next_base: u32,
    /// Why the text seems to end.
    failure: Option<Error>,
    draft: Draft<'a>,
    made_names: &'a Arena<String>,
    /// The labels before the entry being read.
    labels: Vec<WrittenLabel>,
    /// Where the value being read begins in the draft's data.
    value_start: usize,
    /// The node and the name of the property being read.
    subject: (NodeIndex, NameId),
    fragments: u32,
    nesting: usize,
    missing: Vec<Finding>,
}

impl Parser<'_, '_, '_> {
    fn source(&mut self) -> Result<()> {
        self.headers()?;
        let mut has_root = false;
        loop {
            self.labels.clear();
            while let Some(label) = self.label() {
                self.labels.push(label);
            }
            let (next, at) = (self.peek(), self.here());
            if !has_root && self.keyword("/memreserve/") {
                let reservation = Reservation { address: self.number()?, size: self.number()? };
                self.draft.reservations.push((reservation, self.labels.clone()));
                self.require(b';')?;
                continue;
            } else if next == b'&' {
                self.referenced_block(at)?;
            } else if !self.labels.is_empty() {
                return Err(self.expected("a reference after a label at the top level"));
            } else if has_root && self.keyword("/delete-node/") {
                let node = self.target_statement()?;
                self.delete_node(node, at)?;
            } else if has_root && self.keyword("/omit-if-no-ref/") {
                let node = self.target_statement()?;
                self.draft.node_mut(node).omit_if_unused = true;
            } else if next == b'/' && !byte_at(self.rest(), 1).is_ascii_alphabetic() {
                self.input.place += 1;
                if !has_root {
                    self.draft.node_mut(ROOT).at = at;
                }
                self.require(b'{')?;
                self.body(ROOT, has_root)?;
            } else if has_root && self.rest().is_empty() && self.failure.is_none() {
                return Ok(());
            } else if self.keyword("/dts-v1/")
                || self.keyword("/plugin/")
                || self.keyword("/memreserve/")
            {
                return Err(self.error(at, "this must come at the start, before the first node"));
            } else {
                return Err(self.expected("`/ {` or `&label {`"));
            }
            has_root = true;
        }
    }

    fn headers(&mut self) -> Result<()> {
        if self.peek() == 0 && self.rest().is_empty() && self.failure.is_none() {
            return Err(self.error(0, "the source is empty"));
        }
        let mut plugin = None;
        while self.keyword("/dts-v1/") {
            let at = self.here() - 1;
            self.require(b';')?;
            self.draft.plugin = self.keyword("/plugin/");
            if self.draft.plugin {
                self.require(b';')?;
            }
            if *plugin.get_or_insert(self.draft.plugin) != self.draft.plugin {
                return Err(
                    self.error(at, "one `/dts-v1/;` has `/plugin/;` after it, and one has not")
                );
            }
        }
        plugin.map(drop).ok_or_else(|| self.expected("`/dts-v1/;` at the start of the source"))
    }

    fn existing(&mut self, reference: NameId, at: u32) -> Result<NodeIndex> {
        self.check_visits(at)?;
        self.draft.target(reference).ok_or_else(|| {
            let (message, help) = unknown_target(&mut self.draft, reference, true);
            let help = help
                .or((self.draft.nodes.len() == 1 && !self.draft.plugin).then(|| ADD_PLUGIN.into()));
            let finding = self.session.finding(Rule::UnknownNode, at, message + " at this point");
            finding.maybe_help(help).into()
        })
    }

    fn target_statement(&mut self) -> Result<NodeIndex> {
        self.peek();
        let (at, reference) = (self.here(), self.reference()?);
        self.require(b';')?;
        self.existing(reference, at)
    }

    fn referenced_block(&mut self, at: u32) -> Result<()> {
        let reference = self.reference()?;
        self.require(b'{')?;
        let is_path = self.draft.text(reference).starts_with('/');
        if self.draft.plugin
            && self.labels.is_empty()
            && (is_path || self.draft.target(reference).is_none())
        {
            let overlay = self.fragment(reference, is_path, at)?;
            return self.body(overlay, false);
        }
        let node = self.existing(reference, at)?;
        self.attach_labels(node, false)?;
        self.body(node, true)
    }

    /// Adds `fragment@N`, and gives its `__overlay__`.
    fn fragment(&mut self, reference: NameId, is_path: bool, at: u32) -> Result<NodeIndex> {
        let name = self.made_names.alloc(format!("fragment@{}", self.fragments));
        self.fragments += 1;
        let name = self.draft.intern(name.as_bytes());
        let fragment = self.add_child(ROOT, (name, at))?;
        let name = self.draft.intern(if is_path { b"target-path" } else { b"target" });
        let target = self.property((name, at), |parser| {
            if is_path {
                parser.begin_piece(Piece::String);
                let path = parser.draft.text(reference);
                parser.draft.data.extend(path.bytes().chain([0]));
            } else {
                parser.begin_piece(Piece::Numbers(4));
                parser.mark(MarkerKind::Phandle(reference), at);
                parser.draft.data.extend([0xff; 4]);
            }
            Ok(())
        })?;
        self.draft.add_property(fragment, target);
        let name = self.draft.intern(b"__overlay__");
        self.add_child(fragment, (name, at))
    }

    /// The entries after a `{`. A body that creates its node is taken literally, not merged.
    fn body(&mut self, node: NodeIndex, merging: bool) -> Result<()> {
        let (opening, mut after_child, mut omit) = (self.here() - 1, false, false);
        self.labels.clear();
        self.record(node, opening, |_| Change::Open);
        loop {
            let (next, at) = (self.peek(), self.here());
            let is_child = if next == b'}' && self.labels.is_empty() && !omit {
                self.input.place += 1;
                if self.session.options.keep_spelling {
                    self.draft.bodies.push((node, [opening, at]));
                }
                return self.require(b';');
            } else if next != b'/' {
                let rest = self.rest();
                if byte_at(rest, run_end(rest, 0, is_name)) == b':' {
                    let label = self.label().ok_or_else(|| {
                        self.error(
                            at,
                            "a label has only letters, digits and `_`, and no digit first",
                        )
                    })?;
                    self.labels.push(label);
                    continue;
                }
                self.entry(node, merging, omit)?
            } else if self.keyword("/omit-if-no-ref/") {
                omit = true;
                continue;
            } else {
                self.deletion(node, merging)?
            };
            if !is_child && (after_child || omit) {
                let (problem, help) = match omit {
                    true => ("/omit-if-no-ref/ is for nodes, and this is a property", None),
                    false => ("a property cannot follow a child node", Some("move it up".into())),
                };
                return Err(self
                    .session
                    .finding(Rule::Syntax, at, problem)
                    .maybe_help(help)
                    .into());
            }
            (after_child, omit) = (is_child, false);
            self.labels.clear();
        }
    }

    /// A property or a child; says whether it was a child.
    fn entry(&mut self, node: NodeIndex, merging: bool, omit: bool) -> Result<bool> {
        if self.rest().is_empty() {
            let path = self.draft.path(node);
            return Err(self.expected(&format!("`}};` to end {path}")));
        }
        let (name, at) = self.name()?;
        if !self.take(b'{') {
            return self.assignment(node, (name, at), merging).map(|()| false);
        }
        let existing = if merging { self.draft.member(node, name, true) } else { None };
        let child = existing.map_or_else(|| self.add_child(node, (name, at)), Ok)?;
        let entry = self.draft.node_mut(child);
        entry.omit_if_unused |= omit && existing.is_none();
        if std::mem::take(&mut entry.deleted) {
            entry.at = at;
        }
        self.attach_labels(child, existing.is_none())?;
        self.body(child, existing.is_some()).map(|()| true)
    }

    fn assignment(
        &mut self,
        node: NodeIndex,
        (name, at): WrittenLabel,
        merging: bool,
    ) -> Result<()> {
        self.subject = (node, name);
        let start = self.input.place;
        let property = self.property((name, at), |parser| match parser.peek() {
            b'=' => {
                parser.input.place += 1;
                parser.value()
            }
            b';' => Ok(()),
            _ => Err(parser.after_name(name, at)),
        })?;
        self.record(node, at, |parser| {
            let written = parser.input.text.get(start..parser.input.place).unwrap_or_default();
            Change::Set { name: parser.draft.text(name).into(), value: on_one_line(written) }
        });
        self.require(b';')?;
        let index = match merging.then(|| self.draft.member(node, name, false)).flatten() {
            Some(index) => {
                let old = &mut self.draft.properties[index as usize];
                *old = Property { next: old.next, ..property };
                index
            }
            None => {
                // dtc takes a new property's labels from the last, and a redefined one's from the first.
                self.labels.reverse();
                self.draft.add_property(node, property)
            }
        };
        if !self.labels.is_empty() {
            self.draft.property_labels.entry(index).or_default().append(&mut self.labels);
        }
        Ok(())
    }

    #[cold]
    fn after_name(&mut self, name: NameId, at: u32) -> Error {
        match self.draft.text(name) {
            word @ ("#include" | "#define" | "#if" | "#ifdef" | "#ifndef") => self.error(
                at,
                format!(
                    "`{word}` stands in text that is not preprocessed, or not first on its line"
                ),
            ),
            word => self.expected(&format!("`=`, `;` or `{{` after `{word}`")),
        }
    }

    /// A property whose value is what `read` adds to the draft.
    #[inline]
    fn property(
        &mut self,
        (name, at): WrittenLabel,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Property> {
        if self.draft.properties.len() > MAX_PROPERTIES {
            return Err(self.session.past_limit(at, format!("{MAX_PROPERTIES} properties")));
        }
        let first_marker = self.draft.markers.len() as u32;
        self.value_start = self.draft.data.len();
        read(self)?;
        let data = (self.value_start as u32, self.draft.data.len() as u32);
        let markers = (first_marker, self.draft.markers.len() as u32);
        Ok(Property { name, at, data, markers, ..Property::default() })
    }

    /// `/delete-node/` or `/delete-property/` in a body; says whether it was of a node.
    fn deletion(&mut self, node: NodeIndex, merging: bool) -> Result<bool> {
        let is_child = self.keyword("/delete-node/");
        if !is_child && !self.keyword("/delete-property/") {
            return Err(self.expected("a property, a node or `}`"));
        }
        let (name, at) = self.name()?;
        self.require(b';')?;
        let member = match (merging, is_child) {
            (true, _) => self.draft.member(node, name, is_child),
            // It leaves a hidden entry, which keeps a place for a later block.
            (false, true) => Some(self.add_child(node, (name, at))?),
            (false, false) => {
                let hidden = self.property((name, at), |_| Ok(()))?;
                Some(self.draft.add_property(node, hidden))
            }
        };
        if !is_child {
            self.record(node, at, |parser| Change::DeleteProperty(parser.draft.text(name).into()));
        }
        match member {
            Some(child) if is_child => self.delete_node(child, at)?,
            Some(property) => self.draft.delete_property(property),
            None => {}
        }
        Ok(is_child)
    }

    fn delete_node(&mut self, node: NodeIndex, at: u32) -> Result<()> {
        self.record(node, at, |_| Change::DeleteNode);
        self.draft.delete_node(node);
        self.check_visits(at)
    }

    #[inline]
    fn record(&mut self, node: NodeIndex, at: u32, change: impl FnOnce(&Self) -> Change) {
        if self.session.options.keep_history {
            let change = change(self);
            self.draft.changes.push((node, change, at));
        }
    }

    fn check_visits(&self, at: u32) -> Result<()> {
        if self.draft.visits > MAX_VISITS {
            return Err(self
                .session
                .past_limit(at, format!("{MAX_VISITS} visits to deleted entries")));
        }
        Ok(())
    }

    fn add_child(&mut self, parent: NodeIndex, (name, at): WrittenLabel) -> Result<NodeIndex> {
        if self.draft.node(parent).depth as usize >= MAX_DEPTH {
            return Err(self.session.past_limit(at, format!("{MAX_DEPTH} levels of nodes")));
        } else if self.draft.nodes.len() >= MAX_NODES {
            return Err(self.session.past_limit(at, format!("{MAX_NODES} nodes")));
        }
        Ok(self.draft.add_child(parent, name, at))
    }

    /// A new node's labels keep their written order; on an old one each goes to the front.
    fn attach_labels(&mut self, node: NodeIndex, is_new: bool) -> Result<()> {
        if is_new {
            self.labels.reverse();
        }
        for &(name, at) in &self.labels {
            if self.draft.words[name as usize].labels.len() > MAX_LABEL_USES {
                return Err(self
                    .session
                    .past_limit(at, format!("{MAX_LABEL_USES} nodes with this label")));
            }
            self.draft.add_label(node, (name, at));
        }
        Ok(())
    }
}

/// What follows a property's name, less the `=`.
#[cold]
fn on_one_line(written: &[u8]) -> String {
    let text = String::from_utf8_lossy(written);
    let lines = text.trim().trim_start_matches('=').lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
