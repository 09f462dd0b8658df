//! Whether an image has the signatures that a control DTB requires.

use super::control::{ControlDtb, REQUIRED_MODE};
use super::key_node::{KeyNode, Required};
use crate::diagnostic::{Finding, Rule};
use crate::fit::format::SIGNATURE;
use crate::fit::{Configuration, Fit, Image};
use crate::tree::NodeId;

impl ControlDtb {
    /// The first demand that an image's signatures, going by their hints, do not meet.
    pub fn unmet_demand(&self, fit: &Fit) -> Option<Finding> {
        let keys = match self.keys() {
            Ok(keys) => keys,
            Err(error) => {
                let message = error.findings().first()?.message();
                return Some(Finding::new(Rule::BoardWouldRefuse, message).in_file(&self.path));
            }
        };
        fit.configurations.iter().find_map(|&configuration| {
            if let Some(key) = self.lacking_key(configuration, &keys) {
                let demand =
                    format!("a signature by `{key}` on configuration `{}`", configuration.name);
                let help = format!(
                    "sign with that key too, or set `{REQUIRED_MODE} = \"any\";` in the DTB's /{SIGNATURE}, as `mkfit key` can"
                );
                return Some(self.refusal(fit, configuration.id, &demand).about(key).help(help));
            }
            let image = lacking_image(fit, configuration, &keys)?;
            let demand = format!("a signature on image `{}`", image.name);
            Some(self.refusal(fit, image.id, &demand).help("give every image a signature node"))
        })
    }

    /// The name of a key that must sign this configuration, and has not.
    fn lacking_key<'k>(
        &self,
        configuration: Configuration,
        keys: &'k [KeyNode],
    ) -> Option<&'k str> {
        let has_signed = |key: &&KeyNode| {
            configuration.signatures().any(|signature| {
                signature.is_signed() && signature.key_name_hint() == Some(key.name.as_str())
            })
        };
        let mut required = keys.iter().filter(|key| key.required == Some(Required::Configurations));
        if self.any_key_suffices() && required.clone().any(|key| has_signed(&key)) {
            return None;
        }
        required.find(|key| !has_signed(key)).map(|key| key.name.as_str())
    }

    fn refusal(&self, fit: &Fit, node: NodeId, demand: &str) -> Finding {
        let message = format!("{} now requires {demand}, and there is none", self.path.display());
        fit.tree.finding(Rule::BoardWouldRefuse, node, message)
    }
}

/// One of this configuration's images that must have a signature of its own, and has none.
fn lacking_image<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    keys: &[KeyNode],
) -> Option<Image<'a>> {
    if !keys.iter().any(|key| key.required == Some(Required::Images)) {
        return None;
    }
    let is_signed =
        |image: &Image| image.signatures().any(|it| it.is_signed() && it.key_name_hint().is_some());
    fit.images_of(configuration).into_iter().find(|image| !is_signed(image))
}
