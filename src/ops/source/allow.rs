//! `mkfit,allow`, which silences rules in the node that has it.

use crate::diagnostic::{did_you_mean, Allowances, Finding, Report, Rule};
use crate::fit::format::{ALLOW, CIPHER, HASH, SIGNATURE};
use crate::tree::{NodeId, Tree};

/// The children that count as part of an image or a configuration.
const SUBNODES: &[&str] = &[HASH, SIGNATURE, CIPHER];

/// Hands what the source allows to the report's policy.
pub fn heed_allowances(tree: &Tree, report: &mut Report) {
    let mut allowances = Allowances::default();
    for node in allowing_nodes(tree) {
        // In a list, a name such as `hash-table` is an image's own.
        let is_list = tree[node].parent() == Some(NodeId::ROOT);
        let subnodes = if is_list { &[] } else { SUBNODES };
        allowances.add(tree.path(node), rules_of(tree, node, report), subnodes);
    }
    report.allow(allowances);
}

pub(super) fn remove_allowances(tree: &mut Tree) {
    for node in allowing_nodes(tree) {
        tree[node].remove(ALLOW);
    }
}

fn allowing_nodes(tree: &Tree) -> Vec<NodeId> {
    tree.walk().filter(|&node| tree[node].has(ALLOW)).collect()
}

/// Reports each name that is no rule which can be allowed.
fn rules_of(tree: &Tree, node: NodeId, report: &mut Report) -> Vec<Rule> {
    let fault = |problem: String| -> Finding {
        tree.finding_at(Rule::Malformed, node, ALLOW, format!("`{ALLOW}` {problem}"))
    };
    let names: Vec<&str> = tree[node].strings(ALLOW).collect();
    if names.is_empty() || names.contains(&"") {
        let help = format!("write `{ALLOW} = \"weak-hash\";`, with commas between several");
        report.add(fault("must list the names of rules, each in quotes".into()).help(help));
        return Vec::new();
    }
    let mut rules = Vec::new();
    for name in names {
        match Rule::named(name) {
            Some(rule) if rule.is_fatal() => {
                let help = "mkfit cannot go on past this kind of error; remove the name";
                report.add(fault(format!("names `{name}`, which cannot be allowed")).help(help));
            }
            Some(rule) => rules.push(rule),
            None => {
                let help = did_you_mean(name, Rule::ALL.iter().map(|rule| rule.name()))
                    .unwrap_or_else(|| "`mkfit explain` lists the rules".into());
                report.add(fault(format!("names `{name}`, which is no rule")).help(help));
            }
        }
    }
    rules
}
