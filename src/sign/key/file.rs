//! Opens key files, and says what is wrong with one that holds no usable key.

use std::path::Path;

use pkcs8::der::{AnyRef, Decode, Tag, Tagged};
use pkcs8::EncryptedPrivateKeyInfo;
use zeroize::Zeroizing;

use super::pem;
use super::private::PrivateKey;
use super::public::PublicKey;
use super::secret::{ask_secret, read_secret_file};
use crate::diagnostic::{Error, Result, Rule};
use crate::sign::options::Prompt;

const PASSPHRASE_VARIABLES: [&str; 2] = ["MKFIT_PASSPHRASE", "MKIMAGE_SIGN_PASSWORD"];

pub fn unusable(path: &Path, problem: &str) -> Error {
    Error::of_file(Rule::UnusableKey, path, problem)
}

pub fn open_public_key(path: &Path) -> Result<PublicKey> {
    read_public_key(&read_secret_file(path)?, path)
}

/// From a certificate, a public key or an unlocked private key. Of a chain, only the first counts.
pub fn read_public_key(file: &[u8], path: &Path) -> Result<PublicKey> {
    let parse = |block: &pem::Block| {
        PublicKey::from_der(&block.der).or_else(|| Some(PrivateKey::from_der(&block.der)?.public()))
    };
    let problem = "holds no certificate or public key for RSA (up to 4096 bits), P-256 or P-384";
    pem::blocks(file).iter().find_map(parse).ok_or_else(|| unusable(path, problem))
}

pub fn open_private_key(path: &Path, prompt: Option<Prompt>) -> Result<PrivateKey> {
    let file = read_secret_file(path)?;
    for block in pem::blocks(&file) {
        if let Some(key) = PrivateKey::from_der(&block.der) {
            return Ok(key);
        }
        if block.legacy_cipher.is_some() || is_encrypted(&block.der) {
            return unlock(&block, path, prompt);
        }
    }
    let problem = match read_public_key(&file, path) {
        Ok(_) => "is a certificate or a public key, and signing needs the private key",
        Err(_) => "holds no RSA, P-256 or P-384 private key in PKCS#1, PKCS#8 or SEC1 form",
    };
    Err(unusable(path, problem))
}

/// Whether it has the shape of an encrypted PKCS#8 key, whatever the cipher.
fn is_encrypted(der: &[u8]) -> bool {
    Vec::<AnyRef>::from_der(der)
        .is_ok_and(|parts| parts.iter().map(Tagged::tag).eq([Tag::Sequence, Tag::OctetString]))
}

fn unlock(block: &pem::Block, path: &Path, prompt: Option<Prompt>) -> Result<PrivateKey> {
    let info = EncryptedPrivateKeyInfo::from_der(&block.der).ok();
    if info.is_none() && block.legacy_cipher.as_deref().and_then(pem::legacy_key_length).is_none() {
        let problem = "is encrypted with a cipher that mkfit lacks; \
                       convert it with `openssl pkcs8 -topk8 -v2 aes256`";
        return Err(unusable(path, problem));
    }
    let question = format!("Passphrase for {}: ", path.display());
    let passphrase = ask_secret(&PASSPHRASE_VARIABLES, prompt, &question).ok_or_else(|| {
        unusable(path, "needs a passphrase: set MKFIT_PASSPHRASE, or run mkfit at a terminal")
    })?;
    let der = match &block.legacy_cipher {
        Some(cipher) => pem::decrypt_legacy(&block.der, cipher, &passphrase),
        None => info
            .and_then(|info| info.decrypt(&*passphrase).ok())
            .map(|document| Zeroizing::new(document.as_bytes().to_vec())),
    };
    der.and_then(|der| PrivateKey::from_der(&der))
        .ok_or_else(|| unusable(path, "does not open with this passphrase"))
}
