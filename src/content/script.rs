//! What a U-Boot script holds, as far as that shows without running it.

use crate::diagnostic::Result;
use crate::payload::compress::Container;
use crate::payload::Payload;

const MOST_READ: usize = 1 << 20;
const MOST_CONFIGURATIONS: usize = 64;

/// Lines count from 1.
#[derive(Default)]
pub struct Script {
    /// The first line with a command that ends in a carriage return.
    pub crlf_line: Option<usize>,
    /// Each name that is spelt out in a `bootm ADDRESS#name`, with its first line.
    pub configurations: Vec<(String, usize)>,
}

impl Script {
    /// `None` if it is compressed.
    pub(super) fn read(stored: &Payload) -> Result<Option<Self>> {
        let bytes = stored.read(0, MOST_READ)?;
        if Container::sniff(&bytes).is_some() {
            return Ok(None);
        }
        // The shell stops at a zero.
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut script = Self::default();
        for (line, number) in String::from_utf8_lossy(text).split('\n').zip(1..) {
            script.add(without_comment(line), number);
        }
        Ok(Some(script))
    }

    fn add(&mut self, line: &str, number: usize) {
        if line.ends_with('\r') {
            self.crlf_line.get_or_insert(number);
        }
        for name in line.split([';', '&', '|']).flat_map(configurations) {
            let is_new = self.configurations.iter().all(|(known, _)| known != name);
            if is_new && self.configurations.len() < MOST_CONFIGURATIONS {
                self.configurations.push((name.into(), number));
            }
        }
    }
}

/// A `#` begins a comment only where a word would begin.
fn without_comment(line: &str) -> &str {
    let begins_word = |&at: &usize| at == 0 || line[..at].ends_with([' ', '\t', ';']);
    let start = line.match_indices('#').map(|(at, _)| at).find(begins_word);
    &line[..start.unwrap_or(line.len())]
}

/// Those that one command gives to `bootm`, also by way of `setenv`.
fn configurations(command: &str) -> impl Iterator<Item = &str> {
    let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let arguments = words.take_while(|&word| word != "echo").skip_while(|&word| word != "bootm");
    arguments.flat_map(|word| word.split('#').skip(1)).filter(|name| is_literal(name))
}

fn is_literal(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || ",._+-@".contains(c))
}
