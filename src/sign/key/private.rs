//! Private keys from files. Equal input gives an equal signature in every scheme.

use p256::ecdsa::signature::hazmat::PrehashSigner;
use pkcs8::DecodePrivateKey;
use ring::signature::{self, RsaEncoding, RsaKeyPair};
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::rand_core::OsRng;
use rsa::traits::PublicKeyParts;
use rsa::{BigUint, RsaPrivateKey};

use super::pss;
use super::public::{pkcs1_padding, widen, PublicKey};
use crate::payload::digest::Algorithm;
use crate::sign::Scheme;

/// What a signature is made over.
pub struct ToSign {
    pub scheme: Scheme,
    pub digest: Vec<u8>,
    /// The digest's input, where that is small enough to keep.
    pub message: Option<Vec<u8>>,
}

pub enum PrivateKey {
    /// `ring` signs in constant time and faster, but only whole messages with SHA-2.
    Rsa(Box<RsaPrivateKey>, Option<Box<RsaKeyPair>>),
    P256(p256::ecdsa::SigningKey),
    P384(p384::ecdsa::SigningKey),
}

impl PrivateKey {
    pub fn from_der(der: &[u8]) -> Option<Self> {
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

fn sign_fast(key: &RsaKeyPair, subject: &ToSign) -> Option<Vec<u8>> {
    let padding: &dyn RsaEncoding = match (subject.scheme.pss, subject.scheme.hash) {
        (false, Algorithm::Sha256) => &signature::RSA_PKCS1_SHA256,
        (false, Algorithm::Sha384) => &signature::RSA_PKCS1_SHA384,
        (false, Algorithm::Sha512) => &signature::RSA_PKCS1_SHA512,
        (true, Algorithm::Sha256) => &signature::RSA_PSS_SHA256,
        (true, Algorithm::Sha384) => &signature::RSA_PSS_SHA384,
        (true, Algorithm::Sha512) => &signature::RSA_PSS_SHA512,
        _ => return None,
    };
    // ring draws nothing but the PSS salt, and has no other way to be given one.
    #[allow(deprecated)]
    let salt = ring::test::rand::FixedSliceRandom {
        bytes: &pss::salt(subject.scheme.hash, &subject.digest)?,
    };
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(padding, &salt, subject.message.as_ref()?, &mut signature).ok()?;
    Some(signature)
}

/// The `rsa` crate's arithmetic is not constant-time, so it is blinded with a fresh random number.
/// That leaves no trace in the signature.
fn sign_rsa(key: &RsaPrivateKey, ToSign { scheme, digest, .. }: &ToSign) -> Option<Vec<u8>> {
    if !scheme.pss {
        return key.sign_with_rng(&mut OsRng, pkcs1_padding(scheme.hash), digest).ok();
    }
    // The crate's own PSS would draw the salt and the blinding from one source.
    let block = BigUint::from_bytes_be(&pss::encode(key.size(), scheme.hash, digest)?);
    let signature = rsa::hazmat::rsa_decrypt_and_check(key, Some(&mut OsRng), &block).ok()?;
    Some(widen(&signature.to_bytes_be(), key.size()))
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::SeedableRng;

    use super::*;

    #[test]
    fn both_rsa_libraries_give_the_same_signature() {
        let key =
            RsaPrivateKey::new(&mut rand_chacha::ChaCha20Rng::seed_from_u64(1), 2048).unwrap();
        let fast = RsaKeyPair::from_der(key.to_pkcs1_der().unwrap().as_bytes()).unwrap();
        for hash in [Algorithm::Sha256, Algorithm::Sha384, Algorithm::Sha512] {
            for pss in [false, true] {
                let scheme = Scheme { hash, key: crate::sign::KeyKind::Rsa(2048), pss };
                let (digest, message) = (hash.digest(b"region"), Some(b"region".into()));
                let subject = ToSign { scheme, digest, message };
                assert_eq!(sign_fast(&fast, &subject).unwrap(), sign_rsa(&key, &subject).unwrap());
            }
        }
    }
}
