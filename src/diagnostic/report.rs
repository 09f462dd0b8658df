//! Collects a run's findings under the user's policy.

use std::collections::hash_map::Entry;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Baseline, Error, Finding, Result, Rule, Severity};

/// Which rules run, and which findings fail the run.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Warnings fail too.
    pub strict: bool,
    /// Findings that are not fatal become warnings, as the stand-ins need.
    pub lenient: bool,
    /// Rules turned on or off by name; the last word on a rule counts.
    pub switches: Vec<(String, bool)>,
    /// Rules whose warnings become errors.
    pub promoted: Vec<String>,
    /// Known findings, which are set aside.
    pub baseline: Option<Arc<Baseline>>,
}

impl Policy {
    pub fn wants(&self, rule: &Rule) -> bool {
        let switch = self.switches.iter().rev().find(|(name, _)| name == rule.name);
        rule.fatal || self.promotes(rule) || switch.map_or(rule.on_by_default, |&(_, on)| on)
    }

    fn promotes(&self, rule: &Rule) -> bool {
        self.promoted.iter().any(|name| name == rule.name)
    }

    fn severity(&self, finding: &Finding) -> Severity {
        if self.promotes(finding.rule) {
            Severity::Error
        } else if self.lenient && !finding.rule.fatal {
            Severity::Warning
        } else {
            finding.severity
        }
    }
}

/// What makes two findings the same one, seen again.
type Identity = (&'static str, PathBuf, Option<u32>, Option<String>, Option<String>, String);

/// The findings of one run, each once, in the order found.
#[derive(Debug, Default)]
pub struct Report {
    policy: Arc<Policy>,
    findings: Vec<Finding>,
    places: HashMap<Identity, usize>,
    known: Vec<Finding>,
    failed: bool,
    timings: Vec<(&'static str, Duration)>,
}

impl Report {
    pub fn new(policy: Policy) -> Self {
        Self { policy: Arc::new(policy), ..Self::default() }
    }

    /// An empty report under the same policy, for one board or thread. `merge` takes it back.
    pub fn fork(&self) -> Self {
        Self { policy: self.policy.clone(), ..Self::default() }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Lets a rule skip its work when nobody would hear of it.
    pub fn wants(&self, rule: &Rule) -> bool {
        self.policy.wants(rule)
    }

    pub fn add(&mut self, mut finding: Finding) {
        if !self.wants(finding.rule) {
            return;
        }
        finding.severity = self.policy.severity(&finding);
        if self.policy.baseline.as_ref().is_some_and(|baseline| baseline.knows(&finding)) {
            self.known.push(finding);
        } else {
            self.keep(finding);
        }
    }

    /// Records an error, so that the run can go on to its other inputs.
    pub fn absorb<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| {
                self.failed = true;
                error.findings.into_iter().for_each(|finding| self.keep(finding));
            })
            .ok()
    }

    /// As `absorb`, but a finding with the words of an earlier one only adds to that one's count.
    pub fn absorb_alike(&mut self, mut error: Error) {
        for finding in &mut error.findings {
            if let Some(first) =
                self.findings.iter().rev().take(16).find(|first| first.message == finding.message)
            {
                (finding.location, finding.node) = (first.location.clone(), first.node.clone());
            }
        }
        self.absorb::<()>(Err(error));
    }

    /// Takes a fork back. Its findings count as seen in `subject`, if one is given.
    pub fn merge(&mut self, other: Self, subject: Option<&str>) {
        self.failed |= other.failed;
        self.known.extend(other.known);
        // A fork for one of many subjects would only repeat the phases.
        self.timings.extend(other.timings.into_iter().filter(|_| subject.is_none()));
        for mut finding in other.findings {
            if let (Some(subject), true) = (subject, finding.seen_in.is_empty()) {
                finding.seen_in.push(subject.into());
            }
            self.keep(finding);
        }
    }

    fn keep(&mut self, finding: Finding) {
        self.failed |= self.policy.strict || finding.severity == Severity::Error;
        let identity = (
            finding.rule.name,
            finding.location.file.clone(),
            finding.line(),
            finding.node.clone(),
            finding.binding.clone(),
            finding.message.clone(),
        );
        match self.places.entry(identity) {
            Entry::Vacant(entry) => {
                entry.insert(self.findings.len());
                self.findings.push(finding);
            }
            Entry::Occupied(entry) => {
                let first = &mut self.findings[*entry.get()];
                first.severity = first.severity.max(finding.severity);
                for subject in finding.seen_in {
                    if first.seen_in.last() != Some(&subject) {
                        first.seen_in.push(subject);
                    }
                }
            }
        }
    }

    pub fn failed(&self) -> bool {
        self.failed
    }

    /// Stops the run if it has failed. Every operation passes here before it writes.
    pub fn gate(&self) -> Result<()> {
        if self.failed {
            return Err(Error::reported());
        }
        Ok(())
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The findings that the baseline set aside.
    pub fn known(&self) -> &[Finding] {
        &self.known
    }

    /// Runs one phase, and notes its time for `--timings`.
    pub fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let value = work(self);
        self.timings.push((phase, start.elapsed()));
        value
    }

    pub fn timings(&self) -> &[(&'static str, Duration)] {
        &self.timings
    }

    /// Ends a run: its value with the warnings, or all findings as the error.
    pub fn conclude<T>(mut self, result: Result<T>) -> Result<(T, Vec<Finding>)> {
        match self.absorb(result) {
            Some(value) if !self.failed => Ok((value, self.findings)),
            _ => Err(Error { findings: self.findings }),
        }
    }
}
