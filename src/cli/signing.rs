//! The options that name keys.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::{terminal, values};
use crate::diagnostic::{printable, Error, Result};
use crate::sign::{KeySource, Options, Scheme};

#[derive(clap::Args)]
#[command(next_help_heading = "Signing")]
pub struct SigningArgs {
    /// Sign with the keys in this folder (NAME.key, or NAME.pem for ECDSA), or in this pkcs11: token
    #[arg(short = 'k', long, value_name = "KEYDIR", conflicts_with = "key")]
    key_dir: Option<PathBuf>,
    /// Sign with this one key: a file, or a pkcs11: URI
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Leave unsigned what has no key here; `mkfit sign` finishes it
    #[arg(long)]
    sign_later: bool,
    /// Write the public keys into U-Boot's control DTB, marked as required
    #[arg(short = 'K', long, value_name = "DTB")]
    control_dtb: Option<PathBuf>,
    /// The key's name in the image; a configuration with no signature node for it gains one
    #[arg(long, value_name = "NAME")]
    key_name: Option<String>,
    /// Such as sha256,rsa2048 [default: what each node says, else what suits the key]
    #[arg(long, value_name = "HASH,KEY", value_parser = algorithm)]
    algo: Option<String>,
    /// Use PSS padding for RSA
    #[arg(long)]
    pss: bool,
    /// Add a comment to each signature
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
}

impl SigningArgs {
    pub fn options(&self) -> Result<Options> {
        let keys = self
            .key_dir
            .clone()
            .map(KeySource::folder_or_token)
            .or_else(|| self.key.clone().map(KeySource::file_or_token));
        if self.control_dtb.is_some() && keys.is_none() {
            return Err(Error::usage("-K writes the keys that sign, so it needs -k or --key"));
        }
        // There it becomes a node's name. In a key folder alone, it may be a path.
        if let (Some(name), Some(_)) = (&self.key_name, &self.control_dtb) {
            values::node_name(name)
                .map_err(|problem| Error::usage(format!("--key-name: {problem}")))?;
        }
        Ok(Options {
            keys,
            sign_later: self.sign_later,
            key_name: self.key_name.clone(),
            algorithm: self.algo.clone(),
            pss: self.pss,
            comment: self.comment.clone(),
            control_dtb: self.control_dtb.clone(),
            prompt: Some(ask),
            ..Options::default()
        })
    }
}

fn algorithm(text: &str) -> Result<String, String> {
    values::scheme(text).map(Scheme::algo)
}

/// A build with no one in front of it must fail, not wait.
pub fn ask(question: &str) -> Option<String> {
    let _no_progress_bar = terminal::PROMPT.lock();
    std::io::stdin().is_terminal().then(|| rpassword::prompt_password(printable(question)).ok())?
}
