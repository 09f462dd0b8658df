//! The keys in U-Boot's control DTB.

use std::path::{Path, PathBuf};

use rsa::traits::PublicKeyParts;
use rsa::BigUint;

use super::key::widen;
use super::{PublicKey, BOARD_WOULD_REFUSE, UNUSABLE_KEY};
use crate::diagnostic::{Report, Result};
use crate::dtb::{self, Header, WriteOptions};
use crate::fit::Fit;
use crate::payload::{read_file, Output, Payload};
use crate::tree::{Node, NodeId, Tree, Value};

const SIGNATURE: &str = "signature";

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

    fn word(self) -> &'static str {
        ["conf", "image"][self as usize]
    }
}

pub struct BoardKey {
    pub name: String,
    pub public: PublicKey,
    pub algo: Option<String>,
    pub required: Option<Required>,
}

pub struct ControlDtb {
    path: PathBuf,
    tree: Tree,
    size: u32,
    /// Whatever followed the tree in its file.
    tail: Vec<u8>,
}

impl ControlDtb {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(&read_file(path, dtb::MAX_IN_MEMORY)?, path)
    }

    pub fn read(bytes: &[u8], path: &Path) -> Result<Self> {
        let tree = dtb::read(bytes, path)?;
        let size = Header::parse(bytes).map_or(0, |header| header.total_size);
        Ok(Self { path: path.into(), tree, size, tail: bytes[size as usize..].into() })
    }

    /// Whether one required configuration key is enough.
    pub fn any_key_suffices(&self) -> bool {
        self.tree
            .child(NodeId::ROOT, SIGNATURE)
            .is_some_and(|node| self.tree[node].string("required-mode") == Some("any"))
    }

    pub fn keys(&self) -> Result<Vec<BoardKey>> {
        let nodes = self
            .tree
            .child(NodeId::ROOT, SIGNATURE)
            .map_or(&[][..], |node| self.tree[node].children());
        let read = |&id: &NodeId| {
            let node = &self.tree[id];
            let public = public_key(node).filter(|key| {
                numbers(key).iter().all(|(name, value)| {
                    node.value(name).is_none_or(|own| own.bytes() == value.bytes())
                })
            });
            let message = || {
                format!(
                    "`{}` is no usable key: its numbers are missing or do not fit each other",
                    node.name
                )
            };
            Ok(BoardKey {
                name: node
                    .string("key-name-hint")
                    .unwrap_or(node.name.trim_start_matches("key-"))
                    .into(),
                public: public.ok_or_else(|| self.tree.finding(&UNUSABLE_KEY, id, message()))?,
                algo: node.string("algo").map(String::from),
                required: node.string("required").and_then(Required::parse),
            })
        };
        nodes.iter().map(read).collect()
    }

    /// Reports the first demand that an image's signatures, going by their hints, do not meet.
    pub fn report_unmet(&self, fit: &Fit, report: &mut Report) {
        let (tree, keys) = (fit.tree, self.keys().unwrap_or_default());
        let required = |kind| {
            keys.iter().filter(move |key| key.required == Some(kind)).map(|key| key.name.as_str())
        };
        let signed = |node: NodeId| {
            tree[node].has("value").then(|| tree[node].string("key-name-hint")).flatten()
        };
        for &configuration in &fit.configurations {
            let hints: Vec<&str> = configuration.signatures().filter_map(signed).collect();
            let (met, unmet): (Vec<_>, Vec<_>) =
                required(Required::Configurations).partition(|name| hints.contains(name));
            let bare = || {
                fit.images_of(configuration)
                    .into_iter()
                    .find(|image| !image.signatures().any(|node| signed(node).is_some()))
            };
            let (node, demand, help) = match (unmet.first(), required(Required::Images).next().and_then(|_| bare())) {
                (Some(name), _) if met.is_empty() || !self.any_key_suffices() => {
                    (configuration.id, format!("a signature by `{name}` on configuration `{}`", configuration.name), "sign with that key too, or set `required-mode = \"any\";` in the DTB's /signature")
                }
                (_, Some(image)) => (image.id, format!("a signature on image `{}`", image.name), "give every image a signature node"),
                _ => continue,
            };
            let message =
                format!("{} now requires {demand}, and there is none", self.path.display());
            return report.add(tree.finding(&BOARD_WOULD_REFUSE, node, message).help(help));
        }
    }

    pub fn add_key(&mut self, key: &BoardKey) {
        let name =
            if key.public.kind().is_rsa() { format!("key-{}", key.name) } else { key.name.clone() };
        let node = self.node(SIGNATURE, &name);
        let texts = [
            ("required", key.required.map(Required::word)),
            ("algo", key.algo.as_deref()),
            ("key-name-hint", Some(&key.name)),
        ];
        for (name, text) in texts.into_iter().filter_map(|(name, text)| Some((name, text?))) {
            node.set(name, Value::string(text));
        }
        numbers(&key.public).into_iter().for_each(|(name, value)| node.set(name, value));
    }

    pub fn add_cipher_key(&mut self, name: &str, key: &[u8], iv: Option<&[u8]>) {
        let node = self.node("cipher", name);
        node.set("key-len", Value::cell(key.len() as u32));
        node.set("key", key);
        if let Some(iv) = iv {
            node.set("iv", iv);
        }
    }

    fn node(&mut self, parent: &str, name: &str) -> &mut Node {
        let parent = self.tree.child_or_add(NodeId::ROOT, parent);
        let node = self.tree.child_or_add(parent, name);
        &mut self.tree[node]
    }

    /// The file keeps its size if its free space is enough, and grows if not.
    pub fn prepare(&self) -> Result<Output> {
        let mut file = Payload::from(dtb::write(
            &self.tree,
            &WriteOptions { minimum_size: self.size, ..WriteOptions::default() },
        )?);
        file.append(self.tail.as_slice());
        let output = Output::create(&self.path, file.len())?;
        output.keep_mode()?;
        output.copy_at(0, &file)?;
        Ok(output)
    }
}

