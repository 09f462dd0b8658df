//! Whether the signatures that verified are enough. It fails closed.

use std::collections::{BTreeSet, HashMap};

use super::{Proof, Proofs, Trust};
use crate::diagnostic::{listed, Finding, Report};
use crate::dtb::Encoder;
use crate::fit::{Configuration, Fit, Image};
use crate::sign::region::{listed_nodes, Regions};
use crate::sign::{
    Required, Signature, BAD_SIGNATURE, CONFIGURATION_NOT_SIGNED, IMAGE_NOT_COVERED, UNUSED_KEY,
};
use crate::tree::NodeId;

impl Trust {
    /// Reports every configuration that these keys would not let boot, and returns those.
    pub fn judge(&self, fit: &Fit, proofs: &Proofs, report: &mut Report) -> BTreeSet<NodeId> {
        if self.is_empty() {
            return BTreeSet::new();
        }
        let encoder = Encoder::new(fit.tree);
        let images = fit.images.iter().map(|image| (fit.tree.path(image.id), image.id)).collect();
        let mut judge = Judge {
            trust: self,
            fit,
            proofs,
            regions: Regions::new(fit.tree, &encoder),
            images,
            report,
        };
        let refused: BTreeSet<NodeId> = fit
            .configurations
            .iter()
            .filter(|&&configuration| !judge.accepts(configuration))
            .map(|refused| refused.id)
            .collect();
        if fit.configurations.is_empty() {
            judge.require_image_signatures(&fit.images, &(0..self.keys.len()).collect::<Vec<_>>());
        }
        let used: BTreeSet<usize> = proofs.values().flatten().map(|proof| proof.key).collect();
        for (key, file) in self
            .loose
            .iter()
            .filter(|(key, _)| refused.is_empty() && !used.is_empty() && !used.contains(key))
        {
            report.add(
                Finding::new(
                    &UNUSED_KEY,
                    format!("the key `{}` signed nothing in this image", self.keys[*key].name),
                )
                .in_file(file),
            );
        }
        refused
    }
}

struct Judge<'a> {
    trust: &'a Trust,
    fit: &'a Fit<'a>,
    proofs: &'a Proofs,
    regions: Regions<'a>,
    /// The images by their full paths.
    images: HashMap<String, NodeId>,
    report: &'a mut Report,
}

