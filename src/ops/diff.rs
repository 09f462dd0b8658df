//! Compares two images, or two DTBs, by meaning.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use super::open::{self, Opened};
use crate::check::fit::content::load_tree;
use crate::diagnostic::{rule, Error, Result};
use crate::fit::format::{DATA, TIMESTAMP};
use crate::fit::{Fit, Image};
use crate::payload::digest::Algorithm;
use crate::payload::Payload;
use crate::sign::WRITTEN_BY_SIGNER;
use crate::tree::compare::{compare, Change};
use crate::tree::{NodeId, Tree, Value};

#[derive(Default)]
pub struct Differences {
    /// Each change, with the image whose device tree it is in, if any.
    pub changes: Vec<(Option<String>, Change)>,
    /// What differs without changing the meaning.
    pub notes: Vec<String>,
}

pub fn run(first: &Path, second: &Path) -> Result<Differences> {
    match (open::built(first)?, open::built(second)?) {
        (Opened::Fit(before), Opened::Fit(after)) => {
            let mut differences = of_images(&before.tree, &after.tree)?;
            if before.layout() != after.layout() {
                differences.notes.push("the data is laid out differently".into());
            }
            Ok(differences)
        }
        (Opened::DeviceTree(before), Opened::DeviceTree(after)) => {
            Ok(Differences { changes: inside(None, &before, &after), notes: Vec::new() })
        }
        _ => Err(Error::new(
            &rule::MALFORMED,
            second,
            format!(
                "`diff` compares two FITs or two DTBs, and {} and {} are not such a pair",
                first.display(),
                second.display()
            ),
        )),
    }
}

fn inside(image: Option<&str>, before: &Tree, after: &Tree) -> Vec<(Option<String>, Change)> {
    compare(before, after).into_iter().map(|change| (image.map(String::from), change)).collect()
}

fn of_images(before: &Tree, after: &Tree) -> Result<Differences> {
    let (old, new) = (Fit::new(before), Fit::new(after));
    let pairs: Vec<(Image, Image)> = old
        .images
        .iter()
        .filter_map(|&image| {
            Some((image, new.image(image.name).filter(|twin| twin.name == image.name)?))
        })
        .collect();
    let of_payloads = |&(first, second): &(Image, Image)| -> Result<Option<(String, Vec<_>)>> {
        let (Some(old_data), Some(new_data)) = (first.data(), second.data()) else {
            return Ok(None);
        };
        if old_data.same_bytes(&new_data)? {
            return Ok(None);
        }
        let payload = Change {
            path: before.path(first.id),
            property: Some(DATA.into()),
            before: Some(describe(&old_data)?),
            after: Some(describe(&new_data)?),
        };
        let is_tree = |image: Image| image.kind() == Some(crate::boot::ImageType::FlatDt);
        let trees = if is_tree(first) && is_tree(second) {
            load_tree(&old, first)?.zip(load_tree(&new, second)?)
        } else {
            None
        };
        let changes = match trees.map(|(old, new)| inside(Some(first.name), &old, &new)) {
            Some(changes) if changes.is_empty() => changes,
            changes => [(None, payload)].into_iter().chain(changes.unwrap_or_default()).collect(),
        };
        Ok(Some((first.name.into(), changes)))
    };
    let payloads: Vec<(String, Vec<_>)> = pairs
        .par_iter()
        .map(of_payloads)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();

    let changed: HashSet<&str> = payloads.iter().map(|(name, _)| name.as_str()).collect();
    let same_time = before.root().cell(TIMESTAMP) == after.root().cell(TIMESTAMP);
    let structure = |keep_signatures| {
        inside(
            None,
            &without_results(&old, &changed, keep_signatures),
            &without_results(&new, &changed, keep_signatures),
        )
    };
    let mut differences = Differences { changes: structure(false), notes: Vec::new() };
    // Where nothing else explains it, another signature means another key.
    if differences.changes.is_empty() && changed.is_empty() && same_time {
        differences.changes = structure(true);
    }
    differences.notes.extend((!same_time).then(|| "the build times differ".into()));
    for (name, changes) in payloads {
        differences.notes.extend(
            changes
                .is_empty()
                .then(|| format!("`{name}` has other bytes, but is the same device tree")),
        );
        differences.changes.extend(changes);
    }
    Ok(differences)
}

/// The tree without what follows from the payloads and from the time.
fn without_results(fit: &Fit, changed: &HashSet<&str>, keep_signatures: bool) -> Tree {
    let mut tree = fit.tree.clone();
    tree[NodeId::ROOT].remove(TIMESTAMP);
    for hash in fit
        .images
        .iter()
        .filter(|image| changed.contains(image.name))
        .flat_map(|image| image.hashes())
    {
        tree[hash].remove("value");
    }
    for (_, signature) in fit.signatures() {
        let value = tree[signature].remove("value");
        tree[signature]
            .properties
            .retain(|property| !WRITTEN_BY_SIGNER.contains(&property.name.as_str()));
        if let Some(value) = value {
            tree[signature].set(
                "value",
                if keep_signatures { value.value } else { Value::string("a signature") },
            );
        }
    }
    tree
}

fn describe(data: &Payload) -> Result<String> {
    Ok(format!(
        "{} bytes, sha256 {}",
        data.len(),
        hex::encode(&Algorithm::Sha256.digest_payload(data)?[..8])
    ))
}
