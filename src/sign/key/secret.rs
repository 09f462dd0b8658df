//! Where secrets come from. Each is wiped from memory when it is dropped.

use std::path::Path;

use zeroize::Zeroizing;

use crate::diagnostic::Result;
use crate::payload::read_file;
use crate::sign::options::Prompt;

const MAX_KEY_FILE: u64 = 1 << 20;

pub fn read_secret_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_file(path, MAX_KEY_FILE).map(Zeroizing::new)
}

/// The first of these variables that is set, else the user's answer.
pub fn ask_secret(
    variables: &[&str],
    prompt: Option<Prompt>,
    question: &str,
) -> Option<Zeroizing<String>> {
    variables
        .iter()
        .find_map(|name| std::env::var(name).ok())
        .or_else(|| prompt?(question))
        .map(Zeroizing::new)
}
