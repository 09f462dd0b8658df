//! Collects a run's findings under the user's policy.

use std::collections::hash_map::Entry;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Advice, Allowances, Error, Finding, Level, Policy, Result, Rule, Severity};

/// Something that the user should know, though nothing is known to be wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub text: String,
    pub advice: Vec<Advice>,
}

/// A check that could not be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    /// Such as "image `ramdisk`".
    pub subject: String,
    pub reason: String,
    pub advice: Option<Advice>,
}

/// What makes two findings the same one, seen again.
type Identity = (Rule, PathBuf, Option<u32>, Option<String>, Option<String>, String);

/// The findings of one run, each once, in the order found.
#[derive(Debug, Default)]
pub struct Report {
    policy: Arc<Policy>,
    findings: Vec<Finding>,
    places: HashMap<Identity, usize>,
    known: Vec<Finding>,
    notes: Vec<Note>,
    unchecked: Vec<Unchecked>,
    failed: bool,
    /// Some work ended in an `Error`, which no policy can take back.
    stopped: bool,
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
    pub fn wants(&self, rule: Rule) -> bool {
        self.policy.wants(rule)
    }

    /// Whether `add` would drop this finding, or set it aside.
    pub fn silences(&self, finding: &Finding) -> bool {
        self.policy.severity(finding).is_none()
            || self.policy.baseline.as_ref().is_some_and(|baseline| baseline.knows(finding))
    }

    /// Takes on what a source silences, also for what was found while reading it.
    pub fn allow(&mut self, allowances: Allowances) {
        if allowances.is_empty() {
            return;
        }
        self.known.retain(|finding| !allowances.cover(finding));
        if !self.stopped {
            self.failed = false;
            self.places.clear();
            let earlier = std::mem::take(&mut self.findings);
            earlier.into_iter().filter(|it| !allowances.cover(it)).for_each(|it| self.keep(it));
        }
        Arc::make_mut(&mut self.policy).allowances = Arc::new(allowances);
    }

    /// From now on, what the source silences in `node` is silent in `file`.
    pub fn assign(&mut self, file: &Path, node: String) {
        if !self.policy.allowances.is_empty() {
            Arc::make_mut(&mut Arc::make_mut(&mut self.policy).allowances).assign(file, node);
        }
    }

    pub fn add(&mut self, mut finding: Finding) {
        let Some(severity) = self.policy.severity(&finding) else { return };
        finding.severity = severity;
        if self.policy.baseline.as_ref().is_some_and(|baseline| baseline.knows(&finding)) {
            self.known.push(finding);
        } else {
            self.keep(finding);
        }
    }

    /// Records an error, so that the run can go on to its other inputs.
    pub fn absorb<T>(&mut self, result: Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        (self.failed, self.stopped) = (true, true);
        for mut finding in error.findings {
            let rule = finding.rule;
            if self.policy.allowances.cover(&finding) {
                finding = finding.help("the source allows this, but mkfit cannot go on past it");
            }
            self.keep(finding);
            if self.policy.asked(rule) == Some(Level::Off) && !rule.is_fatal() {
                let message = format!("mkfit cannot go on past this `{}`", rule.name());
                self.keep(Finding::new(Rule::Usage, message).advise(Advice::DoNotAllow(rule)));
            }
        }
        None
    }

    pub fn note(&mut self, text: impl Into<String>, advice: &[Advice]) {
        let note = Note { text: text.into(), advice: advice.into() };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn leave_unchecked(&mut self, unchecked: Unchecked) {
        self.unchecked.push(unchecked);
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
        self.stopped |= other.stopped;
        self.known.extend(other.known);
        // Configurations on one base leave the same things unchecked.
        if !self.unchecked.ends_with(&other.unchecked) {
            self.unchecked.extend(other.unchecked);
        }
        for note in other.notes {
            self.note(note.text, &note.advice);
        }
        // A fork for one of many subjects would only repeat the phases.
        if subject.is_none() {
            self.timings.extend(other.timings);
        }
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
            finding.rule,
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

    /// Whether one of its findings is under this rule.
    pub fn has(&self, rule: Rule) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }

    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    pub fn unchecked(&self) -> &[Unchecked] {
        &self.unchecked
    }

    /// Turns each finding's advice into help, in a front end's own words.
    pub fn word_advice(&mut self, words: fn(Advice) -> Option<String>) {
        let word = |it: &mut Finding| it.help.extend(it.advice.drain(..).filter_map(words));
        for finding in &mut self.findings {
            word(finding);
            finding.stands_for.iter_mut().for_each(word);
        }
    }

    /// Adds to each finding what only a front end can know about it.
    pub fn add_help(&mut self, help: impl Fn(&Finding) -> Option<String>) {
        for finding in &mut self.findings {
            finding.help.extend(help(finding));
        }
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
