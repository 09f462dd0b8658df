//! Recognises a key or a PIN that was typed where a name belongs, so that no message repeats it.

use std::path::Path;

use crate::diagnostic::{Finding, Result, Rule};

/// How base64 begins for DER of the sizes that keys have, and for a PEM file.
const BASE64_OPENINGS: [&str; 5] = ["MII", "MIG", "MH", "ME", "LS0tLS1C"];
/// Less than one line of PEM.
const SHORTEST_BASE64: usize = 60;

/// A key as PEM or base64, or the start of one that the shell has split into words.
pub fn holds_private_key(word: &str) -> bool {
    let is_base64 = |text: &str| {
        let length = text
            .bytes()
            .take_while(|&it| it.is_ascii_alphanumeric() || b"+/".contains(&it))
            .count();
        length >= SHORTEST_BASE64 && BASE64_OPENINGS.iter().any(|opening| text.starts_with(opening))
    };
    word.contains("PRIVATE KEY-----")
        || word.ends_with("-----BEGIN")
        || word.splitn(2, '=').any(is_base64)
}

/// `pin-value=`, however it is misspelt.
pub fn mentions_pin(text: &str) -> bool {
    let text = text.to_lowercase();
    let names = text.rfind('=').map_or("", |last| &text[..last]);
    text.contains("pin-value:") || ["pin", "value", "pass"].iter().any(|word| names.contains(word))
}

/// For the name of a key's file or folder.
pub fn refuse_exposed(path: &Path) -> Result<()> {
    let word = path.to_string_lossy();
    let is_uri =
        word.contains('=') && (word.contains([';', '?']) || word.to_lowercase().contains("pkcs11"));
    let help = if path.exists() {
        return Ok(());
    } else if word.contains('\n') || word.contains("-----") || holds_private_key(&word) {
        "give the name of the key's file, not its content"
    } else if is_uri || mentions_pin(&word) {
        "a token's URI begins with `pkcs11:`"
    } else {
        return Ok(());
    };
    let message = "the key that was given is no file, and is not shown, since it may hold a secret";
    Err(Finding::new(Rule::UnusableKey, message).help(help).into())
}
