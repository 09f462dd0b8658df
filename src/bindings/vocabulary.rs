//! The nearest name among a library's many thousands.

use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::diagnostic::nearest;

/// Past this many different unknown words, more hints would help nobody.
const MAX_SUGGESTIONS: usize = 5_000;

/// A large set of words, indexed at the first question, that remembers its answers.
#[derive(Debug, Default)]
pub struct Vocabulary {
    words: OnceLock<Vec<(u64, Box<str>)>>,
    answers: Mutex<FxHashMap<Box<str>, Option<String>>>,
}

/// The characters in a word. One edit adds at most one and takes at most one away.
fn characters(word: &str) -> u64 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte.to_ascii_lowercase().wrapping_sub(b',') % 59))
}

impl Vocabulary {
    pub fn nearest<'a>(&self, word: &str, all: impl Iterator<Item = &'a str>) -> Option<String> {
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        match answers() {
            known if known.contains_key(word) => return known[word].clone(),
            known if known.len() >= MAX_SUGGESTIONS => return None,
            _ => {}
        }
        let words =
            self.words.get_or_init(|| all.map(|word| (characters(word), word.into())).collect());
        let own = characters(word);
        let near = words.iter().filter(|(set, _)| (set ^ own).count_ones() <= 3);
        let answer = nearest(word, near.map(|(_, word)| &**word)).map(String::from);
        answers().insert(word.into(), answer.clone());
        answer
    }
}
