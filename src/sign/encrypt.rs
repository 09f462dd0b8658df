//! Encrypts the images that have a `cipher` node.

use std::path::PathBuf;

use rayon::prelude::*;
use zeroize::Zeroizing;

use super::key::{key_file, read_secret_file};
use super::{KeySource, Options, MISSING_KEY, UNUSABLE_KEY};
use crate::diagnostic::{Report, Result};
use crate::fit::format::{DATA, PLAIN_SIZE};
use crate::fit::{Fit, Image};
use crate::payload::{cipher, Payload};
use crate::tree::{NodeId, Tree, Value};

/// What the board needs to decrypt an image.
pub struct CipherKey {
    /// The name of its node in the control DTB.
    pub name: String,
    pub key: Zeroizing<Vec<u8>>,
    pub named_iv: Option<Vec<u8>>,
    pub files: Vec<PathBuf>,
}

struct Encrypted {
    image: NodeId,
    cipher: NodeId,
    data: Payload,
    iv: Vec<u8>,
    key: CipherKey,
}

pub fn encrypt(tree: &mut Tree, options: &Options, report: &mut Report) -> Vec<CipherKey> {
    let fit = Fit::new(tree);
    let pending: Vec<_> = fit
        .images
        .iter()
        .filter(|image| !image.is_encrypted())
        .filter_map(|&image| Some((image, image.cipher()?)))
        .collect();
    let outcomes: Vec<_> = pending
        .par_iter()
        .map(|&(image, cipher)| encrypt_image(fit.tree, image, cipher, options))
        .collect();
    let mut keys = Vec::new();
    for done in outcomes.into_iter().filter_map(|outcome| report.absorb(outcome)?) {
        let plain_size = tree[done.image].value(DATA).map_or(0, Value::len);
        tree[done.image].set(DATA, done.data);
        tree[done.image].set_first(PLAIN_SIZE, Value::cell(plain_size as u32));
        if done.key.named_iv.is_none() {
            tree[done.cipher].set_first("iv", done.iv);
        }
        // These were made over the plain data.
        for signature in Image::new(tree, done.image).signatures().collect::<Vec<_>>() {
            tree[signature].remove("value");
        }
        keys.push(done.key);
    }
    keys
}

/// Gives nothing where encrypting comes later, or where the rules report the node as faulty.
fn encrypt_image(
    tree: &Tree,
    image: Image,
    cipher: NodeId,
    options: &Options,
) -> Result<Option<Encrypted>> {
    let node = &tree[cipher];
    let algo = node.string("algo").unwrap_or_default();
    let (Some(length), Some(key_name), Some(data)) =
        (cipher::key_length(algo), node.string("key-name-hint"), image.data())
    else {
        return Ok(None);
    };
    let mut files = Vec::new();
    let mut read = |property: &str, name: &str, length: usize| -> Result<_> {
        let path = match &options.keys {
            Some(KeySource::Folder(folder)) => key_file(folder, name, &["bin"]),
            _ => None,
        };
        let Some(path) = path else {
            let message = format!("image `{}` is to be encrypted with `{name}`, but no key folder with {name}.bin was given", image.name);
            let finding = tree
                .finding_at(&MISSING_KEY, cipher, property, message)
                .help("pass that folder with -k");
            return if options.later { Ok(None) } else { Err(finding.into()) };
        };
        let bytes = read_secret_file(&path)?;
        if bytes.len() != length {
            let message = format!(
                "{} has {} bytes, and {algo} needs {length} raw bytes there",
                path.display(),
                bytes.len()
            );
            return Err(tree.finding_at(&UNUSABLE_KEY, cipher, property, message).into());
        }
        files.push(path);
        Ok(Some(bytes))
    };
    let Some(key) = read("key-name-hint", key_name, length)? else { return Ok(None) };
    let mut name = format!("key-{algo}-{key_name}");
    let named_iv = match node.string("iv-name-hint") {
        None => None,
        Some(iv_name) => {
            let Some(iv) = read("iv-name-hint", iv_name, cipher::BLOCK)? else { return Ok(None) };
            name = format!("{name}-{iv_name}");
            Some(iv.to_vec())
        }
    };
    let iv = named_iv.clone().map_or_else(|| cipher::derive_iv(&key, &data), Ok)?;
    let data = cipher::encrypt(&data, &key, &iv, &tree.file())?;
    Ok(Some(Encrypted {
        image: image.id,
        cipher,
        data,
        iv,
        key: CipherKey { name, key, named_iv, files },
    }))
}
