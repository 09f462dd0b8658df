//! Encrypts the images that have a `cipher` node.

use std::path::PathBuf;

use rayon::prelude::*;
use zeroize::Zeroizing;

use super::key::{key_file, read_secret_file};
use super::{KeySource, Options};
use crate::diagnostic::{Advice, Report, Result, Rule};
use crate::fit::format::{DATA, IV, IV_NAME_HINT, KEY_NAME_HINT, PLAIN_SIZE, VALUE};
use crate::fit::{CipherNode, Fit, Image};
use crate::payload::threads;
use crate::payload::{cipher, Payload};
use crate::tree::{NodeId, Tree, Value};

/// What the board needs to decrypt an image.
pub struct CipherKey {
    /// The name of its node in the control DTB.
    pub name: String,
    pub key: Zeroizing<Vec<u8>>,
    pub named_iv: Option<Vec<u8>>,
}

/// An image whose key is at hand.
struct Encryption {
    image: NodeId,
    cipher: NodeId,
    plain: Payload,
    key: CipherKey,
}

struct Ciphertext {
    data: Payload,
    iv: Vec<u8>,
}

/// Reads the files that one cipher node names.
struct KeyReader<'a> {
    tree: &'a Tree,
    image: Image<'a>,
    cipher: CipherNode<'a>,
    options: &'a Options,
    files: &'a mut Vec<PathBuf>,
}

/// Returns the keys that were used, and adds each file that was read to `files`.
pub fn encrypt(
    tree: &mut Tree,
    options: &Options,
    files: &mut Vec<PathBuf>,
    report: &mut Report,
) -> Vec<CipherKey> {
    let mut pending = Vec::new();
    for image in Fit::new(tree).images.into_iter().filter(Image::awaits_encryption) {
        let (Some(cipher), Some(plain)) = (image.cipher(), image.data()) else { continue };
        let key = KeyReader { tree, image, cipher, options, files }.read_key();
        if let Some(Some(key)) = report.absorb(key) {
            pending.push(Encryption { image: image.id, cipher: cipher.id, plain, key });
        }
    }
    let outcomes: Vec<_> =
        threads::spread(&pending).map(|encryption| encryption.run(tree)).collect();
    for (encryption, outcome) in pending.iter().zip(outcomes) {
        if let Some(ciphertext) = report.absorb(outcome) {
            encryption.store(ciphertext, tree);
        }
    }
    pending.into_iter().map(|encryption| encryption.key).collect()
}

impl Encryption {
    fn run(&self, tree: &Tree) -> Result<Ciphertext> {
        let CipherKey { key, named_iv, .. } = &self.key;
        let iv = match (named_iv, tree[self.cipher].value(IV)) {
            (Some(iv), _) => iv.clone(),
            (None, Some(own)) if own.len() == cipher::BLOCK as u64 => own.bytes().into(),
            (None, Some(own)) => {
                let message = format!(
                    "the `{IV}` of image `{}` has {} bytes, and AES needs 16",
                    tree[self.image].name,
                    own.len()
                );
                return Err(tree.finding_at(Rule::WrongValueType, self.cipher, IV, message).into());
            }
            (None, None) => cipher::derive_iv(key, &self.plain)?,
        };
        Ok(Ciphertext { data: cipher::encrypt(&self.plain, key, &iv, &tree.file())?, iv })
    }

    fn store(&self, ciphertext: Ciphertext, tree: &mut Tree) {
        tree[self.image].set(DATA, ciphertext.data);
        tree[self.image].set_first(PLAIN_SIZE, Value::cell(self.plain.len() as u32));
        if self.key.named_iv.is_none() {
            tree[self.cipher].set_first(IV, ciphertext.iv);
        }
        // These were made over the plain data.
        let signatures = Image::new(tree, self.image).signatures().map(|signature| signature.id);
        for signature in signatures.collect::<Vec<_>>() {
            tree[signature].remove(VALUE);
        }
    }
}

impl KeyReader<'_> {
    /// Gives nothing where encrypting comes later, or where the rules report the node as faulty.
    fn read_key(&mut self) -> Result<Option<CipherKey>> {
        let node = self.cipher;
        let (Some(algo), Some(length), Some(key_name)) =
            (node.algo(), node.key_length(), node.key_name_hint())
        else {
            return Ok(None);
        };
        let Some(key) = self.read(KEY_NAME_HINT, key_name, length)? else { return Ok(None) };
        let name = format!("key-{algo}-{key_name}");
        let Some(iv_name) = node.iv_name_hint() else {
            return Ok(Some(CipherKey { name, key, named_iv: None }));
        };
        let Some(iv) = self.read(IV_NAME_HINT, iv_name, cipher::BLOCK)? else { return Ok(None) };
        Ok(Some(CipherKey { name: format!("{name}-{iv_name}"), key, named_iv: Some(iv.to_vec()) }))
    }

    /// The `length` raw bytes in `NAME.bin`. Findings point at `property`.
    fn read(
        &mut self,
        property: &str,
        name: &str,
        length: usize,
    ) -> Result<Option<Zeroizing<Vec<u8>>>> {
        let finding = |rule, message| self.tree.finding_at(rule, self.cipher.id, property, message);
        let path = match &self.options.keys {
            Some(KeySource::Folder(folder)) => key_file(folder, name, &["bin"]),
            _ => None,
        };
        let Some(path) = path else {
            if self.options.sign_later {
                return Ok(None);
            }
            let message = format!(
                "image `{}` is to be encrypted with `{name}`, but no key folder with {name}.bin was given",
                self.image.name
            );
            return Err(finding(Rule::MissingKey, message).advise(Advice::GiveKeyFolder).into());
        };
        let bytes = read_secret_file(&path)?;
        if bytes.len() != length {
            let message = format!(
                "{} has {} bytes, and {} needs {length} raw bytes there",
                path.display(),
                bytes.len(),
                self.cipher.algo().unwrap_or_default()
            );
            return Err(finding(Rule::UnusableKey, message).into());
        }
        self.files.push(path);
        Ok(Some(bytes))
    }
}
