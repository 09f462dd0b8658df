//! The folder of digests and signatures that travels to the machine with the private key, and back.

use std::path::Path;

use serde_json::{json, Value};

use super::key::{read_secret_file, ToSign};
use super::{PublicKey, BAD_SIGNATURE};
use crate::diagnostic::render::json::document;
use crate::diagnostic::{Finding, IoContext, Result};
use crate::payload::write_file;
use crate::tree::{NodeId, Tree};

const MANIFEST: &str = "manifest.json";

/// The node's path as a file name; no two paths give the same one.
fn stem(tree: &Tree, signature: NodeId) -> String {
    let spell = |byte: u8| match byte {
        b'/' => "+".into(),
        _ if byte.is_ascii_alphanumeric() || b"-_.,".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02x}"),
    };
    tree.path(signature).bytes().skip(1).map(spell).collect()
}

pub fn export(folder: &Path, tree: &Tree, requests: &[(NodeId, ToSign)]) -> Result<()> {
    std::fs::create_dir_all(folder).writing(folder)?;
    let mut entries: Vec<Value> = Vec::new();
    for (node, subject) in requests {
        let (stem, scheme) = (stem(tree, *node), subject.scheme);
        write_file(&folder.join(format!("{stem}.digest")), &subject.digest)?;
        entries.push(json!({
            "node": tree.path(*node),
            "key": tree[*node].string("key-name-hint"),
            "algo": scheme.algo(),
            "padding": scheme.key.is_rsa().then_some(if scheme.pss { "pss" } else { "pkcs-1.5" }),
            "digest": hex::encode(&subject.digest),
            "digest_file": format!("{stem}.digest"),
            "signature_file": format!("{stem}.sig"),
        }));
    }
    write_file(
        &folder.join(MANIFEST),
        document(&json!({ "version": 1, "signatures": entries })).as_bytes(),
    )
}

pub fn import(
    folder: &Path,
    tree: &Tree,
    node: NodeId,
    subject: &ToSign,
    key: &PublicKey,
) -> Result<Vec<u8>> {
    let path = folder.join(format!("{}.sig", stem(tree, node)));
    let signature = key.bare_signature(read_secret_file(&path)?.to_vec());
    if !key.verifies(subject.scheme, &subject.digest, &signature) {
        let message = format!(
            "{} is not this key's {} signature of this image's digest",
            path.display(),
            subject.scheme
        );
        let help = "sign the .digest file as a ready-made digest, and import into the same image, with the same options, as you exported from";
        return Err(Finding::new(&BAD_SIGNATURE, message)
            .in_file(&path)
            .on_node(tree.path(node))
            .help(help)
            .into());
    }
    Ok(signature)
}
