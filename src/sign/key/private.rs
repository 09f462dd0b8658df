//! Private keys from files. Equal input gives an equal signature in every scheme.

use std::path::Path;

use p256::ecdsa::signature::hazmat::PrehashSigner;
use pkcs8::der::Decode;
use pkcs8::{DecodePrivateKey, EncryptedPrivateKeyInfo};
use rand_chacha::rand_core::SeedableRng;
use rand_chacha::ChaCha20Rng;
use ring::signature::{RsaKeyPair, RSA_PKCS1_SHA256, RSA_PKCS1_SHA384, RSA_PKCS1_SHA512};
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::{Pss, RsaPrivateKey};
use zeroize::Zeroizing;

use super::public::{pkcs1_padding, widen};
use super::{pem, read_secret_file, secret, unusable, Prompt, PublicKey};
use crate::diagnostic::Result;
use crate::payload::digest::Algorithm;
use crate::sign::Scheme;

const PASSPHRASE_VARIABLES: [&str; 2] = ["MKFIT_PASSPHRASE", "MKIMAGE_SIGN_PASSWORD"];

/// What a signature is made over.
pub struct ToSign {
    pub scheme: Scheme,
    pub digest: Vec<u8>,
    /// The digest's input, where that is small enough to keep.
    pub message: Option<Vec<u8>>,
}

pub enum PrivateKey {
    /// `ring` signs several times faster, but only whole messages with PKCS#1 v1.5 and SHA-2.
    Rsa(Box<RsaPrivateKey>, Option<Box<RsaKeyPair>>),
    P256(p256::ecdsa::SigningKey),
    P384(p384::ecdsa::SigningKey),
}

impl PrivateKey {
    pub fn open(path: &Path, prompt: Option<Prompt>) -> Result<Self> {
        let file = read_secret_file(path)?;
        for block in pem::blocks(&file) {
            if let Some(key) = Self::from_der(&block.der) {
                return Ok(key);
            }
            if block.legacy_cipher.is_some() || is_encrypted(&block.der) {
                return Self::unlock(&block, path, prompt);
            }
        }
        Err(match PublicKey::read(&file, path) {
            Ok(_) => unusable(
                path,
                "is a certificate or a public key, and signing needs the private key",
            ),
            Err(_) => unusable(
                path,
                "holds no RSA, P-256 or P-384 private key in PKCS#1, PKCS#8 or SEC1 form",
            ),
        })
    }

    fn unlock(block: &pem::Block, path: &Path, prompt: Option<Prompt>) -> Result<Self> {
        let info = EncryptedPrivateKeyInfo::from_der(&block.der).ok();
        if info.is_none()
            && block.legacy_cipher.as_deref().and_then(pem::legacy_key_length).is_none()
        {
            return Err(unusable(path, "is encrypted with a cipher that mkfit lacks; convert it with `openssl pkcs8 -topk8 -v2 aes256`"));
        }
        let passphrase =
            secret(&PASSPHRASE_VARIABLES, prompt, &format!("Passphrase for {}: ", path.display()))
                .ok_or_else(|| {
                    unusable(
                        path,
                        "needs a passphrase: set MKFIT_PASSPHRASE, or run mkfit at a terminal",
                    )
                })?;
        let der = match &block.legacy_cipher {
            Some(cipher) => pem::decrypt_legacy(&block.der, cipher, &passphrase),
            None => info
                .and_then(|info| info.decrypt(&*passphrase).ok())
                .map(|document| Zeroizing::new(document.as_bytes().to_vec())),
        };
        der.and_then(|der| Self::from_der(&der))
            .ok_or_else(|| unusable(path, "does not open with this passphrase"))
    }

    pub(super) fn from_der(der: &[u8]) -> Option<Self> {
        if let Some(key) = RsaPrivateKey::from_pkcs8_der(der)
            .ok()
            .or_else(|| RsaPrivateKey::from_pkcs1_der(der).ok())
        {
            let fast =
                key.to_pkcs1_der().ok().and_then(|der| RsaKeyPair::from_der(der.as_bytes()).ok());
            return Some(Self::Rsa(key.into(), fast.map(Box::new)));
        }
        // The curve crates do not check which curve a SEC1 key names; its public half tells.
        let p256 = p256::SecretKey::from_pkcs8_der(der)
            .ok()
            .or_else(|| p256::SecretKey::from_sec1_der(der).ok());
        let p384 = || {
            p384::SecretKey::from_pkcs8_der(der)
                .ok()
                .or_else(|| p384::SecretKey::from_sec1_der(der).ok())
        };
        p256.map(|key| Self::P256(key.into())).or_else(|| p384().map(|key| Self::P384(key.into())))
    }

    pub fn public(&self) -> PublicKey {
        match self {
            Self::Rsa(key, _) => PublicKey::Rsa(key.to_public_key().into()),
            Self::P256(key) => PublicKey::P256(*key.verifying_key()),
            Self::P384(key) => PublicKey::P384(*key.verifying_key()),
        }
    }

    pub fn sign(&self, subject: &ToSign) -> Option<Vec<u8>> {
        let prehash = || widen(&subject.digest, subject.scheme.key.signature_length() / 2);
        match self {
            Self::Rsa(key, fast) => fast
                .as_ref()
                .and_then(|fast| sign_fast(fast, subject))
                .or_else(|| sign_rsa(key, subject)),
            Self::P256(key) => {
                key.sign_prehash(&prehash()).ok().map(|pair: p256::ecdsa::Signature| pair.to_vec())
            }
            Self::P384(key) => {
                key.sign_prehash(&prehash()).ok().map(|pair: p384::ecdsa::Signature| pair.to_vec())
            }
        }
    }
}

/// Whether it has the shape of an encrypted PKCS#8 key, whatever the cipher.
fn is_encrypted(der: &[u8]) -> bool {
    use pkcs8::der::{AnyRef, Tag, Tagged};
    Vec::<AnyRef>::from_der(der)
        .is_ok_and(|parts| parts.iter().map(Tagged::tag).eq([Tag::Sequence, Tag::OctetString]))
}

fn sign_fast(key: &RsaKeyPair, subject: &ToSign) -> Option<Vec<u8>> {
    let padding = match (subject.scheme.pss, subject.scheme.hash) {
        (false, Algorithm::Sha256) => &RSA_PKCS1_SHA256,
        (false, Algorithm::Sha384) => &RSA_PKCS1_SHA384,
        (false, Algorithm::Sha512) => &RSA_PKCS1_SHA512,
        _ => return None,
    };
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(padding, &ring::rand::SystemRandom::new(), subject.message.as_ref()?, &mut signature)
        .ok()?;
    Some(signature)
}

fn sign_rsa(key: &RsaPrivateKey, subject: &ToSign) -> Option<Vec<u8>> {
    if !subject.scheme.pss {
        return key
            .sign_with_rng(
                &mut rsa::rand_core::OsRng,
                pkcs1_padding(subject.scheme.hash),
                &subject.digest,
            )
            .ok();
    }
    let padding = match subject.scheme.hash {
        Algorithm::Sha1 => Pss::new::<sha1::Sha1>(),
        Algorithm::Sha384 => Pss::new::<sha2::Sha384>(),
        Algorithm::Sha512 => Pss::new::<sha2::Sha512>(),
        _ => Pss::new::<sha2::Sha256>(),
    };
    // A salt need not be secret or random (RFC 8017, 8.1), so it follows from the digest.
    let mut salt =
        ChaCha20Rng::from_seed(Algorithm::Sha256.digest(&subject.digest).try_into().ok()?);
    key.sign_with_rng(&mut salt, padding, &subject.digest).ok()
}
