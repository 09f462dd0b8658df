//! The names that boards' files give to nodes.

use std::collections::HashMap;
use std::path::PathBuf;

/// U-Boot verifies no signature in an image with a path of about 200 bytes.
const MAX_NAME: usize = 100;

pub fn is_fit_for_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || ",._+-".contains(letter)
}

/// The files' names less their extensions, joined, and fit for a node's name.
pub fn stems<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let stem = |path: &PathBuf| {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        file[..file.to_ascii_lowercase().rfind(".dt").unwrap_or(file.len())].to_owned()
    };
    let joined = paths.into_iter().map(stem).collect::<Vec<_>>().join("-");
    joined.chars().map(|it| if is_fit_for_name(it) { it } else { '_' }).take(MAX_NAME).collect()
}

/// The names that are taken, each with the next number to try.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    /// Adds a number if the name is taken.
    pub fn claim(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while self.0.contains_key(&name) {
            let number = self.0.entry(stem.into()).or_default();
            *number += 1;
            name = format!("{stem}-{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
