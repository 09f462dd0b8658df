//! Whether the signatures that verified are enough. It fails closed.

use std::collections::{BTreeSet, HashMap};

use super::keys::{KeyIndex, LooseKey, Trust};
use super::prove::{Proof, Proofs};
use crate::diagnostic::{listed, Advice, Finding, Report, Rule};
use crate::dtb::Encoder;
use crate::fit::format::IGNORE;
use crate::fit::{Configuration, Fit, Image, SignatureNode};
use crate::sign::region::{listed_nodes, Regions};
use crate::sign::Required;
use crate::tree::NodeId;

#[derive(Default)]
pub struct Refusals {
    pub configurations: BTreeSet<NodeId>,
    /// The keys whose signatures they lack, as a control DTB names their nodes.
    pub key_nodes: BTreeSet<String>,
}

impl Trust {
    /// Reports every configuration that these keys would not let boot.
    pub fn judge(&self, fit: &Fit, proofs: &Proofs, report: &mut Report) -> Refusals {
        if self.is_empty() {
            return Refusals::default();
        }
        let encoder = Encoder::new(fit.tree);
        let images = fit.images.iter().map(|image| (fit.tree.path(image.id), image.id)).collect();
        let mut judge = Judge {
            trust: self,
            fit,
            proofs,
            regions: Regions::new(fit.tree, &encoder),
            images,
            unmet: BTreeSet::new(),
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
        let key_nodes = judge.unmet.iter().map(|&key| self.keys[key].own_node_name()).collect();
        if refused.is_empty() {
            self.report_unused_keys(proofs, report);
        }
        Refusals { configurations: refused, key_nodes }
    }

    fn report_unused_keys(&self, proofs: &Proofs, report: &mut Report) {
        let used: BTreeSet<KeyIndex> = proofs.values().flatten().map(|proof| proof.key).collect();
        if used.is_empty() {
            return;
        }
        for LooseKey { key, file } in self.loose.iter().filter(|loose| !used.contains(&loose.key)) {
            let name = &self.keys[*key].name;
            let message = format!("the key `{name}` signed nothing in this image");
            report.add(Finding::new(Rule::UnusedKey, message).in_file(file).about(name));
        }
    }
}

struct Judge<'a> {
    trust: &'a Trust,
    fit: &'a Fit<'a>,
    proofs: &'a Proofs,
    regions: Regions<'a>,
    /// The images by their full paths.
    images: HashMap<String, NodeId>,
    unmet: BTreeSet<KeyIndex>,
    report: &'a mut Report,
}

