//! Checks a built image: its hashes, its signatures and the rules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::open::{self, Opened};
use crate::appended::Fallback;
use crate::bindings::Bindings;
use crate::boot::Target;
use crate::check::fit::{self as rules, Subject};
use crate::check::legacy;
use crate::content::Unpack;
use crate::diagnostic::{Error, Finding, Report, Result, Rule};
use crate::fit::{hashes, verity, Built, Configuration, Fit, Image};
use crate::payload::digest::Algorithm;
use crate::payload::threads;
use crate::sign::trust::{Proof, Proofs, Trust};
use crate::tree::NodeId;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Certificates, public keys and control DTBs.
    pub keys: Vec<PathBuf>,
    /// Only this configuration and its images.
    pub configuration: Option<String>,
    pub target: Target,
    pub unpack: Unpack,
}

/// What was found to hold. What does not is in the report.
#[derive(Default)]
pub struct Verdict {
    pub is_fit: bool,
    pub images: Vec<ImageVerdict>,
    pub configurations: Vec<ConfigurationVerdict>,
    pub has_signatures: bool,
    pub checked_signatures: bool,
    /// The name and the fingerprint of each key that was given.
    pub keys: BTreeSet<(String, String)>,
    /// The nodes of the keys whose signatures are lacking.
    pub unmet_keys: BTreeSet<String>,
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
            Rule::BadSignature,
            image,
            format!("{} is not a FIT, so it cannot be signed", image.display()),
        )),
        Opened::Fallback(fallback) if request.configuration.is_none() => {
            of_fallback(&fallback, &request.target, request.unpack, report)
                .map(|()| Verdict::default())
        }
        other => Err(other.is_no_fit(image)),
    }
}

pub fn of_fallback(
    fallback: &Fallback,
    target: &Target,
    unpack: Unpack,
    report: &mut Report,
) -> Result<()> {
    // Damage explains whatever else is wrong, unless it is allowed.
    if !fallback.verify(report)? && report.has(Rule::UimageCrc) {
        return Ok(());
    }
    if fallback.is_flat() {
        let message = format!(
            "{} ends in a DTB, and has no header or checksum by which to verify the rest",
            fallback.path.display()
        );
        let help =
            "a flat MIPS or PowerPC kernel looks so, and so does a damaged file; a uImage has CRCs";
        report.add(Finding::new(Rule::NothingVerified, message).in_file(&fallback.path).help(help));
    }
    legacy::run(fallback, target, unpack, report)
}

pub fn of_fit(
    built: &Built,
    request: &Request,
    bindings: Option<&Bindings>,
    report: &mut Report,
) -> Result<Verdict> {
    let fit = Fit::new(&built.tree).only(request.configuration.as_deref())?;
    let trust = Trust::open(&request.keys, report)?;
    let placement = built.placement();
    let subject = Subject {
        fit: &fit,
        target: &request.target,
        placement: Some(&placement),
        unpack: request.unpack,
        built: true,
        verifies_signatures: !trust.is_empty(),
        incomplete_nodes: Default::default(),
        bindings,
        recompile: None,
    };
    let mut of_rules = report.fork();
    let (digests, (mut proofs, checked)) = report.timed("hash and check", |_| {
        threads::join(
            || hashes::compute(&fit),
            || (trust.prove_configurations(&fit), rules::run(&subject, &mut of_rules)),
        )
    });
    let digests = digests?;
    hashes::require_values(&fit, report);
    let mut damaged = hashes::compare(&fit, &digests, report);
    verity::compare(&fit, &mut damaged, report)?;
    proofs.extend(trust.prove_images(&fit, &digests));
    let refused = trust.judge(&fit, &proofs, report);
    report.merge(of_rules, None);
    checked?;
    Ok(Verdict {
        checked_signatures: !trust.is_empty(),
        keys: trust.fingerprints(),
        unmet_keys: refused.key_nodes,
        ..verdict(&fit, &proofs, &damaged, &refused.configurations)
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
        has_signatures: fit.has_signature_nodes(),
        ..Verdict::default()
    }
}
