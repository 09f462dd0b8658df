//! Makes the tree ask for the signatures that the options ask for.

use std::collections::{BTreeSet, HashSet};

use super::key::Keys;
use super::scheme::PSS;
use super::{Options, Scheme};
use crate::boot::Role;
use crate::diagnostic::{listed, Advice, Error, Finding, Report, Result, Rule};
use crate::fit::format::{ALGO, KEY_NAME_HINT, PADDING, SIGNATURE, SIGN_IMAGES, VALUE};
use crate::fit::{Configuration, Fit, Image, SignatureNode};
use crate::tree::{NodeId, Tree, Value};

fn chosen_configurations<'a>(fit: &Fit<'a>, options: &Options) -> Result<Vec<Configuration<'a>>> {
    match options.configurations.as_slice() {
        [] => Ok(fit.configurations.clone()),
        names => names.iter().map(|name| fit.configuration_named(name)).collect(),
    }
}

/// Those of `nodes` that belong to the chosen configurations and their images, or else all.
pub(super) fn among_chosen<'a>(
    fit: &Fit,
    options: &Options,
    nodes: impl Iterator<Item = SignatureNode<'a>>,
) -> Result<Vec<NodeId>> {
    if options.configurations.is_empty() {
        return Ok(nodes.map(|signature| signature.id).collect());
    }
    let mut owners = HashSet::new();
    for configuration in chosen_configurations(fit, options)? {
        owners.insert(configuration.id);
        owners.extend(fit.images_of(configuration).iter().map(|image| image.id));
    }
    let chosen = nodes.filter(|signature| owners.contains(&signature.owner));
    Ok(chosen.map(|signature| signature.id).collect())
}

fn idle_nodes(tree: &Tree, options: &Options) -> Result<Vec<NodeId>> {
    if !options.signs() {
        return Ok(Vec::new());
    }
    let fit = Fit::new(tree);
    among_chosen(&fit, options, fit.idle_signatures())
}

/// A scheme in the options replaces an idle node's `algo` too, which makes it a signature.
pub fn wake_idle_nodes(tree: &mut Tree, options: &Options) -> Result<()> {
    let Some(algo) = &options.algorithm else { return Ok(()) };
    for node in idle_nodes(tree, options)? {
        tree[node].set(ALGO, Value::string(algo));
        tree[node].remove(VALUE);
    }
    Ok(())
}

/// Whoever gives keys may take such a node for a signature.
pub(super) fn report_idle_nodes(tree: &Tree, options: &Options, report: &mut Report) -> Result<()> {
    for node in idle_nodes(tree, options)? {
        let signature = SignatureNode::new(tree, node);
        let message = format!(
            "`{}` of {} stays unsigned: `{}` is a hash, and no signature scheme",
            signature.node.name,
            signature.describe_owner(),
            signature.algo().unwrap_or_default()
        );
        let help = "to have it signed, write a scheme such as `algo = \"sha256,rsa2048\";`";
        report.add(tree.finding_at(Rule::IdleSignature, node, ALGO, message).help(help));
    }
    Ok(())
}

/// A key that is given must sign something: configurations that ask for no signature gain a node.
pub fn add_signature_nodes(tree: &mut Tree, options: &Options, keys: &mut Keys) -> Result<()> {
    drop_keys(tree, options, keys)?;
    wake_idle_nodes(tree, options)?;
    let fit = Fit::new(tree);
    let targets = lacking_a_node(&fit, options)?;
    let only_encrypts =
        options.key_name.is_none() && fit.images.iter().any(Image::awaits_encryption);
    if !options.policy.adds_signature_nodes || only_encrypts {
        return Ok(());
    }
    if targets.is_empty() {
        if options.signs() && !fit.has_signature_nodes() {
            let message =
                "a key was given, but there is no signature node and no configuration to sign";
            return Err(Error::new(Rule::MissingKey, &tree.file(), message));
        }
        return Ok(());
    }
    let (name, algo) = new_key(tree, options, keys)?;
    for target in targets {
        add_node(tree, target, &algo, &name);
    }
    Ok(())
}

/// The configurations that the options would have signed, and that have no node for it.
fn lacking_a_node(fit: &Fit, options: &Options) -> Result<Vec<NodeId>> {
    let mut targets = chosen_configurations(fit, options)?;
    let are_named = !options.configurations.is_empty();
    match &options.key_name {
        Some(name) => {
            let asks = |it: SignatureNode| it.key_name() == name || it.awaits_key_name();
            let signs_images = fit.signatures().any(|it| !it.signs_configuration() && asks(it));
            // A key that signs images is not also put to configurations, unless they are named.
            targets.retain(|target| (are_named || !signs_images) && !target.signatures().any(asks));
        }
        None if are_named => targets.retain(|target| !target.has_signature_node()),
        None if options.signs() && !fit.has_signature_nodes() => {}
        None => targets.clear(),
    }
    Ok(targets.iter().map(|target| target.id).collect())
}

