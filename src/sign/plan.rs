//! Signing in two steps: room for every signature before the layout, the values after the hashes.

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::encrypt::{encrypt, CipherKey};
use super::key::{Keys, ToSign};
use super::planned::{Input, PlannedSignature};
use super::region::Regions;
use super::request::{override_scheme, report_idle_nodes};
use super::scheme::is_foreign;
use super::select::select;
use super::{
    detached, ControlDtb, DetachedSigning, ExistingSignatures, IncompleteNodes, Options, Scheme,
};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::dtb::Encoder;
use crate::fit::format::{ALGO, HASHED_STRINGS, VALUE};
use crate::fit::hashes::{self, Digests};
use crate::fit::Fit;
use crate::payload::threads;
use crate::payload::Output;
use crate::tree::{NodeId, Tree, Value};

pub struct Plan<'a> {
    options: &'a Options,
    signatures: Vec<PlannedSignature>,
    ciphers: Vec<CipherKey>,
    /// Every file that signing reads. The control DTB is an output, and so not among them.
    pub files: Vec<PathBuf>,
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
        let mut cipher_files = Vec::new();
        let ciphers = encrypt(tree, options, &mut cipher_files, report);
        hashes::reserve(tree);
        let has_faulty_node = Fit::new(tree)
            .signatures()
            .any(|it| !it.is_signed() && Scheme::of(it).is_err() && !is_foreign(tree, it, report));
        let signatures = select(tree, options, &mut keys, report)?;

        let must_use_keys =
            options.signs() && !options.sign_later && options.policy.refuses_unused_keys;
        // The rules explain a faulty node better.
        let is_explained = report.failed() || has_faulty_node;
        if must_use_keys && signatures.is_empty() && ciphers.is_empty() && !is_explained {
            let message = "nothing was signed: no signature node asks for the keys that were given";
            return Err(Error::new(Rule::MissingKey, &tree.file(), message));
        }
        report_idle_nodes(tree, options, report)?;
        signatures.iter().for_each(|signature| signature.reserve(tree, options, timestamp));

        let mut files = [keys.files, cipher_files].concat();
        if let Some(DetachedSigning::ImportSignatures(folder)) = &options.detached {
            files.extend(
                signatures.iter().map(|it| detached::signature_file(folder, tree, it.node)),
            );
        }
        Ok(Self { options, signatures, ciphers, files })
    }

    pub fn count(&self) -> usize {
        self.signatures.len()
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.signatures.iter().map(|signature| signature.node)
    }

    /// Gives the rules' copy of the tree the schemes that will be written.
    pub fn show_schemes_in(&self, requested: &mut Tree) {
        self.nodes().for_each(|node| override_scheme(requested, node, self.options));
    }

    pub fn incomplete_nodes(&self) -> IncompleteNodes {
        if self.options.policy.tolerates_incomplete_nodes && !self.options.signs() {
            IncompleteNodes::LeftForLater
        } else {
            IncompleteNodes::Refused
        }
    }

    /// Sets aside the old signatures that this plan replaces.
    pub fn replace_in(&self, existing: &mut ExistingSignatures) {
        self.nodes().for_each(|node| existing.forget(node));
    }

    /// Fills in the signatures or, if digests are exported, returns what is to be signed.
    pub fn sign(
        &self,
        tree: &mut Tree,
        encoder: &Encoder,
        digests: &Digests,
    ) -> Result<Vec<(NodeId, ToSign)>> {
        if self.signatures.is_empty() {
            return Ok(Vec::new());
        }
        let regions = Regions::new(tree, encoder);
        let task = Task::start("signing", self.signatures.len() as u64);
        let sign_one = |signature: &PlannedSignature| {
            let mut input = signature.input(&regions, digests);
            let value = self.value(tree, signature, &input.to_sign)?;
            // Thousands of messages would add up, and only the digest is needed from here on.
            input.to_sign.message = None;
            task.advance(1);
            Ok((input, value))
        };
        let results: Vec<_> =
            threads::spread(&self.signatures).map(sign_one).collect::<Result<_>>()?;
        let mut unsigned = Vec::new();
        for (node, (Input { to_sign, strings_length }, value)) in self.nodes().zip(results) {
            if let Some(length) = strings_length {
                tree[node].set(HASHED_STRINGS, Value::cells([0, length as u32]));
            }
            match value {
                Some(value) => tree[node].set(VALUE, value),
                None => unsigned.push((node, to_sign)),
            }
        }
        Ok(unsigned)
    }

    /// `None` if digests are exported.
    fn value(
        &self,
        tree: &Tree,
        signature: &PlannedSignature,
        to_sign: &ToSign,
    ) -> Result<Option<Vec<u8>>> {
        let Some(key) = &signature.key else { return Ok(None) };
        match &self.options.detached {
            None => key.sign(to_sign).map(Some),
            Some(DetachedSigning::ExportDigests(_)) => Ok(None),
            Some(DetachedSigning::ImportSignatures(folder)) => {
                detached::import(folder, tree, signature.node, to_sign, &key.public).map(Some)
            }
        }
    }

    /// The control DTB with this plan's keys in it, ready to commit.
    pub fn publish(&self, tree: &Tree, report: &mut Report) -> Result<Option<Output>> {
        let options = self.options;
        let Some(path) = &options.control_dtb else { return Ok(None) };
        let mut control = ControlDtb::open(path)?;
        let signatures = self.last_by_each_key(tree, report);
        for key in signatures.iter().filter_map(|signature| signature.key_node(&options.policy)) {
            control.add_key(&key, report);
        }
        for cipher in &self.ciphers {
            control.add_cipher_key(&cipher.name, &cipher.key, cipher.named_iv.as_deref(), report);
        }
        let more_is_to_come = options.sign_later || !options.configurations.is_empty();
        if options.policy.checks_control_dtb && !more_is_to_come {
            if let Some(finding) = control.unmet_demand(&Fit::new(tree)) {
                report.add(finding);
            }
        }
        control.prepare().map(Some)
    }

    /// A key has one node in the control DTB, so its last signature decides what that says.
    fn last_by_each_key(&self, tree: &Tree, report: &mut Report) -> Vec<&PlannedSignature> {
        let mut last: Vec<&PlannedSignature> = Vec::new();
        let mut places = HashMap::new();
        for signature in &self.signatures {
            let (name, scheme) = (&signature.key_name, signature.scheme);
            let place = *places.entry((name, scheme.key.is_rsa())).or_insert(last.len());
            let Some(earlier) = last.get_mut(place) else {
                last.push(signature);
                continue;
            };
            if scheme.key.is_rsa() && earlier.scheme.hash != scheme.hash {
                let message = format!(
                    "the key `{name}` signs both as {} and as {}, but its node can name only one",
                    earlier.scheme.algo(),
                    scheme.algo()
                );
                report.add(tree.finding_at(Rule::KeyConflict, signature.node, ALGO, message));
            }
            *earlier = signature;
        }
        last
    }
}
