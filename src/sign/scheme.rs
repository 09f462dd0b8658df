//! What a signature node's `algo` and `padding` ask for.

use std::fmt;

use crate::diagnostic::{did_you_mean, Report, Rule};
use crate::fit::format::ALGO;
use crate::fit::SignatureNode;
use crate::payload::digest::Algorithm;
use crate::tree::Tree;

// The values of `padding`.
const PKCS1: &str = "pkcs-1.5";
pub(super) const PSS: &str = "pss";

const HASHES: [Algorithm; 4] =
    [Algorithm::Sha1, Algorithm::Sha256, Algorithm::Sha384, Algorithm::Sha512];
const KEYS: [KeyKind; 5] =
    [KeyKind::Rsa(2048), KeyKind::Rsa(3072), KeyKind::Rsa(4096), KeyKind::P256, KeyKind::P384];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyKind {
    Rsa(usize),
    P256,
    P384,
}

impl KeyKind {
    pub fn is_rsa(self) -> bool {
        matches!(self, Self::Rsa(_))
    }

    pub fn signature_length(self) -> usize {
        match self {
            Self::Rsa(bits) => bits.div_ceil(8),
            Self::P256 => 64,
            Self::P384 => 96,
        }
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rsa(bits) => write!(f, "rsa{bits}"),
            Self::P256 => f.write_str("ecdsa256"),
            Self::P384 => f.write_str("ecdsa384"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scheme {
    pub hash: Algorithm,
    pub key: KeyKind,
    pub pss: bool,
}

impl Scheme {
    /// The usual scheme for a key.
    pub fn for_key(key: KeyKind) -> Self {
        Self {
            hash: if key == KeyKind::P384 { Algorithm::Sha384 } else { Algorithm::Sha256 },
            key,
            pss: false,
        }
    }

    /// The error is the end of a sentence that begins with the signature.
    pub fn parse(algo: &str) -> Result<Self, String> {
        let all =
            || HASHES.into_iter().flat_map(|hash| KEYS.map(|key| Self { hash, key, pss: false }));
        all().find(|scheme| scheme.algo() == algo).ok_or_else(|| {
            let names: Vec<String> = all().map(Self::algo).collect();
            let hint = did_you_mean(algo, names.iter().map(String::as_str));
            let known = "U-Boot pairs sha1, sha256, sha384 or sha512 with rsa2048, rsa3072, rsa4096, ecdsa256 or ecdsa384";
            format!("has the unknown algorithm `{algo}`; {}", hint.as_deref().unwrap_or(known))
        })
    }

    pub fn of(signature: SignatureNode) -> Result<Self, String> {
        let algo =
            signature.algo().ok_or("needs one string in `algo`, such as \"sha256,rsa2048\"")?;
        let scheme = Self::parse(algo)?;
        match signature.padding() {
            None | Some(PKCS1) => Ok(scheme),
            Some(PSS) => Ok(Self { pss: scheme.key.is_rsa(), ..scheme }),
            Some(other) => Err(format!(
                "has the unknown padding `{other}`; U-Boot knows `{PKCS1}` and `{PSS}`"
            )),
        }
    }

    /// Only RSA has one.
    pub fn padding(self) -> Option<&'static str> {
        self.key.is_rsa().then_some(if self.pss { PSS } else { PKCS1 })
    }

    pub fn algo(self) -> String {
        format!("{},{}", self.hash.name(), self.key)
    }
}

/// Whether a node has a scheme that mkfit lacks, and the user has allowed that. It stays as it is.
pub(super) fn is_foreign(tree: &Tree, signature: SignatureNode, report: &Report) -> bool {
    Scheme::of(signature).is_err()
        && report.silences(&tree.finding_at(Rule::UnknownAlgorithm, signature.id, ALGO, ""))
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.algo(), if self.pss { " pss" } else { "" })
    }
}
