//! Regular expressions. Bindings hold thousands, so each is compiled only once a name comes near.

use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

const MAX_LENGTH: usize = 8192;
const MAX_COMPILED_SIZE: usize = 256 << 10;
const MAX_BACKTRACKING: usize = 5_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub source: Box<str>,
    /// How every match starts and ends.
    pub prefix: Box<str>,
    suffix: Box<str>,
    /// The prefix and the suffix say it all.
    is_plain: bool,
    #[serde(skip)]
    regex: OnceLock<Option<Box<Regex>>>,
}

fn is_literal(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_,@#/: ".contains(c)
}

/// Whether a `|` outside all brackets, or a flag, could free a match from its anchors.
fn escapes_anchors(source: &str) -> bool {
    let (mut depth, mut in_class) = (0, false);
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '[' | ']' => in_class = c == '[',
            _ if in_class => {}
            '(' if chars
                .as_str()
                .strip_prefix('?')
                .is_some_and(|r| r.starts_with(is_literal) && !r.starts_with(':')) =>
            {
                return true
            }
            '(' => depth += 1,
            ')' => depth -= 1,
            '|' if depth == 0 => return true,
            _ => {}
        }
    }
    false
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        let (mut prefix, mut suffix, mut is_plain) = ("", "", false);
        if !escapes_anchors(source) {
            if let Some(body) = source.strip_prefix('^') {
                let rest = body.trim_start_matches(is_literal);
                let optional = usize::from(rest.starts_with(['?', '*', '{']));
                prefix = &body[..(body.len() - rest.len()).saturating_sub(optional)];
                is_plain = matches!(rest, "" | ".*" | ".*$");
            }
            if let Some(body) = source.strip_suffix('$') {
                let rest = body.trim_end_matches(is_literal);
                suffix = if rest.ends_with('\\') { "" } else { &body[rest.len()..] };
                is_plain |= matches!(rest, "" | ".*" | "^.*");
            }
        }
        Self {
            source: source.into(),
            prefix: prefix.into(),
            suffix: suffix.into(),
            is_plain,
            regex: OnceLock::new(),
        }
    }

    fn regex(&self) -> Option<&Regex> {
        let build = || {
            let mut builder = RegexBuilder::new(&self.source);
            builder.backtrack_limit(MAX_BACKTRACKING).delegate_size_limit(MAX_COMPILED_SIZE);
            builder.build().ok().map(Box::new)
        };
        self.regex.get_or_init(build).as_deref()
    }

    /// A measure of the worst that compiling and running it can cost.
    pub fn weight(&self) -> usize {
        let has = |marks: &[&str]| marks.iter().any(|mark| self.source.contains(mark));
        let refers_back = self
            .source
            .split('\\')
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit() || "kgKG".contains(c)));
        let may_backtrack = refers_back
            || has(&["++", "*+", "?+", "}+"])
            || self.source.matches("(?").count() > self.source.matches("(?:").count();
        if may_backtrack {
            32
        } else {
            usize::from(!self.is_plain)
        }
    }

    pub fn is_usable(&self) -> bool {
        self.source.len() <= MAX_LENGTH && (self.is_plain || self.regex().is_some())
    }

    /// Whether it matches anywhere in `text`; `None` if finding out takes too long.
    pub fn search(&self, text: &str) -> Option<bool> {
        self.search_at_cost(text).0
    }

    /// Also gives a measure of the work done: none unless the engine had to run.
    pub fn search_at_cost(&self, text: &str) -> (Option<bool>, u64) {
        // Bytewise, since nearly every comparison ends at the first byte.
        let fits = text.len() >= self.prefix.len().max(self.suffix.len())
            && text.bytes().zip(self.prefix.bytes()).all(|(a, b)| a == b)
            && text.bytes().rev().zip(self.suffix.bytes().rev()).all(|(a, b)| a == b);
        if !fits || self.is_plain {
            return (Some(fits), 0);
        }
        (self.regex().and_then(|regex| regex.is_match(text).ok()), 1 + text.len() as u64 / 16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_agree_with_the_engine() {
        let sources = r"^ab.* ^ab?c$ ^a|c$ -hz$ ^(a|b)c$ a\d$ a\$ ^ab{0,1}$ (?<!a)-hz$ (?i)c$ ^a[|]c ^ab$ ^.*c$";
        for source in sources.split(' ') {
            for text in
                ["", "a", "ab", "abc", "ac", "bc", "a-hz", "b-hz", "a1", "a$", "C", "a|c", "abab"]
            {
                let expected = Regex::new(source).unwrap().is_match(text).ok();
                assert_eq!(Pattern::new(source).search(text), expected, "{source} on {text}");
            }
        }
    }
}
