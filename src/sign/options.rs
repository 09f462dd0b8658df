//! What the user asks of signing.

use std::path::PathBuf;

use super::Prompt;

/// No `Debug`: a URI can hold a PIN.
#[derive(Clone)]
pub enum KeySource {
    /// Files named after each node's hint, as mkimage expects them.
    Folder(PathBuf),
    File(PathBuf),
    /// A PKCS#11 URI.
    Token(String),
}

impl KeySource {
    pub fn folder_or_token(word: PathBuf) -> Self {
        Self::token(&word).unwrap_or(Self::Folder(word))
    }

    pub fn file_or_token(word: PathBuf) -> Self {
        Self::token(&word).unwrap_or(Self::File(word))
    }

    fn token(word: &std::path::Path) -> Option<Self> {
        let word = word.to_string_lossy();
        word.get(..7)
            .is_some_and(|start| start.eq_ignore_ascii_case("pkcs11:"))
            .then(|| Self::Token(word.into()))
    }
}

/// The private key is on another machine, and this folder travels between the two.
#[derive(Clone)]
pub enum Elsewhere {
    ExportDigests(PathBuf),
    ImportSignatures(PathBuf),
}

#[derive(Clone, Default)]
pub struct Options {
    pub keys: Option<KeySource>,
    pub elsewhere: Option<Elsewhere>,
    /// A node without its key stays unsigned, and that is no error.
    pub later: bool,
    /// The name that a single key goes by. A configuration with no node for this name gains one.
    pub key_name: Option<String>,
    /// Sign only these configurations and their images; all if empty.
    pub configurations: Vec<String>,
    /// Replaces `algo` in the nodes that are signed.
    pub algorithm: Option<String>,
    /// Asks for RSA-PSS in the nodes that are signed.
    pub pss: bool,
    pub comment: Option<String>,
    /// U-Boot's control DTB, which receives the keys.
    pub control_dtb: Option<PathBuf>,
    /// As mkimage without `-r`: the keys are not marked as required.
    pub optional_keys: bool,
    /// As mkimage: no node is added, and one key file signs every node.
    pub as_mkimage: bool,
    pub prompt: Option<Prompt>,
}

impl Options {
    pub fn signs(&self) -> bool {
        self.keys.is_some() || self.elsewhere.is_some()
    }
}