fn public_key(node: &Node) -> Option<PublicKey> {
    let bytes = |name| node.value(name).map(Value::bytes);
    match bytes("rsa,modulus") {
        Some(modulus) if node.has("rsa,r-squared") => {
            PublicKey::from_rsa_parts(modulus, bytes("rsa,exponent").unwrap_or(&[1, 0, 1]))
        }
        _ => PublicKey::from_point(
            &[&[4], bytes("ecdsa,x-point")?, bytes("ecdsa,y-point")?].concat(),
        ),
    }
}

fn numbers(key: &PublicKey) -> Vec<(&'static str, Value)> {
    let curve = |name, point: &[u8]| {
        let (x, y) = point[1..].split_at(point.len() / 2);
        vec![
            ("ecdsa,curve", Value::string(name)),
            ("ecdsa,x-point", x.into()),
            ("ecdsa,y-point", y.into()),
        ]
    };
    match key {
        PublicKey::P256(key) => curve("prime256v1", key.to_encoded_point(false).as_bytes()),
        PublicKey::P384(key) => curve("secp384r1", key.to_encoded_point(false).as_bytes()),
        PublicKey::Rsa(key) => {
            let (bits, modulus) = (key.n().bits(), key.n().to_bytes_be());
            let r_squared = (BigUint::from(1u8) << (2 * bits)) % key.n();
            let low = modulus.iter().fold(0u32, |low, &byte| low << 8 | u32::from(byte));
            // Each of Newton's steps doubles the bits of 1/n that are right.
            let inverse =
                (0..5).fold(1u32, |x, _| x.wrapping_mul(2u32.wrapping_sub(low.wrapping_mul(x))));
            vec![
                ("rsa,num-bits", Value::cell(bits as u32)),
                ("rsa,n0-inverse", Value::cell(inverse.wrapping_neg())),
                ("rsa,exponent", widen(&key.e().to_bytes_be(), 8).into()),
                ("rsa,r-squared", widen(&r_squared.to_bytes_be(), modulus.len()).into()),
                ("rsa,modulus", modulus.into()),
            ]
        }
    }
}
