//! A public key as U-Boot keeps it: a node below `/signature` in its control DTB.

use rsa::traits::PublicKeyParts;
use rsa::{BigUint, RsaPublicKey};

use super::key::{widen, PublicKey};
use super::KeyKind;
use crate::fit::format::{ALGO, KEY_NAME_HINT, REQUIRED, SIGNATURE};
use crate::tree::{Node, Value};

/// Starts the name of an RSA key's node. An ECDSA key's node has the bare name.
const RSA_PREFIX: &str = "key-";

const RSA_BITS: &str = "rsa,num-bits";
const RSA_MODULUS: &str = "rsa,modulus";
const RSA_EXPONENT: &str = "rsa,exponent";
const RSA_R_SQUARED: &str = "rsa,r-squared";
const RSA_N0_INVERSE: &str = "rsa,n0-inverse";
const ECDSA_CURVE: &str = "ecdsa,curve";
const ECDSA_X: &str = "ecdsa,x-point";
const ECDSA_Y: &str = "ecdsa,y-point";

/// 65537, which U-Boot takes unless a node gives another in two cells.
const USUAL_EXPONENT: &[u8] = &[1, 0, 1];
/// In SEC1, the byte in front of a point that has both its coordinates.
const UNCOMPRESSED_POINT: u8 = 4;

/// What a key's `required` mark demands a signature on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Required {
    Configurations,
    Images,
}

impl Required {
    pub fn parse(word: &str) -> Option<Self> {
        [Self::Configurations, Self::Images].into_iter().find(|required| required.word() == word)
    }

    pub(super) fn of(node: &Node) -> Option<Self> {
        node.strings(REQUIRED).next().and_then(Self::parse)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Configurations => "conf",
            Self::Images => "image",
        }
    }
}

/// What a key node says.
pub struct KeyNode {
    /// The name that signatures give as their hint.
    pub name: String,
    pub public: PublicKey,
    pub algo: Option<String>,
    pub required: Option<Required>,
}

impl KeyNode {
    /// The error says why U-Boot cannot use the node.
    pub(super) fn read(node: &Node) -> Result<Self, String> {
        let needed: &[&str] = if node.has(ECDSA_X) || node.has(ECDSA_CURVE) {
            &[ECDSA_CURVE, ECDSA_X, ECDSA_Y, ALGO]
        } else {
            &[RSA_MODULUS, RSA_R_SQUARED, RSA_N0_INVERSE, RSA_BITS, ALGO]
        };
        if let Some(name) = needed.iter().find(|name| !node.has(name)) {
            return Err(format!("it has no `{name}`"));
        }
        let public = public_key(node).ok_or("its numbers make no key that mkfit knows")?;
        let differs = |(name, value): &(&str, Value)| {
            *name != RSA_EXPONENT
                && node.value(name).is_some_and(|own| own.bytes() != value.bytes())
        };
        if let Some((name, _)) = numbers(&public).into_iter().find(differs) {
            return Err(format!("its `{name}` does not fit its other numbers"));
        }
        let name = Self::name_of(node);
        let algo = Some(node.string(ALGO).ok_or("its `algo` is no string")?.into());
        Ok(Self { name: name.into(), public, algo, required: Required::of(node) })
    }

    pub(super) fn name_of(node: &Node) -> &str {
        node.string(KEY_NAME_HINT).unwrap_or(node.name.trim_start_matches(RSA_PREFIX))
    }

    /// Whether the node holds another key.
    pub(super) fn displaces(&self, node: &Node) -> bool {
        public_key(node).is_some_and(|old| old != self.public)
    }

    pub(super) fn write(&self, node: &mut Node) {
        if let Some(required) = self.required {
            node.set(REQUIRED, Value::string(required.word()));
        }
        if let Some(algo) = &self.algo {
            node.set(ALGO, Value::string(algo));
        }
        node.set(KEY_NAME_HINT, Value::string(&self.name));
        numbers(&self.public).into_iter().for_each(|(name, value)| node.set(name, value));
    }

    pub(super) fn own_node_name(&self) -> String {
        Self::node_name(&self.name, self.public.kind())
    }

    fn node_name(key_name: &str, kind: KeyKind) -> String {
        let prefix = if kind.is_rsa() { RSA_PREFIX } else { "" };
        format!("{prefix}{key_name}")
    }

    /// Where in a control DTB such a key is written.
    pub fn path(key_name: &str, kind: KeyKind) -> String {
        format!("/{SIGNATURE}/{}", Self::node_name(key_name, kind))
    }
}

fn public_key(node: &Node) -> Option<PublicKey> {
    let bytes = |name| node.value(name).map(Value::bytes);
    match bytes(RSA_MODULUS) {
        Some(modulus) => {
            let exponent = bytes(RSA_EXPONENT).filter(|exponent| exponent.len() >= 8);
            PublicKey::from_rsa_parts(modulus, exponent.map_or(USUAL_EXPONENT, |long| &long[..8]))
        }
        _ => PublicKey::from_point(
            &[&[UNCOMPRESSED_POINT], bytes(ECDSA_X)?, bytes(ECDSA_Y)?].concat(),
        ),
    }
}

/// The properties that hold the key itself.
fn numbers(key: &PublicKey) -> Vec<(&'static str, Value)> {
    match key {
        PublicKey::Rsa(key) => rsa_numbers(key),
        PublicKey::P256(key) => ecdsa_numbers("prime256v1", key.to_encoded_point(false).as_bytes()),
        PublicKey::P384(key) => ecdsa_numbers("secp384r1", key.to_encoded_point(false).as_bytes()),
    }
}

/// With the two constants of Montgomery multiplication, which the board does not work out itself.
fn rsa_numbers(key: &RsaPublicKey) -> Vec<(&'static str, Value)> {
    let (bits, modulus) = (key.n().bits(), key.n().to_bytes_be());
    let r_squared = (BigUint::from(1u8) << (2 * bits)) % key.n();
    let low = modulus.iter().fold(0u32, |low, &byte| low << 8 | u32::from(byte));
    // Each of Newton's steps doubles the bits of 1/n that are right.
    let inverse = (0..5).fold(1u32, |x, _| x.wrapping_mul(2u32.wrapping_sub(low.wrapping_mul(x))));
    vec![
        (RSA_BITS, Value::cell(bits as u32)),
        (RSA_N0_INVERSE, Value::cell(inverse.wrapping_neg())),
        (RSA_EXPONENT, widen(&key.e().to_bytes_be(), 8).into()),
        (RSA_R_SQUARED, widen(&r_squared.to_bytes_be(), modulus.len()).into()),
        (RSA_MODULUS, modulus.into()),
    ]
}

fn ecdsa_numbers(curve: &str, point: &[u8]) -> Vec<(&'static str, Value)> {
    let (x, y) = point[1..].split_at(point.len() / 2);
    vec![(ECDSA_CURVE, Value::string(curve)), (ECDSA_X, x.into()), (ECDSA_Y, y.into())]
}
