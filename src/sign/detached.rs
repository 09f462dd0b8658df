//! Detached signing: digests travel in a folder to the machine with the private key, and
//! signatures travel back.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::key::{read_secret_file, PublicKey, ToSign};
use crate::diagnostic::render::json::document;
use crate::diagnostic::{Finding, IoContext, Result, Rule};
use crate::fit::SignatureNode;
use crate::payload::Outputs;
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

/// Where the other machine puts its answer for this node.
pub fn signature_file(folder: &Path, tree: &Tree, signature: NodeId) -> PathBuf {
    folder.join(format!("{}.sig", stem(tree, signature)))
}

pub fn export(
    folder: &Path,
    tree: &Tree,
    requests: &[(NodeId, ToSign)],
    outputs: &mut Outputs,
) -> Result<()> {
    std::fs::create_dir_all(folder).writing(folder)?;
    let mut entries = Vec::new();
    for (node, subject) in requests {
        let (stem, scheme) = (stem(tree, *node), subject.scheme);
        outputs.write(&folder.join(format!("{stem}.digest")), subject.digest.as_slice())?;
        entries.push(json!({
            "node": tree.path(*node),
            "key": SignatureNode::new(tree, *node).key_name_hint(),
            "algo": scheme.algo(),
            "padding": scheme.padding(),
            "digest": hex::encode(&subject.digest),
            "digest_file": format!("{stem}.digest"),
            "signature_file": format!("{stem}.sig"),
        }));
    }
    outputs.write(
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
    let path = signature_file(folder, tree, node);
    let signature = key.bare_signature(read_secret_file(&path)?.to_vec());
    if !key.verifies(subject.scheme, &subject.digest, &signature) {
        let message = format!(
            "{} is not this key's {} signature of this image's digest",
            path.display(),
            subject.scheme
        );
        let help = "sign the .digest file as a ready-made digest, \
                    and import into the same image, with the same options, as you exported from";
        return Err(Finding::new(Rule::BadSignature, message)
            .in_file(&path)
            .on_node(tree.path(node))
            .help(help)
            .into());
    }
    Ok(signature)
}
