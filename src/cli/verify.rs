//! `mkfit verify`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{json, Value};

use super::board::BoardArgs;
use super::global::Global;
use super::reply::{self, Reply};
use super::table::Table;
use super::unpack::UnpackArgs;
use crate::content::Unpack;
use crate::diagnostic::{counted, listed, printable, Report, Result};
use crate::ops::verify::{self, ImageVerdict, Request, Verdict};
use crate::sign::trust::Proof;

/// Check a built image's hashes and signatures, and whether it will boot
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mkfit verify image.itb
  mkfit verify signed.itb --key u-boot.dtb --max-size 32M --strict")]
pub struct Args {
    /// A FIT or a legacy image, from any tool
    image: PathBuf,
    /// A certificate, a public key, or U-Boot's control DTB, u-boot.bin or u-boot.itb; may be repeated
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<PathBuf>,
    /// Check only this configuration and its images
    #[arg(long = "config", value_name = "NAME")]
    configuration: Option<String>,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    board: BoardArgs,
}

pub fn run(args: &Args, _global: &Global, report: &mut Report) -> Result<Reply> {
    let request = Request {
        keys: args.keys.clone(),
        configuration: args.configuration.clone(),
        target: args.board.target()?,
        unpack: args.unpack.or(Unpack::All),
    };
    let verdict = verify::run(&args.image, &request, report)?;
    let outcome = if report.failed() { "FAILED" } else { "OK" };
    let mut text = if verdict.is_fit { summary(&verdict) } else { String::new() };
    text += &reply::unchecked(report);
    text += &format!("{}: {outcome}\n", printable(&args.image.to_string_lossy()));
    Ok(Reply::new(text, fields(&verdict)))
}

fn status(image: &ImageVerdict) -> &'static str {
    match (image.damaged, image.hashes.is_empty() && image.proofs.is_empty()) {
        (true, _) => "damaged",
        (_, true) => "unchecked",
        _ => "whole",
    }
}

fn signers(proofs: &[Proof]) -> String {
    listed(proofs.iter().map(|proof| format!("{} ({})", proof.key_name, proof.scheme)), 4)
}

fn summary(verdict: &Verdict) -> String {
    let mut parts = Vec::new();
    for wanted in ["whole", "damaged", "unchecked"] {
        let images: Vec<&ImageVerdict> =
            verdict.images.iter().filter(|image| status(image) == wanted).collect();
        let algorithms: BTreeSet<_> = images.iter().flat_map(|image| &image.hashes).collect();
        let detail = match wanted {
            "whole" if algorithms.is_empty() => "by signature".into(),
            "whole" => listed(algorithms.iter().map(|algorithm| algorithm.name()), 7),
            _ => listed(images.iter().map(|image| &image.name), 5),
        };
        parts.extend(
            (!images.is_empty())
                .then(|| format!("{} {wanted} ({detail})", counted(images.len(), "image"))),
        );
    }
    let text = format!("Hashes: {}\n", printable(&parts.join("; ")));
    if !verdict.checked_signatures {
        let why =
            if verdict.has_signatures { "pass --key to check them" } else { "the image has none" };
        return text + &format!("Signatures were not checked: {why}\n");
    }
    let mut table = Table::new(["Signatures", "", "Signed by", "Covers"]);
    for image in verdict.images.iter().filter(|image| !image.proofs.is_empty()) {
        table.row([image.name.clone(), "OK".into(), signers(&image.proofs), "its data".into()]);
    }
    for configuration in &verdict.configurations {
        let covers = if configuration.proofs.is_empty() {
            String::new()
        } else {
            configuration.images.join(", ")
        };
        table.row([
            configuration.name.clone(),
            if configuration.accepted { "OK" } else { "FAILED" }.into(),
            signers(&configuration.proofs),
            covers,
        ]);
    }
    let mut keys = Table::new(["Key", "SHA-256 fingerprint"]);
    verdict.keys.iter().cloned().for_each(|(name, fingerprint)| keys.row([name, fingerprint]));
    text + &table.render() + &keys.render()
}

fn fields(verdict: &Verdict) -> Value {
    let signers = |proofs: &[Proof]| -> Value {
        proofs
            .iter()
            .map(|proof| json!({ "key": proof.key_name, "algo": proof.scheme.algo() }))
            .collect()
    };
    let images = verdict.images.iter().map(|image| {
        let hashes: Vec<&str> = image.hashes.iter().map(|algorithm| algorithm.name()).collect();
        json!({ "name": image.name, "status": status(image), "hashes": hashes, "signed_by": signers(&image.proofs) })
    });
    let configurations = verdict.configurations.iter().map(|configuration| {
        let covered = if configuration.proofs.is_empty() { &[] } else { configuration.images.as_slice() };
        json!({ "name": configuration.name, "accepted": configuration.accepted, "signed_by": signers(&configuration.proofs), "covers": covered })
    });
    let keys =
        verdict.keys.iter().map(|(name, print)| json!({ "name": name, "fingerprint": print }));
    json!({ "signatures_checked": verdict.checked_signatures, "keys": keys.collect::<Value>(), "images": images.collect::<Value>(), "configurations": configurations.collect::<Value>() })
}
