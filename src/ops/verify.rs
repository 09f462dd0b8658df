//! Checks a built image: its hashes, its signatures and the rules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::open::{self, Opened};
use crate::check::bindings::Bindings;
use crate::check::fit::{self as rules, Subject, Target};
use crate::diagnostic::{size, Error, Finding, Report, Result};
use crate::fit::{hashes, Built, Configuration, Fit, Image};
use crate::payload::digest::Algorithm;
use crate::sign::trust::{Proof, Proofs, Trust};
use crate::sign::BAD_SIGNATURE;
use crate::tree::NodeId;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Certificates, public keys and control DTBs.
    pub keys: Vec<PathBuf>,
    /// Only this configuration and its images.
    pub configuration: Option<String>,
    pub target: Target,
}

/// What was found to hold. What does not is in the report.
#[derive(Default)]
pub struct Verdict {
    pub is_fit: bool,
    pub images: Vec<ImageVerdict>,
    pub configurations: Vec<ConfigurationVerdict>,
    pub has_signatures: bool,
    pub checked_signatures: bool,
}

pub struct ImageVerdict {
    pub name: String,
    pub hashes: Vec<Algorithm>,
    pub damaged: bool,
    pub proofs: Vec<Proof>,
}

pub struct ConfigurationVerdict {
    pub name: String,
    pub images: Vec<String>,
    pub proofs: Vec<Proof>,
    /// The keys accept it, and its images are whole.
    pub accepted: bool,
}

pub fn run(image: &Path, request: &Request, report: &mut Report) -> Result<Verdict> {
    match report.timed("read", |_| open::built(image))? {
        Opened::Fit(built) => of_fit(&built, request, None, report),
        Opened::Fallback(_) if !request.keys.is_empty() => Err(Error::new(
            &BAD_SIGNATURE,
            image,
            format!("{} is not a FIT, so it cannot be signed", image.display()),
        )),
        Opened::Fallback(fallback) if request.configuration.is_none() => {
            let length = fallback.size();
            if let Some(limit) = request.target.max_size.filter(|&limit| length > limit) {
                let message = format!(
                    "the image takes {length} bytes, more than --max-size of {}",
                    size(limit)
                );
                report.add(Finding::new(&rules::IMAGE_TOO_LARGE, message).in_file(image));
            }
            fallback.check(report).map(|()| Verdict::default())
        }
        other => Err(other.is_no_fit(image)),
    }
}

pub fn of_fit(
    built: &Built,
    request: &Request,
    bindings: Option<&Bindings>,
    report: &mut Report,
) -> Result<Verdict> {
    let fit = Fit::new(&built.tree).only(request.configuration.as_deref())?;
    let trust = Trust::open(&request.keys, report)?;
    let subject = Subject {
        fit: &fit,
        target: &request.target,
        size: Some(built.file.len()),
        built: true,
        verifies_signatures: !trust.is_empty(),
        bindings,
        recompile: None,
    };
    let mut of_rules = report.fork();
    let (digests, (mut proofs, checked)) = report.timed("hash and check", |_| {
        rayon::join(
            || hashes::compute(&fit),
            || (trust.prove_configurations(&fit), rules::run(&subject, &mut of_rules)),
        )
    });
    let digests = digests?;
    hashes::require_values(&fit, report);
    let damaged = hashes::compare(&fit, &digests, report);
    proofs.extend(trust.prove_images(&fit, &digests));
    let refused = trust.judge(&fit, &proofs, report);
    report.merge(of_rules, None);
    checked?;
    Ok(Verdict {
        checked_signatures: !trust.is_empty(),
        ..verdict(&fit, &proofs, &damaged, &refused)
    })
}

fn verdict(
    fit: &Fit,
    proofs: &Proofs,
    damaged: &BTreeSet<NodeId>,
    refused: &BTreeSet<NodeId>,
) -> Verdict {
    let proofs = |node| proofs.get(&node).cloned().unwrap_or_default();
    let of_image = |image: &Image| ImageVerdict {
        name: image.name.into(),
        hashes: image.checked_hashes().collect(),
        damaged: damaged.contains(&image.id),
        proofs: proofs(image.id),
    };
    let of_configuration = |configuration: &Configuration| {
        let images = fit.images_of(*configuration);
        ConfigurationVerdict {
            name: configuration.name.into(),
            images: images.iter().map(|image| image.name.into()).collect(),
            proofs: proofs(configuration.id),
            accepted: !refused.contains(&configuration.id)
                && !images.iter().any(|image| damaged.contains(&image.id)),
        }
    };
    Verdict {
        is_fit: true,
        images: fit.images.iter().map(of_image).collect(),
        configurations: fit.configurations.iter().map(of_configuration).collect(),
        has_signatures: fit.signatures().next().is_some(),
        checked_signatures: false,
    }
}
