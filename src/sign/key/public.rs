//! Public keys, and checking a signature with one.

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use pkcs8::der::{Decode, Encode};
use pkcs8::{DecodePublicKey, EncodePublicKey};
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::traits::PublicKeyParts;
use rsa::{BigUint, Pkcs1v15Sign, RsaPublicKey};

use super::pss;
use crate::payload::digest::Algorithm;
use crate::sign::{KeyKind, Scheme};

#[derive(Clone, PartialEq)]
pub enum PublicKey {
    Rsa(Box<RsaPublicKey>),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
}

impl PublicKey {
    /// From a certificate or a bare public key.
    pub(super) fn from_der(der: &[u8]) -> Option<Self> {
        if let Ok(certificate) = x509_cert::Certificate::from_der(der) {
            return Self::from_der(
                &certificate.tbs_certificate.subject_public_key_info.to_der().ok()?,
            );
        }
        let rsa = RsaPublicKey::from_public_key_der(der)
            .ok()
            .or_else(|| RsaPublicKey::from_pkcs1_der(der).ok());
        rsa.map(|key| Self::Rsa(key.into()))
            .or_else(|| DecodePublicKey::from_public_key_der(der).ok().map(Self::P256))
            .or_else(|| DecodePublicKey::from_public_key_der(der).ok().map(Self::P384))
    }

    pub fn from_rsa_parts(modulus: &[u8], exponent: &[u8]) -> Option<Self> {
        RsaPublicKey::new(BigUint::from_bytes_be(modulus), BigUint::from_bytes_be(exponent))
            .ok()
            .map(|key| Self::Rsa(key.into()))
    }

    /// From an uncompressed point, whose length tells the curve.
    pub fn from_point(point: &[u8]) -> Option<Self> {
        let p256 = p256::ecdsa::VerifyingKey::from_sec1_bytes(point).map(Self::P256);
        p256.or_else(|_| p384::ecdsa::VerifyingKey::from_sec1_bytes(point).map(Self::P384)).ok()
    }

    pub fn kind(&self) -> KeyKind {
        match self {
            Self::Rsa(key) => KeyKind::Rsa(key.n().bits()),
            Self::P256(_) => KeyKind::P256,
            Self::P384(_) => KeyKind::P384,
        }
    }

    /// The SHA-256 of its SubjectPublicKeyInfo, in hex.
    pub fn fingerprint(&self) -> String {
        let info = match self {
            Self::Rsa(key) => key.to_public_key_der(),
            Self::P256(key) => p256::PublicKey::from(key).to_public_key_der(),
            Self::P384(key) => p384::PublicKey::from(key).to_public_key_der(),
        };
        hex::encode(Algorithm::Sha256.digest(info.expect("a valid key has a DER form").as_bytes()))
    }

    pub fn verifies(&self, scheme: Scheme, digest: &[u8], signature: &[u8]) -> bool {
        if self.kind() != scheme.key || signature.len() != scheme.key.signature_length() {
            return false;
        }
        let prehash = || widen(digest, signature.len() / 2);
        match self {
            Self::Rsa(key) => recover(key, signature).is_some_and(|block| {
                let encodes = if scheme.pss { pss::encodes } else { is_pkcs1_of };
                encodes(&block, scheme.hash, digest)
            }),
            Self::P256(key) => p256::ecdsa::Signature::from_slice(signature)
                .and_then(|pair| key.verify_prehash(&prehash(), &pair))
                .is_ok(),
            Self::P384(key) => p384::ecdsa::Signature::from_slice(signature)
                .and_then(|pair| key.verify_prehash(&prehash(), &pair))
                .is_ok(),
        }
    }

    /// Other tools give an ECDSA signature as DER; an image holds r and s bare.
    pub fn bare_signature(&self, signature: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Rsa(_) => signature,
            Self::P256(_) => {
                p256::ecdsa::Signature::from_der(&signature).map_or(signature, |pair| pair.to_vec())
            }
            Self::P384(_) => {
                p384::ecdsa::Signature::from_der(&signature).map_or(signature, |pair| pair.to_vec())
            }
        }
    }
}

/// A big-endian number with zeros in front, up to `length` bytes.
pub fn widen(number: &[u8], length: usize) -> Vec<u8> {
    [&vec![0; length.saturating_sub(number.len())], number].concat()
}

pub fn pkcs1_padding(hash: Algorithm) -> Pkcs1v15Sign {
    match hash {
        Algorithm::Sha1 => Pkcs1v15Sign::new::<sha1::Sha1>(),
        Algorithm::Sha384 => Pkcs1v15Sign::new::<sha2::Sha384>(),
        Algorithm::Sha512 => Pkcs1v15Sign::new::<sha2::Sha512>(),
        _ => Pkcs1v15Sign::new::<sha2::Sha256>(),
    }
}

/// The padded block inside a signature. For so short an exponent, plain squaring beats `modpow`.
fn recover(key: &RsaPublicKey, signature: &[u8]) -> Option<Vec<u8>> {
    let base = Some(BigUint::from_bytes_be(signature)).filter(|base| base < key.n())?;
    let mut power = base.clone();
    for &bit in &key.e().to_radix_be(2)[1..] {
        power = &power * &power % key.n();
        if bit == 1 {
            power = power * &base % key.n();
        }
    }
    Some(widen(&power.to_bytes_be(), signature.len()))
}

/// Compares with the one valid encoding, and parses nothing (RFC 8017, 9.2).
fn is_pkcs1_of(block: &[u8], hash: Algorithm, digest: &[u8]) -> bool {
    let prefix = pkcs1_padding(hash).prefix;
    let filler = vec![0xff; block.len() - 3 - prefix.len() - digest.len()];
    block == [&[0, 1], filler.as_slice(), &[0], &prefix, digest].concat()
}