impl Judge<'_> {
    fn proof(&self, owner: NodeId, keys: &[KeyIndex]) -> Option<&Proof> {
        self.proofs.get(&owner)?.iter().find(|proof| keys.contains(&proof.key))
    }

    fn names(&self, keys: &[KeyIndex]) -> String {
        keys.iter()
            .map(|&key| format!("`{}`", self.trust.keys[key].name))
            .collect::<Vec<_>>()
            .join(" or ")
    }

    fn accepts(&mut self, configuration: Configuration) -> bool {
        let (trust, images) = (self.trust, self.fit.images_of(configuration));
        let mut accepted = true;
        for board in &trust.boards {
            let required = trust.required_by(board, Required::Configurations);
            // Each group needs a signature by one of its keys.
            for keys in required.chunks(if board.any_suffices { usize::MAX } else { 1 }) {
                accepted &= self.require_signature(configuration, &images, keys);
            }
            if !trust.required_by(board, Required::Images).is_empty() {
                accepted &=
                    self.require_image_signatures(&images, &board.keys.clone().collect::<Vec<_>>());
            }
        }
        let loose: Vec<KeyIndex> = trust.loose.iter().map(|loose| loose.key).collect();
        if loose.is_empty() {
            accepted
        } else if self.signs_only_images(configuration, &images, &loose) {
            let message = "only the images are signed, not the configuration: \
                           their addresses, and which go together, can be changed";
            let finding = Finding::new(Rule::ConfigurationNotSigned, message)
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
        keys: &[KeyIndex],
    ) -> bool {
        let hints: BTreeSet<&str> = images
            .iter()
            .filter_map(|image| self.proof(image.id, keys))
            .map(|proof| SignatureNode::new(self.fit.tree, proof.signature).key_name())
            .collect();
        !hints.is_empty()
            && self.proof(configuration.id, keys).is_none()
            && !configuration.signatures().any(|signature| hints.contains(signature.key_name()))
    }

    fn require_image_signatures(&mut self, images: &[Image], keys: &[KeyIndex]) -> bool {
        let unproven: Vec<&Image> =
            images.iter().filter(|image| self.proof(image.id, keys).is_none()).collect();
        for image in &unproven {
            let message =
                format!("image `{}` has no valid signature by {}", image.name, self.names(keys));
            let finding = self.fit.tree.finding(Rule::BadSignature, image.id, message);
            self.report.add(finding.about(self.names(keys)));
            self.unmet.extend(keys);
        }
        unproven.is_empty()
    }

    fn require_signature(
        &mut self,
        configuration: Configuration,
        images: &[Image],
        keys: &[KeyIndex],
    ) -> bool {
        let fault = match self.proof(configuration.id, keys) {
            Some(_) => self.unprotected_data(configuration, images),
            None => Some(self.missing_proof(configuration, images, keys)),
        };
        let Some(finding) = fault else { return true };
        self.report.add(finding.about(self.names(keys)));
        self.unmet.extend(keys);
        false
    }

    /// A signature covers an image's data only through its hashes.
    fn unprotected_data(&self, configuration: Configuration, images: &[Image]) -> Option<Finding> {
        let unhashed: Vec<&Image> =
            images.iter().filter(|image| image.checked_hashes().next().is_none()).collect();
        let lack = if images.is_empty() {
            "it names no image".into()
        } else if !unhashed.is_empty() {
            format!("{} has no hash that U-Boot checks", quoted(&unhashed))
        } else {
            return None;
        };
        let name = configuration.name;
        let message = format!("the signature on configuration `{name}` protects no data: {lack}");
        let finding = self.fit.tree.finding(Rule::ImageNotCovered, configuration.id, message);
        let is_skipped = unhashed.iter().flat_map(|image| image.hashes()).any(|it| it.is_ignored());
        Some(
            finding
                .maybe_help(is_skipped.then(|| format!("U-Boot skips a hash that has `{IGNORE}`"))),
        )
    }

    /// Why none of these keys has a proof on this configuration.
    fn missing_proof(
        &self,
        configuration: Configuration,
        images: &[Image],
        keys: &[KeyIndex],
    ) -> Finding {
        let (name, wanted) = (configuration.name, self.names(keys));
        let finding = |rule, message| self.fit.tree.finding(rule, configuration.id, message);
        let signed: Vec<SignatureNode> =
            configuration.signatures().filter(SignatureNode::is_signed).collect();
        if signed.is_empty() {
            let message =
                format!("configuration `{name}` is not signed, and needs a signature by {wanted}");
            return finding(Rule::BadSignature, message);
        }
        let left_out = signed.iter().find_map(|&it| self.left_out(configuration, images, it, keys));
        if let Some(left_out) = left_out {
            let message = format!(
                "the signature on configuration `{name}` is sound, but leaves out {}",
                quoted(&left_out)
            );
            return finding(Rule::ImageNotCovered, message).advise(Advice::SignAgain);
        }
        let claim = |it: &SignatureNode| {
            format!("`{}` ({})", it.key_name(), it.algo().unwrap_or("no algorithm"))
        };
        let help = format!(
    "it claims to be signed by {}; that is another key, or the image was changed after signing",
    listed(signed.iter().map(claim), 4)
);
        let message = format!("configuration `{name}` has no valid signature by {wanted}");
        finding(Rule::BadSignature, message).help(help)
    }

    /// The images missing from a signature that holds over its own list. That list only ever explains a failure.
    fn left_out<'i>(
        &self,
        configuration: Configuration,
        images: &'i [Image<'i>],
        signature: SignatureNode,
        keys: &[KeyIndex],
    ) -> Option<Vec<&'i Image<'i>>> {
        let tree = self.fit.tree;
        let claimed: BTreeSet<NodeId> =
            signature.hashed_nodes().filter_map(|path| self.images.get(path).copied()).collect();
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
                .prove_over(&self.regions, signature, &listed)
                .iter()
                .any(|proof| keys.contains(&proof.key))
        };
        (!left_out.is_empty() && holds()).then_some(left_out)
    }
}

fn quoted(images: &[&Image]) -> String {
    listed(images.iter().map(|image| format!("`{}`", image.name)), 8)
}
