//! mkimage's options for keys. A key that is given signs all that asks for one, or the run fails.

use std::path::{Path, PathBuf};

use crate::cli::compat::call::{lacking, text};
use crate::cli::compat::getopt::Parsed;
use crate::cli::signing::ask;
use crate::diagnostic::{printable, Finding, Report, Result, Rule};
use crate::fit::{Fit, HashNode, Image};
use crate::sign::{self, KeyNode, KeySource, Scheme, SigningPolicy};
use crate::tree::Tree;

pub fn options(flags: &Parsed) -> Result<sign::Options> {
    let keys = keys(flags)?;
    // Without a key, mkimage ignores -o and -K.
    let (algo, control_dtb) = (text(flags, 'o')?, flags.last('K'));
    let (algo, control_dtb) = if keys.is_some() { (algo, control_dtb) } else { (None, None) };
    let algorithm = algo.map(|algo| {
        Scheme::parse(algo).map(Scheme::algo).map_err(|problem| lacking(format!("-o {problem}")))
    });
    Ok(sign::Options {
        sign_later: keys.is_none(),
        algorithm: algorithm.transpose()?,
        comment: text(flags, 'c')?.map(String::from),
        control_dtb: control_dtb.map(PathBuf::from),
        policy: policy(flags),
        prompt: Some(ask),
        keys,
        ..sign::Options::default()
    })
}

fn policy(flags: &Parsed) -> SigningPolicy {
    SigningPolicy {
        signer_name: "mkimage",
        adds_signature_nodes: false,
        single_key_signs_all: true,
        keeps_signatures: false,
        // `prepare` looks at this itself, since some builds pass -k to every call.
        refuses_unused_keys: false,
        // mkimage reads such a node only when it has a key, and -o and -G fill its gaps.
        tolerates_incomplete_nodes: true,
        marks_keys_required: flags.has('r'),
        // Builds gather their keys in one control DTB over several calls.
        checks_control_dtb: false,
    }
}

fn keys(flags: &Parsed) -> Result<Option<KeySource>> {
    let (file, folder) = (flags.last('G'), flags.last('k'));
    match text(flags, 'N')? {
        None => Ok(file
            .map(|file| KeySource::file_or_token(file.into()))
            .or(folder.map(|folder| KeySource::folder_or_token(folder.into())))),
        Some("pkcs11") => {
            let uri = file.or(folder).unwrap_or_default().to_string_lossy();
            let attributes = uri.strip_prefix("pkcs11:").unwrap_or(&uri);
            Ok(Some(KeySource::Token(format!("pkcs11:{attributes}"))))
        }
        Some(other) => Err(lacking(format!("mkfit has no engine `{other}` (-N), only pkcs11"))),
    }
}

/// Makes sure that the keys will protect what the caller takes them to protect.
pub fn prepare(
    tree: &mut Tree,
    flags: &Parsed,
    options: &sign::Options,
    report: &mut Report,
) -> Result<()> {
    sign::wake_idle_nodes(tree, options)?;
    let fit = Fit::new(tree);

    let missing_key = |message: &str| Finding::new(Rule::MissingKey, message).in_file(tree.file());
    let encrypts = fit.images.iter().any(Image::awaits_encryption);
    if !"kGN".chars().any(|letter| flags.has(letter)) {
        if encrypts {
            let message = "an image has a cipher node, but without -k it stays plain";
            report.add(missing_key(message).certain(false));
        }
        if flags.has('K') {
            let message = "without -k or -G, there is no key for -K to write";
            report.add(missing_key(message).certain(false));
        }
        return Ok(());
    }
    if encrypts && flags.has('k') && (flags.has('G') || flags.has('N')) {
        return Err(lacking("mkfit cannot encrypt with -k while it signs with -G or -N"));
    }
    if !fit.has_signature_nodes() && fit.images.iter().all(|image| image.cipher().is_none()) {
        // Some builds pass -k to every call; the other options show that a signature is expected.
        let is_expected = "GKr".chars().any(|letter| flags.has(letter));
        let message = "a key was given, but no signature node asks for one, so nothing is signed";
        report.add(missing_key(message).certain(is_expected));
    }
    require_hashes(&fit, report);
    // An old value must not stand in for a key that is missing now.
    sign::remove_signatures(tree, report);
    report.gate()
}

/// Unlike the rule `missing-hash`, this stops a lenient run too.
fn require_hashes(fit: &Fit, report: &mut Report) {
    for &signed in fit.configurations.iter().filter(|it| it.has_signature_node()) {
        for image in fit.images_of(signed) {
            if image.hashes().any(|hash| counts(fit.tree, hash, report)) {
                continue;
            }
            let message = format!(
                "image `{}` has no hash, so no configuration's signature can cover it",
                image.name
            );
            let help = "add `hash-1 { algo = \"sha256\"; };` to it";
            report.add(fit.tree.finding(Rule::ImageNotCovered, image.id, message).help(help));
        }
    }
}

/// An unknown algorithm stops the run under its own rule, unless the source allows it.
fn counts(tree: &Tree, hash: HashNode, report: &Report) -> bool {
    let is_allowed =
        || report.policy().allowances.hold_in(&tree.path(hash.id), Rule::UnknownAlgorithm);
    !(hash.is_ignored() || hash.stays_empty() && is_allowed())
}

/// The lines after the listing, which name the last configuration signature and its key.
pub fn summary(tree: &Tree, image: &Path, options: &sign::Options) -> String {
    let last = Fit::new(tree).signatures().last();
    let Some(last) = last.filter(|last| last.signs_configuration() && options.signs()) else {
        return String::new();
    };
    let line = |what: &str, file: &Path, node: &str| {
        let line = format!("{what} written to '{}', node '{node}'", file.display());
        format!("{}\n", printable(&line))
    };
    let mut lines = line("Signature", image, &tree.path(last.id));
    if let (Some(dtb), Ok(scheme)) = (&options.control_dtb, Scheme::of(last)) {
        lines += &line("Public key", dtb, &KeyNode::path(last.key_name(), scheme.key));
    }
    lines
}
