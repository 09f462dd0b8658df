//! PKCS#11 URIs (RFC 7512). No message here quotes a value, or anything that follows a PIN.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use zeroize::Zeroizing;

use super::exposed::mentions_pin;
use crate::diagnostic::{did_you_mean, Error, Finding, Result, Rule};

const ATTRIBUTES: [&str; 18] = [
    "token",
    "manufacturer",
    "serial",
    "model",
    "library-manufacturer",
    "library-description",
    "library-version",
    "slot-manufacturer",
    "slot-description",
    "slot-id",
    "object",
    "id",
    "type",
    // What `type` was called before the RFC.
    "object-type",
    "pin-source",
    "pin-value",
    "module-name",
    "module-path",
];
/// The parts of a key pair. Recipes name either half, and mean the pair.
const TYPES: [&str; 3] = ["private", "public", "cert"];

pub struct Uri(Vec<(&'static str, Zeroizing<Vec<u8>>)>);

fn refusal(problem: impl std::fmt::Display) -> Finding {
    Finding::new(Rule::UnusableKey, format!("the PKCS#11 URI {problem}"))
}

fn known(pair: &str) -> Option<&'static str> {
    let name = pair.split_once('=')?.0;
    ATTRIBUTES.into_iter().find(|known| known.eq_ignore_ascii_case(name))
}

/// Each `name=value`, with whether it is in the query. `;` separates them in the path, where a
/// label may hold `&`, and `&` in the query. Recipes mix those up, so before a known name both do.
fn split(text: &str) -> Vec<(&str, bool)> {
    let (mut pairs, mut start, mut in_query) = (Vec::new(), 0, false);
    for (place, mark) in text.match_indices([';', '&', '?']) {
        let is_own = if in_query { mark != "?" } else { mark != "&" };
        if is_own || known(&text[place + 1..]).is_some() {
            pairs.push((&text[start..place], in_query));
            (start, in_query) = (place + 1, in_query || mark == "?");
        }
    }
    pairs.push((&text[start..], in_query));
    pairs.retain(|(pair, _)| !pair.is_empty());
    pairs
}

impl Uri {
    /// An attribute that is not understood must not widen the choice of keys, so it is refused.
    pub fn parse(text: &str) -> Result<Self> {
        let mut uri = Self(Vec::new());
        let attributes = text.split_once(':').map_or(text, |(_, rest)| rest);
        for (index, (pair, in_query)) in split(attributes).into_iter().enumerate() {
            let (Some(name), Some((_, value))) = (known(pair), pair.split_once('=')) else {
                if in_query && pair.starts_with("x-") {
                    continue;
                }
                return Err(uri.unknown(pair, index));
            };
            let value = decode(value);
            if uri.bytes(name).is_some() {
                return Err(refusal(format!("has `{name}` twice")).into());
            } else if name != "pin-value" && mentions_pin(&String::from_utf8_lossy(&value)) {
                return Err(
                    refusal(format!("seems to lack a `;` or `?` after its `{name}`")).into()
                );
            }
            uri.0.push((name, value));
        }
        let is_other =
            |name| uri.bytes(name).is_some_and(|kind| TYPES.iter().all(|it| it.as_bytes() != kind));
        if is_other("type") || is_other("object-type") {
            return Err(refusal("has a `type` that no signing key has")
                .help("write `type=private`")
                .into());
        }
        Ok(uri)
    }

    fn unknown(&self, pair: &str, index: usize) -> Error {
        let name = pair.split_once('=').map(|(name, _)| name);
        let is_plain =
            |name: &&str| name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
        // After a PIN, it may be the rest of one that holds a separator.
        let Some(name) = name.filter(is_plain).filter(|_| self.bytes("pin-value").is_none()) else {
            let finding =
                refusal(format!("has no known NAME=VALUE as its attribute number {}", index + 1));
            return finding.help("in a value, write `;` as %3B, `&` as %26 and `?` as %3F").into();
        };
        refusal(format!("has the unknown attribute `{name}`"))
            .maybe_help(did_you_mean(name, ATTRIBUTES))
            .into()
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.as_slice())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.bytes(name)?).ok()
    }

    /// Whether it asks for this value, or for none.
    pub fn allows(&self, name: &str, fact: &str) -> bool {
        self.bytes(name).is_none_or(|wanted| wanted == fact.as_bytes())
    }

    /// From a path, or a `file:` URI on this machine.
    pub fn pin_file(&self) -> Option<&Path> {
        let source = self.bytes("pin-source")?;
        let schemes = [&b"file://localhost"[..], b"file://", b"file:"];
        let path = schemes.iter().find_map(|scheme| source.strip_prefix(*scheme));
        Some(Path::new(OsStr::from_bytes(path.unwrap_or(source))))
    }

    pub fn names_a_key(&self) -> bool {
        self.bytes("object").or(self.bytes("id")).is_some()
    }
}

fn decode(value: &str) -> Zeroizing<Vec<u8>> {
    let mut parts = value.split('%');
    let mut bytes = Zeroizing::new(parts.next().unwrap_or_default().as_bytes().to_vec());
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    bytes
}
