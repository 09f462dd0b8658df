//! Makes the tree ask for the signatures that the command line asks for.

use std::collections::{BTreeSet, HashSet};

use super::key::Keys;
use super::signature::Signature;
use super::{Options, Scheme, MISSING_KEY};
use crate::diagnostic::{listed, Error, Finding, Result};
use crate::fit::format::SIGNATURE;
use crate::fit::{Configuration, Fit, Role};
use crate::tree::{NodeId, Tree, Value};

/// The properties of a signature node that are results, not requests.
pub const WRITTEN_BY_SIGNER: [&str; 6] =
    ["value", "hashed-nodes", "hashed-strings", "timestamp", "signer-name", "signer-version"];

/// Which signature nodes this run is to sign, if it finds their keys.
pub(super) struct Scope {
    /// The chosen configurations and their images; `None` for all.
    owners: Option<HashSet<NodeId>>,
    /// With a single key, the hint that it answers to.
    hint: Option<String>,
}

impl Scope {
    pub(super) fn new(fit: &Fit, options: &Options, keys: &Keys) -> Result<Self> {
        let chosen = chosen(fit, options)?;
        let owners = chosen.iter().flat_map(|&configuration| {
            fit.images_of(configuration).into_iter().map(|image| image.id).chain([configuration.id])
        });
        let owners = (!options.configurations.is_empty()).then(|| owners.collect());
        let hint = match (&options.key_name, keys.single_name()) {
            (Some(name), Some(_)) if !options.as_mkimage => Some(name.clone()),
            (None, Some(name)) if !options.as_mkimage => Some(hint_of_single_key(fit, name)?),
            _ => None,
        };
        Ok(Self { owners, hint })
    }

    pub(super) fn has_owner(&self, signature: Signature) -> bool {
        self.owners.as_ref().is_none_or(|owners| owners.contains(&signature.owner))
    }

    pub(super) fn has_key_for(&self, hint: &str) -> bool {
        self.hint.as_deref().is_none_or(|own| own == hint)
    }
}

fn chosen<'a>(fit: &Fit<'a>, options: &Options) -> Result<Vec<Configuration<'a>>> {
    match options.configurations.as_slice() {
        [] => Ok(fit.configurations.clone()),
        names => names.iter().map(|name| fit.configuration_named(name)).collect(),
    }
}

/// A lone key serves the hint of its own name, else the only hint that waits for a key.
fn hint_of_single_key(fit: &Fit, name: String) -> Result<String> {
    let all = Signature::all(fit);
    let hints = |waiting: bool| -> BTreeSet<&str> {
        all.iter()
            .filter(|signature| !waiting || signature.value(fit.tree).is_none())
            .map(|signature| signature.hint(fit.tree))
            .collect()
    };
    let (named, waiting) = (hints(false), hints(true));
    match waiting.first() {
        _ if named.is_empty() || named.contains(name.as_str()) => Ok(name),
        Some(hint) if waiting.len() == 1 => Ok(hint.to_string()),
        _ => {
            let message = format!(
                "the key goes by `{name}`, and the signatures ask for {}",
                listed(&named, 5)
            );
            Err(Finding::new(&MISSING_KEY, message)
                .in_file(fit.tree.file())
                .help("say which it is, or name a new signature, with --key-name")
                .into())
        }
    }
}

/// A key that is given must sign something: configurations that ask for no signature gain a node.
pub fn add_signature_nodes(tree: &mut Tree, options: &Options, keys: &mut Keys) -> Result<()> {
    let fit = Fit::new(tree);
    let all = Signature::all(&fit);
    let mut targets = chosen(&fit, options)?;
    match &options.key_name {
        Some(name) => {
            let signs_images = all
                .iter()
                .any(|signature| !signature.of_configuration && signature.hint(tree) == name);
            let has_it = |target: &Configuration| {
                target.signatures().any(|node| Signature::new(tree, node).hint(tree) == name)
            };
            targets.retain(|target| {
                !has_it(target) && (!signs_images || !options.configurations.is_empty())
            });
        }
        None if !options.configurations.is_empty() => {
            targets.retain(|target| target.signatures().next().is_none())
        }
        None if all.is_empty() && options.signs() => {}
        None => targets.clear(),
    }
    let only_encrypts = options.key_name.is_none()
        && fit.images.iter().any(|image| image.cipher().is_some() && !image.is_encrypted());
    if options.as_mkimage
        || only_encrypts
        || (targets.is_empty() && (!all.is_empty() || !options.signs()))
    {
        return Ok(());
    }
    if targets.is_empty() {
        return Err(Error::new(
            &MISSING_KEY,
            &tree.file(),
            "a key was given, but there is no signature node and no configuration to sign",
        ));
    }
    let name = options.key_name.clone().map_or_else(|| only_key(keys, tree), Ok)?;
    let algo = options.algorithm.clone().map_or_else(|| algo_of_key(keys, &name, tree), Ok)?;
    for target in targets.iter().map(|target| target.id).collect::<Vec<_>>() {
        add_node(tree, target, &algo, &name);
    }
    Ok(())
}

fn only_key(keys: &Keys, tree: &Tree) -> Result<String> {
    let mut names = keys.names()?;
    if names.len() == 1 {
        return Ok(names.pop_first().unwrap_or_default());
    }
    let offer = if names.is_empty() {
        "no key was found".into()
    } else {
        format!("there are several: {}", listed(&names, 5))
    };
    let message = format!("no signature node says which key to sign with, and {offer}");
    Err(Finding::new(&MISSING_KEY, message)
        .in_file(tree.file())
        .help("choose one with --key-name")
        .into())
}

fn algo_of_key(keys: &mut Keys, name: &str, tree: &Tree) -> Result<String> {
    let Some(key) = keys.find(name, true)? else {
        let message = format!(
            "cannot tell the algorithm of the key `{name}`: {}",
            keys.explain_missing(name, true).0
        );
        return Err(Finding::new(&MISSING_KEY, message)
            .in_file(tree.file())
            .help("give the key, or --algo")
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
    tree[node].set("algo", Value::string(algo));
    tree[node].set("key-name-hint", Value::string(key_name));
    tree[node].set("sign-images", sign_images);
}

/// Applies the options that replace what a node says.
pub(super) fn override_scheme(tree: &mut Tree, signature: Signature, options: &Options) {
    if let Some(algo) = &options.algorithm {
        tree[signature.node].set_first("algo", Value::string(algo));
    }
    if options.pss {
        tree[signature.node].set("padding", Value::string("pss"));
    }
}
