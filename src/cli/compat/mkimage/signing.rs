//! mkimage's options for keys. A key that is given signs all that asks for one, or the run fails.

use std::path::{Path, PathBuf};

use crate::cli::compat::call::{lacking, text};
use crate::cli::compat::getopt::Parsed;
use crate::cli::signing::ask;
use crate::diagnostic::{printable, Finding, Report, Result, Severity};
use crate::fit::{Fit, Image};
use crate::sign::{self, KeySource, Scheme, Signature, IMAGE_NOT_COVERED, MISSING_KEY};
use crate::tree::Tree;

pub fn options(flags: &Parsed) -> Result<sign::Options> {
    let keys = keys(flags)?;
    let algorithm = text(flags, 'o')?.filter(|_| keys.is_some()).map(|algo| {
        Scheme::parse(algo).map(Scheme::algo).map_err(|problem| lacking(format!("-o {problem}")))
    });
    Ok(sign::Options {
        later: keys.is_none(),
        algorithm: algorithm.transpose()?,
        comment: text(flags, 'c')?.map(String::from),
        control_dtb: flags.last('K').filter(|_| keys.is_some()).map(PathBuf::from),
        optional_keys: !flags.has('r'),
        as_mkimage: true,
        prompt: Some(ask),
        keys,
        ..sign::Options::default()
    })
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
pub fn prepare(tree: &mut Tree, flags: &Parsed, report: &mut Report) -> Result<()> {
    let fit = Fit::new(tree);
    let signatures: Vec<_> = fit.signatures().map(|(_, node)| node).collect();
    let mut remark = |severity, message: &str| {
        report
            .add(Finding::new(&MISSING_KEY, message).in_file(tree.file()).with_severity(severity));
    };
    let is_waiting = |image: &Image| image.cipher().is_some() && !image.is_encrypted();
    let encrypts = fit.images.iter().any(is_waiting);
    if !"kGN".chars().any(|letter| flags.has(letter)) {
        if encrypts {
            remark(Severity::Warning, "an image has a cipher node, but without -k it stays plain");
        }
        if flags.has('K') {
            remark(Severity::Warning, "without -k or -G, there is no key for -K to write");
        }
        return Ok(());
    }
    if encrypts && flags.has('k') && (flags.has('G') || flags.has('N')) {
        return Err(lacking("mkfit cannot encrypt with -k while it signs with -G or -N"));
    }
    if signatures.is_empty() && fit.images.iter().all(|image| image.cipher().is_none()) {
        // Some builds pass -k to every call; the other options show that a signature is expected.
        let is_expected = "GKr".chars().any(|letter| flags.has(letter));
        let severity = if is_expected { Severity::Error } else { Severity::Warning };
        remark(
            severity,
            "a key was given, but no signature node asks for one, so nothing is signed",
        );
    }
    for &signed in fit.configurations.iter().filter(|it| it.signatures().next().is_some()) {
        let is_unhashed =
            |image: &Image| image.hashes().all(|hash| tree[hash].cell("ignore") == Some(1));
        for image in fit.images_of(signed).into_iter().filter(is_unhashed) {
            let message = format!(
                "image `{}` has no hash, so no configuration's signature can cover it",
                image.name
            );
            let help = "add `hash-1 { algo = \"sha256\"; };` to it";
            report.add(tree.finding(&IMAGE_NOT_COVERED, image.id, message).help(help));
        }
    }
    // An old value must not stand in for a key that is missing now.
    for node in signatures {
        tree[node].remove("value");
    }
    report.gate()
}

/// The lines after the listing, which name the last configuration signature and its key.
pub fn summary(tree: &Tree, image: &Path, options: &sign::Options) -> String {
    let last = Signature::all(&Fit::new(tree)).pop();
    let Some(last) = last.filter(|last| last.of_configuration && options.signs()) else {
        return String::new();
    };
    let line = |what: &str, file: &Path, node: &str| {
        let line = format!("{what} written to '{}', node '{node}'", file.display());
        format!("{}\n", printable(&line))
    };
    let mut lines = line("Signature", image, &tree.path(last.node));
    if let Some(dtb) = &options.control_dtb {
        let is_rsa = Scheme::of(&tree[last.node]).is_ok_and(|scheme| scheme.key.is_rsa());
        let prefix = if is_rsa { "key-" } else { "" };
        lines += &line("Public key", dtb, &format!("/signature/{prefix}{}", last.hint(tree)));
    }
    lines
}
