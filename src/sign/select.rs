//! Decides which signature nodes this run signs, and with which keys.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::key::{Key, Keys};
use super::planned::{Coverage, PlannedSignature};
use super::region::listed_nodes;
use super::request::{among_chosen, override_scheme};
use super::scheme::is_foreign;
use super::{DetachedSigning, Options, Scheme};
use crate::diagnostic::{listed, Advice, Finding, Report, Result, Rule};
use crate::fit::format::{ALGO, KEY_NAME_HINT};
use crate::fit::{Configuration, Fit, SignatureNode};
use crate::tree::{NodeId, Tree, Value};

struct Selector<'a, 'k> {
    options: &'a Options,
    keys: &'a mut Keys<'k>,
    /// With a lone key, the one hint that it answers to.
    only_hint: Option<String>,
}

/// A node that this run signs.
struct Choice {
    node: NodeId,
    scheme: Scheme,
    key: Option<Arc<Key>>,
}

/// Also applies the options to the nodes that it selects.
pub fn select(
    tree: &mut Tree,
    options: &Options,
    keys: &mut Keys,
    report: &mut Report,
) -> Result<Vec<PlannedSignature>> {
    let fit = Fit::new(tree);
    let ours = fit.signatures().filter(|&signature| !is_foreign(tree, signature, report));
    let candidates = among_chosen(&fit, options, ours)?;
    name_keys(tree, &candidates, options, keys)?;
    let fit = Fit::new(tree);
    let mut selector = Selector { options, only_hint: only_hint(&fit, options, keys)?, keys };
    let mut choices = Vec::new();
    for node in candidates {
        match selector.choose(tree, node) {
            Ok(choice) => choices.extend(choice),
            Err(mut error) => {
                // A key that a hundred nodes lack is one finding.
                let owner = &tree[SignatureNode::new(tree, node).owner].name;
                error.findings.iter_mut().for_each(|it| it.seen_in.push(owner.to_string()));
                report.absorb_alike(error);
            }
        }
    }
    let fit = Fit::new(tree);
    Ok(choices.into_iter().map(|choice| choice.plan(&fit)).collect())
}

/// A node that names no key asks for the one that a new node would.
fn name_keys(tree: &mut Tree, nodes: &[NodeId], options: &Options, keys: &Keys) -> Result<()> {
    let is_nameless = |&node: &NodeId| {
        let signature = SignatureNode::new(tree, node);
        signature.awaits_key_name()
            && (options.algorithm.is_some() || Scheme::of(signature).is_ok())
    };
    let nameless: Vec<NodeId> = nodes.iter().copied().filter(is_nameless).collect();
    if nameless.is_empty() || !options.policy.adds_signature_nodes {
        return Ok(());
    }
    let name = match &options.key_name {
        Some(name) => name.clone(),
        None => match Vec::from_iter(keys.names()?).as_slice() {
            [only] => only.clone(),
            _ => return Ok(()),
        },
    };
    for node in nameless {
        tree[node].set(KEY_NAME_HINT, Value::string(&name));
    }
    Ok(())
}

fn only_hint(fit: &Fit, options: &Options, keys: &Keys) -> Result<Option<String>> {
    match (keys.single_name(), &options.key_name) {
        _ if options.policy.single_key_signs_all => Ok(None),
        (Some(_), Some(name)) => Ok(Some(name.clone())),
        (Some(own), None) => hint_of_single_key(fit, own).map(Some),
        (None, _) => Ok(None),
    }
}

/// A lone key serves the hint of its own name, else the only hint that waits for a key.
fn hint_of_single_key(fit: &Fit, name: String) -> Result<String> {
    let named: BTreeSet<&str> = fit.signatures().map(|signature| signature.key_name()).collect();
    let unsigned = fit.signatures().filter(|signature| !signature.is_signed());
    let waiting: BTreeSet<&str> = unsigned.map(|signature| signature.key_name()).collect();
    match waiting.first() {
        _ if named.is_empty() || named.contains(name.as_str()) => Ok(name),
        Some(hint) if waiting.len() == 1 => Ok(hint.to_string()),
        _ => {
            let message = format!(
                "the key goes by `{name}`, and the signatures ask for {}",
                listed(&named, 5)
            );
            Err(Finding::new(Rule::MissingKey, message)
                .in_file(fit.tree.file())
                .advise(Advice::NameKey)
                .into())
        }
    }
}

