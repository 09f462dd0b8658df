//! One rule's findings, on their way to the report.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use crate::diagnostic::{Allowances, Finding, Report, Severity};

/// With a thousand boards, one habit must not fill the screen.
const MOST_WARNINGS_OF_A_RULE: usize = 10;

#[derive(Default)]
pub struct Findings {
    pending: Vec<Finding>,
    /// For the hash of each key, its finding's place.
    shared: HashMap<u64, usize>,
    allowances: Arc<Allowances>,
}

impl Findings {
    /// With the report's policy at hand, a silenced finding never stands for another node's.
    pub fn bound_for(report: &Report) -> Self {
        Self { allowances: report.policy().allowances.clone(), ..Self::default() }
    }

    pub fn add(&mut self, finding: Finding) {
        self.pending.push(finding);
    }

    pub fn count(&self) -> usize {
        self.pending.len()
    }

    /// Adds one finding for all the configurations that give the same key.
    pub fn add_shared(
        &mut self,
        key: impl Hash,
        configuration: Option<&str>,
        finding: impl FnOnce() -> Finding,
    ) {
        let key = self.shared.hasher().hash_one(key);
        let is_wanted = !self.shared.contains_key(&key) || !self.allowances.is_empty();
        let finding = is_wanted.then(finding);
        if finding.as_ref().is_some_and(|finding| self.allowances.cover(finding)) {
            return;
        }
        let place = *self.shared.entry(key).or_insert(self.pending.len());
        if place == self.pending.len() {
            self.pending.extend(finding);
        }
        let seen_in = &mut self.pending[place].seen_in;
        if seen_in.last().map(String::as_str) != configuration {
            seen_in.extend(configuration.map(String::from));
        }
    }

    pub fn map(self, change: impl FnMut(Finding) -> Finding) -> Self {
        Self { pending: self.pending.into_iter().map(change).collect(), ..self }
    }

    /// Errors come first. Past a few warnings, the last one stands for the rest.
    pub fn hand_to(mut self, report: &mut Report) {
        self.pending.retain(|finding| !report.policy().allowances.cover(finding));
        let (mut warnings, errors): (Vec<_>, Vec<_>) =
            self.pending.into_iter().partition(|finding| finding.severity == Severity::Warning);
        // A baseline must see each finding, or a new one could hide in the count.
        if warnings.len() > MOST_WARNINGS_OF_A_RULE + 1 && report.policy().baseline.is_none() {
            let rest = warnings.split_off(MOST_WARNINGS_OF_A_RULE);
            let nodes = rest.iter().map(|finding| finding.node.clone().unwrap_or_default());
            let last = Finding { seen_in: nodes.collect(), ..rest[0].clone() };
            warnings.push(Finding { stands_for: rest, ..last });
        }
        errors.into_iter().chain(warnings).for_each(|finding| report.add(finding));
    }
}
