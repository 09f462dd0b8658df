//! Signing in two steps: room for every signature before the layout, the values after the hashes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::control::{BoardKey, Required};
use super::encrypt::{encrypt, CipherKey};
use super::kept::Kept;
use super::key::{Key, Keys, ToSign};
use super::region::{listed_nodes, Regions};
use super::request::{override_scheme, Scope};
use super::signature::Signature;
use super::{
    elsewhere, ControlDtb, Elsewhere, Options, Scheme, KEY_CONFLICT, MISSING_KEY, UNUSABLE_KEY,
};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Error, Report, Result};
use crate::dtb::Encoder;
use crate::fit::format::TIMESTAMP;
use crate::fit::hashes::{self, Digests};
use crate::fit::{Configuration, Fit};
use crate::payload::Output;
use crate::tree::{NodeId, Tree, Value};

pub struct Plan<'a> {
    options: &'a Options,
    entries: Vec<Entry>,
    ciphers: Vec<CipherKey>,
    /// The key files that were read.
    pub files: Vec<PathBuf>,
}

struct Entry {
    signature: Signature,
    scheme: Scheme,
    /// None only when digests are exported.
    key: Option<Arc<Key>>,
    /// For a configuration, the nodes that it covers.
    listed: Vec<NodeId>,
}