impl Judge<'_> {
    fn proof(&self, owner: NodeId, keys: &[usize]) -> Option<&Proof> {
        self.proofs.get(&owner)?.iter().find(|proof| keys.contains(&proof.key))
    }

    fn names(&self, keys: &[usize]) -> String {
        keys.iter()
            .map(|&key| format!("`{}`", self.trust.keys[key].name))
            .collect::<Vec<_>>()
            .join(" or ")
    }

    fn accepts(&mut self, configuration: Configuration) -> bool {
        let (trust, images) = (self.trust, self.fit.images_of(configuration));
        let mut accepted = true;
        for board in &trust.boards {
            let marked = |kind| {
                board
                    .keys
                    .clone()
                    .filter(|&key| trust.keys[key].required == Some(kind))
                    .collect::<Vec<_>>()
            };
            let required = marked(Required::Configurations);
            for keys in required.chunks(if board.any_suffices { usize::MAX } else { 1 }) {
                accepted &= self.require_signature(configuration, &images, keys);
            }
            if !marked(Required::Images).is_empty() {
                accepted &=
                    self.require_image_signatures(&images, &board.keys.clone().collect::<Vec<_>>());
            }
        }
        let loose: Vec<usize> = trust.loose.iter().map(|key| key.0).collect();
        if loose.is_empty() {
            accepted
        } else if self.signs_only_images(configuration, &images, &loose) {
            let message = "only the images are signed, not the configuration: their addresses, and which go together, can be changed";
            let finding = Finding::new(&CONFIGURATION_NOT_SIGNED, message)
                .in_file(self.fit.tree.file())
                .seen_in(configuration.name);
            self.report.add(finding);
            self.require_image_signatures(&images, &loose) && accepted
        } else {
            self.require_signature(configuration, &images, &loose) && accepted
        }
    }

    /// Whether these keys signed images here, and nothing suggests that they signed the configuration too.
    fn signs_only_images(
        &self,
        configuration: Configuration,
        images: &[Image],
        keys: &[usize],
    ) -> bool {
        let hint = |node| Signature::new(self.fit.tree, node).hint(self.fit.tree);
        let hints: BTreeSet<&str> = images
            .iter()
            .filter_map(|image| self.proof(image.id, keys))
            .map(|proof| hint(proof.signature))
            .collect();
        !hints.is_empty()
            && self.proof(configuration.id, keys).is_none()
            && !configuration.signatures().any(|node| hints.contains(hint(node)))
    }

    fn require_image_signatures(&mut self, images: &[Image], keys: &[usize]) -> bool {
        let unproven: Vec<&Image> =
            images.iter().filter(|image| self.proof(image.id, keys).is_none()).collect();
        for image in &unproven {
            let message =
                format!("image `{}` has no valid signature by {}", image.name, self.names(keys));
            self.report.add(self.fit.tree.finding(&BAD_SIGNATURE, image.id, message));
        }
        unproven.is_empty()
    }

    fn require_signature(
        &mut self,
        configuration: Configuration,
        images: &[Image],
        keys: &[usize],
    ) -> bool {
        let (tree, name) = (self.fit.tree, configuration.name);
        let quoted =
            |images: &[&Image]| listed(images.iter().map(|image| format!("`{}`", image.name)), 8);
        let signed: Vec<Signature> = configuration
            .signatures()
            .map(|node| Signature::new(tree, node))
            .filter(|signature| signature.value(tree).is_some())
            .collect();
        let finding = if self.proof(configuration.id, keys).is_some() {
            let unhashed: Vec<&Image> =
                images.iter().filter(|image| image.checked_hashes().next().is_none()).collect();
            if unhashed.is_empty() && !images.is_empty() {
                return true;
            }
            let lack = if images.is_empty() {
                "it names no image".into()
            } else {
                format!("{} has no hash that U-Boot checks", quoted(&unhashed))
            };
            tree.finding(
                &IMAGE_NOT_COVERED,
                configuration.id,
                format!("the signature on configuration `{name}` protects no data: {lack}"),
            )
        } else if let Some(left_out) = signed
            .iter()
            .find_map(|signature| self.left_out(configuration, images, signature.node, keys))
        {
            let message = format!(
                "the signature on configuration `{name}` is sound, but leaves out {}",
                quoted(&left_out)
            );
            tree.finding(&IMAGE_NOT_COVERED, configuration.id, message)
                .help("sign it again with `mkfit sign`, which covers every image")
        } else if signed.is_empty() {
            tree.finding(
                &BAD_SIGNATURE,
                configuration.id,
                format!(
                    "configuration `{name}` is not signed, and needs a signature by {}",
                    self.names(keys)
                ),
            )
        } else {
            let claims = signed.iter().map(|signature| {
                format!(
                    "`{}` ({})",
                    signature.hint(tree),
                    tree[signature.node].string("algo").unwrap_or("no algorithm")
                )
            });
            let help = format!("it claims to be signed by {}; that is another key, or the image was changed after signing", listed(claims, 4));
            tree.finding(
                &BAD_SIGNATURE,
                configuration.id,
                format!("configuration `{name}` has no valid signature by {}", self.names(keys)),
            )
            .help(help)
        };
        self.report.add(finding);
        false
    }

    /// The images missing from a signature that holds over its own list. That list only ever explains a failure.
    fn left_out<'i>(
        &self,
        configuration: Configuration,
        images: &'i [Image<'i>],
        signature: NodeId,
        keys: &[usize],
    ) -> Option<Vec<&'i Image<'i>>> {
        let tree = self.fit.tree;
        let claimed: BTreeSet<NodeId> = tree[signature]
            .strings("hashed-nodes")
            .filter_map(|path| self.images.get(path).copied())
            .collect();
        let left_out: Vec<&Image> =
            images.iter().filter(|image| !claimed.contains(&image.id)).collect();
        let is_claimed = |node: NodeId| {
            claimed.contains(&node)
                || tree[node].parent().is_some_and(|image| claimed.contains(&image))
        };
        let mut listed = listed_nodes(self.fit, configuration);
        listed.retain(|&node| node == NodeId::ROOT || node == configuration.id || is_claimed(node));
        let holds = || {
            self.trust
                .prove_over(tree, &self.regions, signature, &listed)
                .iter()
                .any(|proof| keys.contains(&proof.key))
        };
        (!left_out.is_empty() && holds()).then_some(left_out)
    }
}
