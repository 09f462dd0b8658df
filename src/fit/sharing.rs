//! `image-data`, by which an image has the same data as another.
//!
//! Loaders pass over the property, so each such image gets `data` of its own. Inside the tree that
//! is a copy. After the tree, both images point at the same bytes.

use std::collections::HashMap;

use super::format::{ALGO, DATA, IMAGE_DATA, IV, IV_NAME_HINT, KEY_NAME_HINT};
use super::{Fit, Image};
use crate::diagnostic::{did_you_mean, Report, Result, Rule};
use crate::payload::Payload;
use crate::tree::{NodeId, Tree, Value};

/// The image that has the data which this one shares.
pub fn owner<'a>(fit: &Fit<'a>, image: Image) -> Option<Image<'a>> {
    fit.image(image.node.string(IMAGE_DATA)?).filter(|owner| !owner.node.has(IMAGE_DATA))
}

/// Gives each image that has `image-data` the data that this names.
pub fn resolve(tree: &mut Tree, report: &mut Report) {
    let (fit, mut shared) = (Fit::new(tree), Vec::new());
    for &image in fit.images.iter().filter(|image| image.node.has(IMAGE_DATA)) {
        let data = report.absorb(data_for(&fit, image)).flatten();
        shared.extend(data.map(|data| (image.id, data)));
    }
    for (image, data) in shared {
        tree[image].set(DATA, data);
    }
}

/// `None` if the owner has no data either, which the rules report.
fn data_for(fit: &Fit, image: Image) -> Result<Option<Payload>> {
    let name = image.node.string(IMAGE_DATA).unwrap_or_default();
    let finding = |rule, problem: &str| {
        let message = format!("image `{}` shares the data of `{name}`, {problem}", image.name);
        fit.tree.finding_at(rule, image.id, IMAGE_DATA, message)
    };
    let Some(named) = fit.image(name) else {
        let help = did_you_mean(name, fit.images.iter().map(|image| image.name));
        Err(finding(Rule::MissingImage, "and there is no such image").maybe_help(help))?
    };
    let Some(owner) = owner(fit, image) else {
        let problem = format!("which has `{IMAGE_DATA}` itself");
        Err(finding(Rule::AmbiguousImage, &problem).help("name the image that has the data"))?
    };
    if cipher_of(image) != cipher_of(named) {
        let help = "give both the same `algo`, key and IV, or neither a cipher";
        Err(finding(Rule::AmbiguousImage, "but their ciphers differ").help(help))?;
    }
    match (image.data(), owner.data()) {
        (Some(own), Some(shared)) if !own.same_bytes(&shared)? => {
            Err(finding(Rule::AmbiguousImage, "but has other data of its own").into())
        }
        (_, shared) => Ok(shared),
    }
}

/// All that decides the encrypted bytes.
fn cipher_of(image: Image<'_>) -> Option<[Option<&[u8]>; 4]> {
    let node = image.cipher()?.node;
    Some([ALGO, KEY_NAME_HINT, IV_NAME_HINT, IV].map(|name| node.value(name).map(Value::bytes)))
}

/// For each image that can lie where another does, that other one.
pub(super) fn owners(fit: &Fit) -> Result<HashMap<NodeId, NodeId>> {
    let mut owners = HashMap::new();
    for &image in &fit.images {
        let Some(owner) = owner(fit, image) else { continue };
        let Some((own, shared)) = image.data().zip(owner.data()) else { continue };
        if own.same_bytes(&shared)? {
            owners.insert(image.id, owner.id);
        }
    }
    Ok(owners)
}
