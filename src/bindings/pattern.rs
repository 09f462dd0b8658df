//! Regular expressions. Bindings hold thousands, so each is compiled only once a name comes near.

use std::sync::OnceLock;

use fancy_regex::{BytesMode, Regex, RegexOptionsBuilder};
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
    /// What every match holds somewhere.
    infix: Box<str>,
    /// The prefix and the suffix say it all.
    is_plain: bool,
    #[serde(skip)]
    regex: OnceLock<Option<Box<Regex>>>,
    /// The same for ASCII text. Without Unicode, it compiles many times faster.
    #[serde(skip)]
    ascii_regex: OnceLock<Option<Box<Regex>>>,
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

/// The longest run of plain characters outside all brackets, for a pattern with no `|` there.
fn longest_literal(source: &str) -> &str {
    // An escape such as `\x41` or a class such as `[[:alpha:]]` would take a real parser.
    let escapes_letter = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() && c != 'd');
    if source.split('\\').skip(1).any(escapes_letter)
        || ["[:", "[]", "[^]"].iter().any(|it| source.contains(it))
    {
        return "";
    }
    let (mut longest, mut start, mut groups, mut classes) = ("", 0, 0, 0);
    let mut chars = source.char_indices().chain([(source.len(), '$')]);
    while let Some((place, c)) = chars.next() {
        if groups == 0 && classes == 0 && is_literal(c) {
            continue;
        }
        let end = place - usize::from(place > start && "?*{".contains(c));
        let run = source.get(start..end).unwrap_or_default();
        longest = if run.len() > longest.len() { run } else { longest };
        start = place + c.len_utf8();
        match c {
            '\\' => start += chars.next().map_or(0, |(_, escaped)| escaped.len_utf8()),
            '[' => classes += 1,
            ']' if classes > 0 => classes -= 1,
            '(' | '{' if classes == 0 => groups += 1,
            ')' | '}' if classes == 0 && groups > 0 => groups -= 1,
            _ => {}
        }
    }
    longest
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        let (mut prefix, mut suffix, mut infix, mut is_plain) = ("", "", "", false);
        if !escapes_anchors(source) {
            infix = longest_literal(source);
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
            infix: infix.into(),
            is_plain,
            regex: OnceLock::new(),
            ascii_regex: OnceLock::new(),
        }
    }

    fn compile(&self, mode: BytesMode) -> Option<Box<Regex>> {
        let mut builder = RegexOptionsBuilder::new();
        builder.backtrack_limit(MAX_BACKTRACKING).delegate_size_limit(MAX_COMPILED_SIZE);
        // Names are too short to repay the building of a prefilter.
        builder.build_delegate_prefilter(false).bytes_mode(mode);
        builder.build(self.source.to_string()).ok().map(Box::new)
    }

    fn regex(&self) -> Option<&Regex> {
        self.regex.get_or_init(|| self.compile(BytesMode::Unicode)).as_deref()
    }

    fn regex_for(&self, text: &str) -> Option<&Regex> {
        if !text.is_ascii() {
            return self.regex();
        }
        let ascii = self.ascii_regex.get_or_init(|| self.compile(BytesMode::Ascii));
        ascii.as_deref().or_else(|| self.regex())
    }

    /// The byte that every match begins with, or 0.
    pub fn initial(&self) -> u8 {
        self.prefix.bytes().next().unwrap_or(0)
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

    /// Also gives a measure of the work done: none if its ends settle it.
    pub fn search_at_cost(&self, text: &str) -> (Option<bool>, u64) {
        // Bytewise, since nearly every comparison ends at the first byte.
        let fits = text.len() >= self.prefix.len().max(self.suffix.len())
            && text.bytes().zip(self.prefix.bytes()).all(|(a, b)| a == b)
            && text.bytes().rev().zip(self.suffix.bytes().rev()).all(|(a, b)| a == b);
        if !fits || self.is_plain {
            return (Some(fits), 0);
        } else if !text.contains(&*self.infix) {
            return (Some(false), text.len() as u64 / 16);
        }
        (
            self.regex_for(text).and_then(|regex| regex.is_match(text).ok()),
            1 + text.len() as u64 / 16,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_agree_with_the_engine() {
        let sources = r"^ab.* ^ab?c$ ^a|c$ -hz$ ^(a|b)c$ a\d$ a\$ ^ab{0,1}$ (?<!a)-hz$ (?i)c$ ^a[|]c ^ab$ ^.*c$ (?<!a)-hz? a?bc* a{1,2}b [a(]bc (ab)?c a\$? \x61b []a]c [^]]c ab+c a\d ^.c$ \p{L}c ^[^a]c [éa]c";
        for source in sources.split(' ') {
            for text in [
                "", "a", "ab", "abc", "ac", "bc", "a-hz", "b-hz", "a1", "a$", "C", "a|c", "abab",
                "éc",
            ] {
                let expected = Regex::new(source).unwrap().is_match(text).ok();
                assert_eq!(Pattern::new(source).search(text), expected, "{source} on {text}");
            }
        }
    }
}
