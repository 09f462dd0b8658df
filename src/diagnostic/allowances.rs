//! The rules that a source silences, each in one of its nodes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Finding, Rule};

const ROOT: &str = "/";

#[derive(Clone, Debug, Default)]
pub struct Allowances {
    /// By the node's path.
    nodes: HashMap<String, Allowance>,
    /// Files whose findings belong to these nodes.
    files: HashMap<PathBuf, Vec<String>>,
}

#[derive(Clone, Debug)]
struct Allowance {
    rules: Vec<Rule>,
    subnodes: &'static [&'static str],
}

impl Allowances {
    /// It also holds in the children whose names start with one of `subnodes`.
    pub fn add(&mut self, node: String, rules: Vec<Rule>, subnodes: &'static [&'static str]) {
        self.nodes.insert(node, Allowance { rules, subnodes });
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub(super) fn assign(&mut self, file: &Path, node: String) {
        self.files.entry(file.into()).or_default().push(node);
    }

    pub fn hold_in(&self, node: &str, rule: Rule) -> bool {
        let at = |node: &str| self.nodes.get(node).filter(|it| it.rules.contains(&rule));
        let (parent, name) = node.rsplit_once('/').unwrap_or_default();
        let reaches = |it: &Allowance| it.subnodes.iter().any(|start| name.starts_with(start));
        at(node).is_some() || at(parent).is_some_and(reaches)
    }

    /// A finding about the file as a whole belongs to the root.
    pub fn cover(&self, finding: &Finding) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut rules = [finding.rule].into_iter().chain(finding.former_rule);
        let node = finding.node.as_deref().or(finding.written_in.as_deref()).unwrap_or(ROOT);
        rules.any(|rule| match self.files.get(finding.file()) {
            Some(owners) => owners.iter().any(|owner| self.hold_in(owner, rule)),
            None => self.hold_in(node, rule),
        })
    }
}
