//! What the user asks of signing.

use std::path::PathBuf;

use super::SigningPolicy;

/// Asks the user a question without echo; `None` where nobody can answer.
pub type Prompt = fn(&str) -> Option<String>;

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
pub enum DetachedSigning {
    ExportDigests(PathBuf),
    ImportSignatures(PathBuf),
}

#[derive(Clone, Default)]
pub struct Options {
    pub keys: Option<KeySource>,
    pub detached: Option<DetachedSigning>,
    /// A node without its key stays unsigned, and that is no error.
    pub sign_later: bool,
    /// The name that a single key goes by. A configuration with no node for this name gains one.
    pub key_name: Option<String>,
    /// The names of keys whose signatures are taken away.
    pub dropped_keys: Vec<String>,
    /// Sign only these configurations and their images; all if empty.
    pub configurations: Vec<String>,
    /// Replaces `algo` in the nodes that are signed.
    pub algorithm: Option<String>,
    /// Asks for RSA-PSS in the nodes that are signed.
    pub pss: bool,
    pub comment: Option<String>,
    /// U-Boot's control DTB, which receives the keys.
    pub control_dtb: Option<PathBuf>,
    pub policy: SigningPolicy,
    pub prompt: Option<Prompt>,
}

impl Options {
    pub fn signs(&self) -> bool {
        self.keys.is_some() || self.detached.is_some()
    }
}
