//! The keys that the user trusts, and which signatures they made.

mod judge;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::control::BoardKey;
use super::region::{listed_nodes, Regions};
use super::signature::Signature;
use super::{ControlDtb, KeySource, PublicKey, Scheme, KEY_NOT_REQUIRED, UNUSABLE_KEY};
use crate::diagnostic::{Error, Finding, Report, Result};
use crate::dtb::{self, Encoder};
use crate::fit::hashes::Digests;
use crate::fit::{Configuration, Fit, Image};
use crate::payload::read_file;
use crate::tree::{NodeId, Tree};

#[derive(Default)]
pub struct Trust {
    keys: Vec<BoardKey>,
    /// The keys of each control DTB that requires some; every one of these boards must accept.
    boards: Vec<Board>,
    /// Keys with no `required` mark to go by; any one of them will do.
    loose: Vec<(usize, PathBuf)>,
}

struct Board {
    keys: std::ops::Range<usize>,
    any_suffices: bool,
}

/// A signature that verified.
#[derive(Clone)]
pub struct Proof {
    pub signature: NodeId,
    pub scheme: Scheme,
    pub key_name: String,
    key: usize,
}

/// The proofs of each image and configuration.
pub type Proofs = HashMap<NodeId, Vec<Proof>>;

impl Trust {
    /// Each file is a certificate, a public key or a control DTB.
    pub fn open(files: &[PathBuf], report: &mut Report) -> Result<Self> {
        let mut trust = Self::default();
        files.iter().try_for_each(|file| trust.add(file, report))?;
        Ok(trust)
    }

    fn add(&mut self, file: &Path, report: &mut Report) -> Result<()> {
        // Its name would reach a message, and can hold a PIN.
        if matches!(KeySource::file_or_token(file.into()), KeySource::Token(_)) {
            return Err(Finding::new(
                &UNUSABLE_KEY,
                "verifying needs no token: give the key's certificate or public half as a file",
            )
            .into());
        }
        let (bytes, start) = (read_file(file, dtb::MAX_IN_MEMORY)?, self.keys.len());
        if dtb::has_magic(&bytes) {
            let control = ControlDtb::read(&bytes, file)?;
            self.keys.extend(control.keys()?);
            if self.keys.len() == start {
                return Err(Error::new(
                    &UNUSABLE_KEY,
                    file,
                    format!(
                        "{} has no key under /signature, so that board would boot anything",
                        file.display()
                    ),
                ));
            }
            if self.keys[start..].iter().any(|key| key.required.is_some()) {
                self.boards.push(Board {
                    keys: start..self.keys.len(),
                    any_suffices: control.any_key_suffices(),
                });
                return Ok(());
            }
            report.add(
                Finding::new(
                    &KEY_NOT_REQUIRED,
                    format!(
                        "{} requires none of its keys, so that board would boot anything",
                        file.display()
                    ),
                )
                .in_file(file),
            );
        } else {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into();
            self.keys.push(BoardKey {
                name,
                public: PublicKey::read(&bytes, file)?,
                algo: None,
                required: None,
            });
        }
        self.loose.extend((start..self.keys.len()).map(|key| (key, file.into())));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Every trusted key that made this signature, whatever its hint says.
    fn prove(
        &self,
        tree: &Tree,
        signature: NodeId,
        digest: impl FnOnce(Scheme) -> Option<Vec<u8>>,
    ) -> Vec<Proof> {
        let (Ok(scheme), Some(value)) =
            (Scheme::of(&tree[signature]), Signature::new(tree, signature).value(tree))
        else {
            return Vec::new();
        };
        let Some(digest) = digest(scheme) else { return Vec::new() };
        // U-Boot uses an RSA key node only for the `algo` that it names.
        let serves = |key: &BoardKey| {
            !scheme.key.is_rsa() || key.algo.as_ref().is_none_or(|algo| *algo == scheme.algo())
        };
        let makers = self
            .keys
            .iter()
            .enumerate()
            .filter(|(_, key)| serves(key) && key.public.verifies(scheme, &digest, value));
        makers
            .map(|(key, maker)| Proof { signature, scheme, key_name: maker.name.clone(), key })
            .collect()
    }

    fn prove_over(
        &self,
        tree: &Tree,
        regions: &Regions,
        signature: NodeId,
        listed: &[NodeId],
    ) -> Vec<Proof> {
        self.prove(tree, signature, |scheme| {
            let length = tree[signature].value("hashed-strings")?.as_cells().nth(1)?;
            Some(scheme.hash.digest(&regions.message(&regions.cut(listed), length as usize)?))
        })
    }

    /// Checks the configurations' signatures, which needs no payload.
    pub fn prove_configurations(&self, fit: &Fit) -> Proofs {
        if self.is_empty() {
            return Proofs::new();
        }
        let encoder = Encoder::new(fit.tree);
        let regions = Regions::new(fit.tree, &encoder);
        let prove = |configuration: &Configuration| {
            let listed = listed_nodes(fit, *configuration);
            (
                configuration.id,
                configuration
                    .signatures()
                    .flat_map(|signature| self.prove_over(fit.tree, &regions, signature, &listed))
                    .collect(),
            )
        };
        let is_signed =
            |configuration: &&Configuration| configuration.signatures().next().is_some();
        fit.configurations.par_iter().filter(is_signed).map(prove).collect()
    }

    pub fn prove_images(&self, fit: &Fit, digests: &Digests) -> Proofs {
        let prove = |image: &Image| {
            let digest = |scheme: Scheme| digests.get(&(image.id, scheme.hash)).cloned();
            (
                image.id,
                image
                    .signatures()
                    .flat_map(|signature| self.prove(fit.tree, signature, digest))
                    .collect(),
            )
        };
        fit.images.par_iter().map(prove).collect()
    }
}
