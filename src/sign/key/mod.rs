//! Finding, reading and using keys. No message here may quote a key, a passphrase or a PIN.

mod pem;
mod private;
mod public;
mod store;
mod token;
mod uri;

use std::path::Path;

use zeroize::Zeroizing;

pub use private::ToSign;
pub use public::{widen, PublicKey};
pub use store::{key_file, public_key_in_folder, Key, Keys};

use super::UNUSABLE_KEY;
use crate::diagnostic::{Error, Result};
use crate::payload::read_file;

const MAX_KEY_FILE: u64 = 1 << 20;

/// Asks the user a question without echo; `None` where nobody can answer.
pub type Prompt = fn(&str) -> Option<String>;

pub fn read_secret_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_file(path, MAX_KEY_FILE).map(Zeroizing::new)
}

fn unusable(path: &Path, problem: &str) -> Error {
    Error::new(&UNUSABLE_KEY, path, format!("{} {problem}", path.display()))
}

/// The first of these variables that is set, else the user's answer.
fn secret(variables: &[&str], prompt: Option<Prompt>, question: &str) -> Option<Zeroizing<String>> {
    variables
        .iter()
        .find_map(|name| std::env::var(name).ok())
        .or_else(|| prompt?(question))
        .map(Zeroizing::new)
}
