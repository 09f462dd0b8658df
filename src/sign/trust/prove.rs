//! Which of the trusted keys made which signatures.

use std::collections::HashMap;

use rayon::prelude::*;

use super::keys::{KeyIndex, Trust};
use crate::dtb::Encoder;
use crate::fit::hashes::Digests;
use crate::fit::{Configuration, Fit, Image, SignatureNode};
use crate::payload::threads;
use crate::sign::region::{listed_nodes, Regions};
use crate::sign::{KeyNode, Scheme};
use crate::tree::NodeId;

/// A signature that verified.
#[derive(Clone)]
pub struct Proof {
    pub signature: NodeId,
    pub scheme: Scheme,
    pub key_name: String,
    pub(super) key: KeyIndex,
}

/// The proofs of each image and configuration.
pub type Proofs = HashMap<NodeId, Vec<Proof>>;

impl Trust {
    /// Every trusted key that made this signature, whatever its hint says.
    fn prove(
        &self,
        signature: SignatureNode,
        digest: impl FnOnce(Scheme) -> Option<Vec<u8>>,
    ) -> Vec<Proof> {
        let (Ok(scheme), Some(value)) = (Scheme::of(signature), signature.value()) else {
            return Vec::new();
        };
        let Some(digest) = digest(scheme) else { return Vec::new() };
        // U-Boot uses an RSA key node only for the `algo` that it names.
        let serves = |key: &KeyNode| {
            !scheme.key.is_rsa() || key.algo.as_ref().is_none_or(|algo| *algo == scheme.algo())
        };
        let makers = self
            .keys
            .iter()
            .enumerate()
            .filter(|(_, key)| serves(key) && key.public.verifies(scheme, &digest, value));
        makers
            .map(|(key, maker)| Proof {
                signature: signature.id,
                scheme,
                key_name: maker.name.clone(),
                key,
            })
            .collect()
    }

    /// As `prove`, for a signature over the region of these nodes.
    pub(super) fn prove_over(
        &self,
        regions: &Regions,
        signature: SignatureNode,
        listed: &[NodeId],
    ) -> Vec<Proof> {
        self.prove(signature, |scheme| {
            let length = signature.hashed_strings_length()?;
            Some(scheme.hash.digest(&regions.message(&regions.cut(listed), length)?))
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
                    .flat_map(|signature| self.prove_over(&regions, signature, &listed))
                    .collect(),
            )
        };
        threads::spread(&fit.configurations)
            .filter(|it| it.has_signature_node())
            .map(prove)
            .collect()
    }

    pub fn prove_images(&self, fit: &Fit, digests: &Digests) -> Proofs {
        let prove = |image: &Image| {
            let digest = |scheme: Scheme| digests.get(&(image.id, scheme.hash)).cloned();
            (
                image.id,
                image.signatures().flat_map(|signature| self.prove(signature, digest)).collect(),
            )
        };
        threads::spread(&fit.images).map(prove).collect()
    }
}
