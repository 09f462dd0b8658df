//! Compares two FITs, leaving out what only follows from their payloads and from the time.

use std::collections::HashSet;

use rayon::prelude::*;

use super::differences::Differences;
use super::payloads::Pair;
use crate::content::ImageType;
use crate::diagnostic::Result;
use crate::fit::format::{DATA, TIMESTAMP, VALUE};
use crate::fit::{Built, Fit, Image};
use crate::payload::threads;
use crate::sign::WRITTEN_BY_SIGNER;
use crate::tree::{NodeId, Tree, Value};

/// How much of a signature's value is compared.
#[derive(Clone, Copy)]
enum Signatures {
    Bytes,
    Presence,
    Nothing,
}

pub fn of_built(before: &Built, after: &Built) -> Result<Differences> {
    let fits = [Fit::new(&before.tree), Fit::new(&after.tree)];
    let (changed, in_payloads) = payloads(&fits)?;
    let same_time = before.tree.root().cell(TIMESTAMP) == after.tree.root().cell(TIMESTAMP);
    let mut differences = structure(&fits, &changed, Signatures::Presence);
    // Where nothing else explains it, another signature means another key.
    if differences.changes.is_empty() && changed.is_empty() && same_time {
        differences = structure(&fits, &changed, Signatures::Bytes);
    }
    differences.note_if(!same_time, "the build times differ");
    differences.add(in_payloads);
    differences.note_if(before.layout() != after.layout(), "the data is laid out differently");
    Ok(differences)
}

/// One at least is a source, and so has no values in its hashes and signatures.
pub fn of_sources(before: &Tree, after: &Tree) -> Result<Differences> {
    let fits = [Fit::new(before), Fit::new(after)];
    let all = fits.iter().flat_map(|fit| &fit.images).map(|image| image.name).collect();
    let mut differences = structure(&fits, &all, Signatures::Nothing);
    differences.add(payloads(&fits)?.1);
    Ok(differences)
}

fn structure(fits: &[Fit; 2], unhashed: &HashSet<&str>, signatures: Signatures) -> Differences {
    let [before, after] = fits.each_ref().map(|fit| without_results(fit, unhashed, signatures));
    Differences::of_trees(None, &before, &after)
}

/// The names of the images that both have, but with other bytes, and what that changes.
fn payloads<'a>([old, new]: &[Fit<'a>; 2]) -> Result<(HashSet<&'a str>, Differences)> {
    let of_image = |&image: &Image<'a>| {
        let found = pair(image, twin(image, new)?)?.compare(old.tree.path(image.id));
        Some(found.transpose()?.map(|found| (image.name, found)))
    };
    let found: Vec<_> = threads::spread(&old.images).filter_map(of_image).collect::<Result<_>>()?;
    let (mut changed, mut differences) = (HashSet::new(), Differences::default());
    for (name, own) in found {
        changed.insert(name);
        differences.add(own);
    }
    // A node's name may hold the version, and so change with it.
    for kind in [ImageType::Kernel, ImageType::KernelNoload, ImageType::Ramdisk] {
        let renamed = only_without_twin(old, new, kind).zip(only_without_twin(new, old, kind));
        if let Some(pair) = renamed.and_then(|(before, after)| pair(before, after)) {
            differences.add(pair.contents()?);
        }
    }
    Ok((changed, differences))
}

fn twin<'a>(image: Image, other: &Fit<'a>) -> Option<Image<'a>> {
    other.image(image.name).filter(|twin| twin.name == image.name)
}

fn only_without_twin<'a>(fit: &Fit<'a>, other: &Fit, kind: ImageType) -> Option<Image<'a>> {
    let mut lone =
        fit.images.iter().filter(|&&it| it.kind() == Some(kind) && twin(it, other).is_none());
    lone.next().copied().xor(lone.next().copied())
}

fn pair(old: Image, new: Image) -> Option<Pair> {
    let kind = |image: Image| match image.kind() {
        _ if image.is_encrypted() => None,
        Some(ImageType::KernelNoload) => Some(ImageType::Kernel),
        kind => kind,
    };
    Some(Pair {
        name: new.name.into(),
        kind: if kind(old) == kind(new) { kind(new) } else { None },
        data: [old.data()?, new.data()?],
        is_packed: [old, new].map(|image| image.packing().is_some()),
    })
}

/// The tree without what follows from the payloads and from the time.
fn without_results(fit: &Fit, unhashed: &HashSet<&str>, signatures: Signatures) -> Tree {
    let mut tree = fit.tree.clone();
    tree[NodeId::ROOT].remove(TIMESTAMP);
    for hash in fit
        .images
        .iter()
        .filter(|image| unhashed.contains(image.name))
        .flat_map(|image| image.hashes())
    {
        tree[hash.id].remove(VALUE);
    }
    for signature in fit.signatures().map(|signature| signature.id) {
        let value = tree[signature].remove(VALUE);
        tree[signature]
            .properties
            .retain(|property| !WRITTEN_BY_SIGNER.contains(&property.name.as_str()));
        match (value, signatures) {
            (Some(value), Signatures::Bytes) => tree[signature].set(VALUE, value.value),
            (Some(_), Signatures::Presence) => {
                tree[signature].set(VALUE, Value::string("a signature"))
            }
            _ => {}
        }
    }
    // The payloads are compared apart, and a source may hold small ones in memory.
    for image in &fit.images {
        if let Some(data) = image.data() {
            tree[image.id].set(DATA, data);
        }
    }
    tree
}
