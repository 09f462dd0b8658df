//! Which rules run, and how much their findings count. Nothing else sets a finding's level.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Allowances, Baseline, Finding, Rule, Severity, Standing};

/// What the user has asked of one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    /// An error where the fault is certain, and a warning otherwise.
    On,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Warnings fail too.
    pub strict: bool,
    /// Findings that are not fatal are only warnings, unless their rule is in `levels`.
    pub lenient: bool,
    /// The last word on a rule counts.
    pub levels: Vec<(Rule, Level)>,
    /// What the source silences. Being about one node, it outranks `levels`.
    pub allowances: Arc<Allowances>,
    /// Known findings, which are set aside.
    pub baseline: Option<Arc<Baseline>>,
    /// The file of settings that the run has read, if any.
    pub settings: Option<PathBuf>,
}

impl Policy {
    /// What the user has said about a rule, if anything.
    pub fn asked(&self, rule: Rule) -> Option<Level> {
        self.levels.iter().rfind(|(named, _)| *named == rule).map(|&(_, level)| level)
    }

    pub fn level(&self, rule: Rule) -> Level {
        match (rule.standing(), self.asked(rule)) {
            (Standing::Fatal, _) => Level::On,
            (_, Some(level)) => level,
            (Standing::Optional, None) => Level::Off,
            (_, None) => Level::On,
        }
    }

    pub fn wants(&self, rule: Rule) -> bool {
        self.level(rule) != Level::Off
    }

    fn softens(&self, rule: Rule) -> bool {
        self.lenient && !rule.is_fatal() && self.asked(rule).is_none()
    }

    /// `None` if the finding is to be dropped.
    pub(super) fn severity(&self, finding: &Finding) -> Option<Severity> {
        if self.allowances.cover(finding) {
            return None;
        }
        let level =
            match (self.asked(finding.rule), finding.former_rule.and_then(|it| self.asked(it))) {
                (None, Some(by_former_name)) => by_former_name,
                _ => self.level(finding.rule),
            };
        match level {
            Level::Off => None,
            Level::On if self.softens(finding.rule) => Some(Severity::Warning),
            Level::On => Some(finding.severity),
            Level::Warning => Some(Severity::Warning),
            Level::Error => Some(Severity::Error),
        }
    }
}
