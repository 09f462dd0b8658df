//! Turns what the rules find into findings that show both lines.

use super::devices::Site;
use crate::diagnostic::{Finding, Report, Rule, Unchecked};
use crate::tree::Tree;

/// A tree with more is beyond mending by reading them.
const MOST_FINDINGS: usize = 1000;

pub struct Reporter<'a> {
    tree: &'a Tree,
    pub report: &'a mut Report,
    found: usize,
}

impl<'a> Reporter<'a> {
    pub fn new(tree: &'a Tree, report: &'a mut Report) -> Self {
        Self { tree, report, found: 0 }
    }

    /// Reports a line. `describe` gives the message, and is only called if someone will read it.
    pub fn flag(&mut self, rule: Rule, site: Site, describe: impl FnOnce() -> Description<'a>) {
        if self.found >= MOST_FINDINGS || !self.report.wants(rule) {
            return;
        }
        let (tree, Description { message, other, help }) = (self.tree, describe());
        let mut finding = Finding::new(rule, message)
            .at(tree.locate(site.property.origin))
            .on_node(tree.path(site.node))
            .about(site.property.name.as_str())
            .maybe_help(help);
        if let Some((other, note)) = other {
            // To a baseline, a clash with a further node is news.
            let node = tree.path(other.node);
            finding = finding.about(format!("{} {node}", site.property.name));
            finding = finding.related(note, tree.locate(other.property.origin), node);
        }
        self.report.add(finding);
        self.found += 1;
        if self.found == MOST_FINDINGS {
            let reason = format!("it has {MOST_FINDINGS} findings");
            leave_unchecked(tree, "further wiring", reason, self.report);
        }
    }
}

pub fn leave_unchecked(tree: &Tree, what: &str, reason: String, report: &mut Report) {
    let subject = format!("{what} in {}", tree.file().display());
    report.leave_unchecked(Unchecked { subject, reason, advice: None });
}

/// The words of a finding.
pub struct Description<'t> {
    message: String,
    other: Option<(Site<'t>, String)>,
    help: Option<String>,
}

impl<'t> Description<'t> {
    pub fn new(message: String) -> Self {
        Self { message, other: None, help: None }
    }

    /// Adds the second line, under a note.
    pub fn with(self, other: Site<'t>, note: impl Into<String>) -> Self {
        Self { other: Some((other, note.into())), ..self }
    }

    pub fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into(), ..self }
    }
}