impl<'a> Plan<'a> {
    /// Encrypts, finds the keys, and gives every hash and signature a value of its final length.
    pub fn make(
        tree: &mut Tree,
        options: &'a Options,
        mut keys: Keys,
        timestamp: u32,
        report: &mut Report,
    ) -> Result<Self> {
        let ciphers = encrypt(tree, options, report);
        hashes::reserve(tree);
        let fit = Fit::new(tree);
        let (scope, signatures) = (Scope::new(&fit, options, &keys)?, Signature::all(&fit));
        // The rules explain a node that is not.
        let are_sound = signatures.iter().all(|signature| {
            Scheme::of(&tree[signature.node]).is_ok() || signature.value(tree).is_some()
        });
        let mut entries = Vec::new();
        for signature in signatures.into_iter().filter(|&signature| scope.has_owner(signature)) {
            match choose(tree, signature, options, &scope, &mut keys) {
                Ok(entry) => entries.extend(entry),
                Err(mut error) => {
                    // A key that a hundred nodes lack is one finding.
                    error.findings.iter_mut().for_each(|finding| {
                        finding.seen_in.push(tree[signature.owner].name.to_string())
                    });
                    report.absorb_alike(error);
                }
            }
        }
        if options.signs()
            && !options.later
            && !options.as_mkimage
            && entries.is_empty()
            && ciphers.is_empty()
            && !report.failed()
            && are_sound
        {
            return Err(Error::new(
                &MISSING_KEY,
                &tree.file(),
                "nothing was signed: no signature node asks for the keys that were given",
            ));
        }
        let fit = Fit::new(tree);
        for entry in entries.iter_mut().filter(|entry| entry.signature.of_configuration) {
            entry.listed = listed_nodes(&fit, Configuration::new(tree, entry.signature.owner));
        }
        entries.iter().for_each(|entry| reserve(tree, entry, options, timestamp));
        let files = keys
            .files
            .into_iter()
            .chain(ciphers.iter().flat_map(|cipher| cipher.files.clone()))
            .collect();
        Ok(Self { options, entries, ciphers, files })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Sets aside the old signatures that this plan replaces.
    pub fn replace_in(&self, kept: &mut Kept) {
        self.entries.iter().for_each(|entry| kept.forget(entry.signature.node));
    }

    /// Fills in the signatures or, if they are made elsewhere, returns what is to be signed.
    pub fn sign(
        &self,
        tree: &mut Tree,
        encoder: &Encoder,
        digests: &Digests,
    ) -> Result<Vec<(NodeId, ToSign)>> {
        if self.entries.is_empty() {
            return Ok(Vec::new());
        }
        let regions = Regions::new(tree, encoder);
        let task = Task::start("signing", self.entries.len() as u64);
        let work = |entry: &Entry| {
            let (mut subject, names_end) = entry.subject(&regions, digests);
            let value = match (&self.options.elsewhere, &entry.key) {
                (Some(Elsewhere::ImportSignatures(folder)), Some(key)) => Some(elsewhere::import(
                    folder,
                    tree,
                    entry.signature.node,
                    &subject,
                    &key.public,
                )?),
                (None, Some(key)) => Some(key.sign(&subject)?),
                _ => None,
            };
            task.advance(1);
            subject.message = None;
            Ok((subject, names_end, value))
        };
        let results: Vec<_> = self.entries.par_iter().map(work).collect::<Result<_>>()?;
        let mut unsigned = Vec::new();
        for (entry, (subject, names_end, value)) in self.entries.iter().zip(results) {
            let node = &mut tree[entry.signature.node];
            if entry.signature.of_configuration {
                node.set("hashed-strings", Value::cells([0, names_end as u32]));
            }
            match value {
                Some(value) => node.set("value", value),
                None => unsigned.push((entry.signature.node, subject)),
            }
        }
        Ok(unsigned)
    }

    /// The control DTB with this plan's keys in it, ready to commit.
    pub fn publish(&self, tree: &Tree, report: &mut Report) -> Result<Option<Output>> {
        let Some(path) = &self.options.control_dtb else { return Ok(None) };
        let mut control = ControlDtb::open(path)?;
        // As with mkimage, the last signature decides what a key is required for.
        let mut last: Vec<&Entry> = Vec::new();
        let mut places = HashMap::new();
        for entry in &self.entries {
            let (name, rsa) = (entry.signature.hint(tree), entry.scheme.key.is_rsa());
            let place = *places.entry((name, rsa)).or_insert(last.len());
            match last.get_mut(place) {
                None => last.push(entry),
                Some(earlier) if rsa && earlier.scheme.hash != entry.scheme.hash => {
                    let message = format!("the key `{name}` signs both as {} and as {}, but its node can name only one", earlier.scheme.algo(), entry.scheme.algo());
                    report.add(tree.finding_at(
                        &KEY_CONFLICT,
                        entry.signature.node,
                        "algo",
                        message,
                    ));
                    *earlier = entry;
                }
                Some(earlier) => *earlier = entry,
            }
        }
        for (entry, key) in last.into_iter().filter_map(|entry| Some((entry, entry.key.as_ref()?)))
        {
            let kind = if entry.signature.of_configuration {
                Required::Configurations
            } else {
                Required::Images
            };
            let (name, algo) = (entry.signature.hint(tree).into(), Some(entry.scheme.algo()));
            control.add_key(&BoardKey {
                name,
                public: key.public.clone(),
                algo,
                required: Some(kind).filter(|_| !self.options.optional_keys),
            });
        }
        self.ciphers.iter().for_each(|cipher| {
            control.add_cipher_key(&cipher.name, &cipher.key, cipher.named_iv.as_deref())
        });
        // In these cases the user knows that more signing is to come.
        if !self.options.as_mkimage && !self.options.later && self.options.configurations.is_empty()
        {
            control.report_unmet(&Fit::new(tree), report);
        }
        control.prepare().map(Some)
    }
}

impl Entry {
    /// Covering no more strings than needed keeps a digest the same whatever names come later.
    fn subject(&self, regions: &Regions, digests: &Digests) -> (ToSign, usize) {
        let scheme = self.scheme;
        if !self.signature.of_configuration {
            let digest = digests
                .get(&(self.signature.owner, scheme.hash))
                .cloned()
                .unwrap_or_else(|| scheme.hash.digest(&[]));
            return (ToSign { scheme, digest, message: None }, 0);
        }
        let region = regions.cut(&self.listed);
        let message = regions.message(&region, region.names_end);
        (
            ToSign {
                scheme,
                digest: scheme.hash.digest(message.as_deref().unwrap_or_default()),
                message,
            },
            region.names_end,
        )
    }
}

/// Decides whether this run signs a node. One that has a value and no key here keeps its value.
fn choose(
    tree: &mut Tree,
    signature: Signature,
    options: &Options,
    scope: &Scope,
    keys: &mut Keys,
) -> Result<Option<Entry>> {
    let hint = signature.hint(tree).to_string();
    let is_signed = signature.value(tree).is_some();
    let algo =
        options.algorithm.as_deref().or(tree[signature.node].string("algo")).unwrap_or_default();
    // The rules report an unknown algorithm.
    let Ok(rsa) = Scheme::parse(algo).map(|scheme| scheme.key.is_rsa()) else { return Ok(None) };
    let locate = |error: Error| {
        error.named_at(&tree.finding_at(&MISSING_KEY, signature.node, "key-name-hint", "").location)
    };
    let key = if scope.has_key_for(&hint) { keys.find(&hint, rsa).map_err(locate)? } else { None };
    let exports = matches!(options.elsewhere, Some(Elsewhere::ExportDigests(_)))
        && options.keys.is_none()
        && scope.has_key_for(&hint);
    if key.is_none() && (is_signed || !exports) {
        if is_signed || options.later {
            return Ok(None);
        }
        let (problem, help) = keys.explain_missing(&hint, rsa);
        let message = format!("a signature asks for the key `{hint}`, but {problem}");
        return Err(tree
            .finding_at(&MISSING_KEY, signature.node, "key-name-hint", message)
            .help(help)
            .into());
    }
    override_scheme(tree, signature, options);
    let Ok(scheme) = Scheme::of(&tree[signature.node]) else { return Ok(None) };
    if let Some(key) = key.as_ref().filter(|key| key.public.kind() != scheme.key) {
        let message = format!(
            "a signature asks for {}, but {} is an {} key",
            scheme.key,
            key.source,
            key.public.kind()
        );
        return Err(tree
            .finding_at(&UNUSABLE_KEY, signature.node, "algo", message)
            .help("U-Boot would refuse the signature; change `algo` or the key")
            .into());
    }
    Ok(Some(Entry { signature, scheme, key, listed: Vec::new() }))
}

fn reserve(tree: &mut Tree, entry: &Entry, options: &Options, timestamp: u32) {
    let paths: Vec<String> = entry.listed.iter().map(|&node| tree.path(node)).collect();
    let node = &mut tree[entry.signature.node];
    node.set_first("value", vec![0; entry.scheme.key.signature_length()]);
    node.set_first(
        "signer-name",
        Value::string(if options.as_mkimage { "mkimage" } else { "mkfit" }),
    );
    node.set_first("signer-version", Value::string(env!("CARGO_PKG_VERSION")));
    if let Some(comment) = &options.comment {
        node.set_first("comment", Value::string(comment));
    }
    node.set_first(TIMESTAMP, Value::cell(timestamp));
    if entry.signature.of_configuration {
        node.set_first("hashed-nodes", Value::strings(paths.iter().map(String::as_str)));
        node.set_first("hashed-strings", Value::cells([0, 0]));
    }
}