/// A new key takes over the dropped one's nodes, since other signatures cover their names.
fn drop_keys(tree: &mut Tree, options: &Options, keys: &mut Keys) -> Result<()> {
    let dropped = nodes_of_dropped_keys(tree, options)?;
    if dropped.is_empty() || !options.signs() {
        dropped.into_iter().for_each(|node| tree.detach(node));
        return Ok(());
    }
    let (name, algo) = new_key(tree, options, keys)?;
    for node in dropped {
        let siblings = tree[SignatureNode::new(tree, node).owner].children().iter();
        let mut others = siblings.filter(|&&it| it != node && tree[it].name.starts_with(SIGNATURE));
        if others.any(|&other| SignatureNode::new(tree, other).key_name() == name) {
            tree.detach(node);
            continue;
        }
        let is_rsa = Scheme::parse(&algo).is_ok_and(|scheme| scheme.key.is_rsa());
        tree[node].properties.retain(|it| it.name == SIGN_IMAGES || it.name == PADDING && is_rsa);
        tree[node].set(ALGO, Value::string(&algo));
        tree[node].set(KEY_NAME_HINT, Value::string(&name));
    }
    Ok(())
}

fn nodes_of_dropped_keys(tree: &Tree, options: &Options) -> Result<Vec<NodeId>> {
    if options.dropped_keys.is_empty() {
        return Ok(Vec::new());
    }
    let fit = Fit::new(tree);
    let used: BTreeSet<&str> = fit.signatures().map(|signature| signature.key_name()).collect();
    if let Some(name) = options.dropped_keys.iter().find(|name| !used.contains(name.as_str())) {
        let help =
            (!used.is_empty()).then(|| format!("its signatures are by {}", listed(&used, 5)));
        let message = format!("{} has no signature by `{name}` to drop", tree.file().display());
        return Err(Finding::new(Rule::MissingKey, message)
            .in_file(tree.file())
            .maybe_help(help)
            .into());
    }
    let is_dropped =
        |it: &SignatureNode| options.dropped_keys.iter().any(|name| name == it.key_name());
    among_chosen(&fit, options, fit.signatures().filter(is_dropped))
}

/// The name and the algorithm for a new signature node.
fn new_key(tree: &Tree, options: &Options, keys: &mut Keys) -> Result<(String, String)> {
    let name = options.key_name.clone().map_or_else(|| only_key(keys, options, tree), Ok)?;
    let algo = options.algorithm.clone().map_or_else(|| algo_of_key(keys, &name, tree), Ok)?;
    Ok((name, algo))
}

fn only_key(keys: &Keys, options: &Options, tree: &Tree) -> Result<String> {
    let mut names = keys.names()?;
    if names.len() > 1 {
        names.retain(|name| !options.dropped_keys.contains(name));
    }
    if names.len() == 1 {
        return Ok(names.pop_first().unwrap_or_default());
    }
    let offer = if names.is_empty() {
        "no key was found".into()
    } else {
        format!("there are several: {}", listed(&names, 5))
    };
    let message = format!("no signature node says which key to sign with, and {offer}");
    Err(Finding::new(Rule::MissingKey, message)
        .in_file(tree.file())
        .advise(Advice::ChooseKey)
        .into())
}

fn algo_of_key(keys: &mut Keys, name: &str, tree: &Tree) -> Result<String> {
    let Some(key) = keys.find(name, true)? else {
        let message = format!(
            "cannot tell the algorithm of the key `{name}`: {}",
            keys.explain_missing(name, true).reason
        );
        return Err(Finding::new(Rule::MissingKey, message)
            .in_file(tree.file())
            .advise(Advice::GiveAlgorithm)
            .into());
    };
    Ok(Scheme::for_key(key.public.kind()).algo())
}

fn add_node(tree: &mut Tree, configuration: NodeId, algo: &str, key_name: &str) {
    let mut names = (1..).map(|number| format!("{SIGNATURE}-{number}"));
    let name = names.find(|name| tree.child(configuration, name).is_none()).unwrap_or_default();
    // mkfit ignores this list, but mkimage would leave images out without it.
    let roles = Role::ALL
        .into_iter()
        .filter(|&role| Configuration::new(tree, configuration).names(role).next().is_some());
    let sign_images = Value::strings(roles.map(Role::property).collect::<Vec<_>>());
    let node = tree.add_child(configuration, name, tree[configuration].origin);
    tree[node].set(ALGO, Value::string(algo));
    tree[node].set(KEY_NAME_HINT, Value::string(key_name));
    tree[node].set(SIGN_IMAGES, sign_images);
}

/// Applies the options that replace what a node says.
pub(super) fn override_scheme(tree: &mut Tree, signature: NodeId, options: &Options) {
    if let Some(algo) = &options.algorithm {
        tree[signature].set_first(ALGO, Value::string(algo));
    }
    if options.pss {
        tree[signature].set(PADDING, Value::string(PSS));
    }
}
