//! Gathers a file's warnings of one kind, so that a person reads about one habit once.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{listed, Finding, Severity, Topic};

/// A rule's further kinds in one file count as one more.
const MOST_KINDS_OF_A_RULE: usize = 10;

/// A finding, and the later ones with its file, rule and subject.
pub struct Kind<'a> {
    pub first: &'a Finding,
    others: Vec<&'a Finding>,
}

impl Kind<'_> {
    /// `None` if the first is the only one.
    pub fn note(&self) -> Option<String> {
        if self.others.is_empty() {
            return None;
        }
        let count = format!("{} warnings of this kind", self.others.len() + 1);
        let mut seen: HashSet<&str> = self.first.node().into_iter().collect();
        let nodes = self.others.iter().filter_map(|it| it.node()).filter(|&it| seen.insert(it));
        Some(match listed(nodes, 3).as_str() {
            "" => count,
            nodes => format!("{count}, also in {nodes}"),
        })
    }
}

/// Each error needs mending, and each warning about a source or a device tree has its own cause.
fn is_habit(finding: &Finding) -> bool {
    use Topic::{Boot, Fallback, Fit, Signatures};
    finding.severity == Severity::Warning
        && matches!(finding.rule.topic(), Fit | Boot | Signatures | Fallback)
}

fn unfolded(finding: &Finding) -> &[Finding] {
    if is_habit(finding) && !finding.stands_for.is_empty() {
        &finding.stands_for
    } else {
        std::slice::from_ref(finding)
    }
}

/// In the order of their first findings.
pub fn gather(findings: &[Finding]) -> Vec<Kind<'_>> {
    let mut kinds: Vec<Kind> = Vec::new();
    let mut of_rules = HashMap::<_, Vec<usize>>::new();
    for finding in findings.iter().flat_map(unfolded) {
        if is_habit(finding) {
            let places = of_rules.entry((finding.file(), finding.rule)).or_default();
            let same = places.iter().find(|&&place| kinds[place].first.subject == finding.subject);
            if let Some(&place) = same.or(places.get(MOST_KINDS_OF_A_RULE)) {
                kinds[place].others.push(finding);
                continue;
            }
            places.push(kinds.len());
        }
        kinds.push(Kind { first: finding, others: Vec::new() });
    }
    kinds
}
