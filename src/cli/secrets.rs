//! Keeps secrets away from the argument parsers, whose messages repeat what they were given.

use std::ffi::OsString;
use std::path::Path;

use crate::diagnostic::{Finding, Rule};
use crate::sign::exposed::{holds_private_key, mentions_pin};

/// The options whose value may be a PKCS#11 URI, in mkfit and in the stand-ins.
const LONG: [&str; 3] = ["--key", "--key-dir", "--key-file"];
const SHORT: [&str; 2] = ["-k", "-G"];

/// The first argument that holds a private key, or a PIN outside a key's option.
pub fn misplaced(arguments: &[OsString]) -> Option<Finding> {
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    words.windows(2).zip(1..).find_map(|(pair, number)| {
        let (secret, help) = if holds_private_key(&pair[1]) {
            ("a private key", "give the name of the key's file, not its content")
        } else if pair[0].ends_with("pin-value=")
            || holds_pin(&pair[1]) && !names_key(&pair[0], &pair[1])
        {
            ("a PIN", "a token's URI is the value of -k or --key, in one pair of quotes")
        } else {
            return None;
        };
        let message = format!("argument {number} seems to hold {secret}, so it is not shown");
        let is_file = Path::new(&*pair[1]).exists();
        (!is_file).then(|| Finding::new(Rule::Usage, message).help(help))
    })
}

fn holds_pin(word: &str) -> bool {
    let word = word.to_lowercase().replace("%3d", "=");
    let is_uri =
        ["pkcs11", "token=", "object=", "pin-value"].iter().any(|part| word.contains(part));
    is_uri && mentions_pin(&word)
}

fn names_key(before: &str, word: &str) -> bool {
    let ends_cluster =
        before.starts_with('-') && !before.starts_with("--") && before.ends_with(['k', 'G']);
    let is_attached = SHORT.iter().any(|flag| word.starts_with(flag))
        || word.split_once('=').is_some_and(|(flag, _)| LONG.contains(&flag));
    LONG.contains(&before) || ends_cluster || is_attached
}