impl Selector<'_, '_> {
    /// A node that has a value, and no key here, keeps its value.
    fn choose(&mut self, tree: &mut Tree, node: NodeId) -> Result<Option<Choice>> {
        let signature = SignatureNode::new(tree, node);
        if signature.is_signed() && self.options.policy.keeps_signatures {
            return Ok(None);
        }
        let algo = self.options.algorithm.as_deref().or(signature.algo()).unwrap_or_default();
        // The rules report an unknown algorithm or padding.
        let Ok(asked) = Scheme::parse(algo) else { return Ok(None) };
        let (hint, rsa) = (signature.key_name(), asked.key.is_rsa());
        let at_hint = || tree.finding_at(Rule::MissingKey, node, KEY_NAME_HINT, "").location;
        let key = self.find_key(hint, rsa).map_err(|error| error.named_at(&at_hint()))?;
        if key.is_none() && signature.is_signed() {
            return Ok(None);
        }
        if key.is_none() && !self.exports_without_keys() {
            if self.options.sign_later {
                return Ok(None);
            }
            return Err(self.missing_key(tree, signature, rsa).into());
        }
        override_scheme(tree, node, self.options);
        let Ok(scheme) = Scheme::of(SignatureNode::new(tree, node)) else { return Ok(None) };
        if let Some(key) = &key {
            require_kind(tree, node, scheme, key)?;
        }
        Ok(Some(Choice { node, scheme, key }))
    }

    fn missing_key(&self, tree: &Tree, signature: SignatureNode, rsa: bool) -> Finding {
        let (wish, missing) = match signature.key_name_hint() {
            Some(hint) => {
                (format!("asks for the key `{hint}`, but"), self.keys.explain_missing(hint, rsa))
            }
            None => ("names no key, and".into(), self.keys.explain_nameless()),
        };
        let message = format!("a signature {wish} {}", missing.reason);
        missing.add_help(tree.finding_at(Rule::MissingKey, signature.id, KEY_NAME_HINT, message))
    }

    fn find_key(&mut self, hint: &str, rsa: bool) -> Result<Option<Arc<Key>>> {
        match &self.only_hint {
            Some(own) if own != hint => Ok(None),
            _ => self.keys.find(hint, rsa),
        }
    }

    /// A digest needs no key. If keys are given all the same, they say which nodes are meant.
    fn exports_without_keys(&self) -> bool {
        matches!(self.options.detached, Some(DetachedSigning::ExportDigests(_)))
            && self.options.keys.is_none()
    }
}

fn require_kind(tree: &Tree, node: NodeId, scheme: Scheme, key: &Key) -> Result<()> {
    let (asked, found) = (scheme.key, key.public.kind());
    if asked == found {
        return Ok(());
    }
    let message = format!("a signature asks for {asked}, but {} is an {found} key", key.source);
    let help = "U-Boot would refuse the signature; change `algo` or the key";
    Err(tree.finding_at(Rule::UnusableKey, node, ALGO, message).help(help).into())
}

impl Choice {
    fn plan(self, fit: &Fit) -> PlannedSignature {
        let Self { node, scheme, key } = self;
        let signature = SignatureNode::new(fit.tree, node);
        let covers = if signature.signs_configuration() {
            Coverage::Configuration(listed_nodes(
                fit,
                Configuration::new(fit.tree, signature.owner),
            ))
        } else {
            Coverage::Image(signature.owner)
        };
        PlannedSignature { node, covers, scheme, key_name: signature.key_name().into(), key }
    }
}
