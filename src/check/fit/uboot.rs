//! The hashes, ciphers and signatures that this board's U-Boot can check.

use super::context::Context;
use crate::boot::Origin;
use crate::check::features::Features;
use crate::fit::format::ALGO;
use crate::payload::digest::Algorithm;
use crate::sign::Scheme;

pub fn uboot_lacks(context: &mut Context) {
    let (tree, fit) = (context.tree, context.fit);
    let Some(mut features) = Features::of(context.target, context.file) else { return };
    let (checks_hashes, checks_signatures) =
        (features.checks_hashes(), features.has("FIT_SIGNATURE"));
    let mut need = |option: &str, node, what: &str| {
        if let Some(finding) = features.need(option, &Origin::Node(tree, node), ALGO, what) {
            // Without any signature support, a signed image boots unchecked.
            context.found.add(finding.certain(option != "FIT_SIGNATURE"));
        }
    };
    for image in &fit.images {
        for hash in image.hashes() {
            match hash.algorithm() {
                Some(algorithm) if checks_hashes && algorithm != Algorithm::Crc16 => {
                    need(&algorithm.name().to_uppercase(), hash.id, algorithm.name())
                }
                _ => {}
            }
        }
        if let Some(cipher) = image.cipher() {
            need("FIT_CIPHER", cipher.id, "its cipher");
        }
    }
    for signature in fit.signatures() {
        let (node, Ok(scheme)) = (signature.id, Scheme::of(signature)) else { continue };
        need("FIT_SIGNATURE", node, "signature support to be checked");
        if checks_signatures {
            let what = scheme.to_string();
            need(&scheme.hash.name().to_uppercase(), node, &what);
            need(if scheme.key.is_rsa() { "RSA" } else { "ECDSA_VERIFY" }, node, &what);
            if scheme.pss {
                need("FIT_RSASSA_PSS", node, &what);
            }
        }
    }
}
