//! Words for syntax errors: what was found, and what usually causes that.

use super::Parser;
use crate::diagnostic::{did_you_mean, Error, Rule};
use crate::dts::chars::{excerpt, is_name, is_word, line_end, run_end};

const KEYWORDS: [&str; 9] = [
    "/dts-v1/",
    "/plugin/",
    "/memreserve/",
    "/include/",
    "/incbin/",
    "/bits/",
    "/delete-node/",
    "/delete-property/",
    "/omit-if-no-ref/",
];

impl Parser<'_, '_, '_> {
    /// The error for a next token that does not fit.
    #[cold]
    pub(super) fn expected(&mut self, what: &str) -> Error {
        self.peek();
        self.unexpected(what)
    }

    /// The same for the very next byte.
    #[cold]
    pub(super) fn unexpected(&mut self, what: &str) -> Error {
        let at = if self.rest().is_empty() { self.last_token() } else { self.here() };
        self.mismatch(what, at)
    }

    /// A missing `;` shows at the end of the last token, `before`, not on a later line.
    #[cold]
    pub(super) fn lacks(&mut self, byte: u8, (base, before): (u32, u32)) -> Error {
        let what = format!("`{}`", char::from(byte));
        let skipped = self.input.text.get(before.wrapping_sub(base) as usize..self.input.place);
        let same_line = base == self.input.base && !skipped.unwrap_or_default().contains(&b'\n');
        if same_line || !self.rest().first().is_some_and(u8::is_ascii) {
            return self.unexpected(&what);
        }
        self.mismatch(&what, before - 1)
    }

    /// `text` begins with the string.
    #[cold]
    pub(super) fn unclosed(&self, text: &[u8], at: u32) -> Error {
        let line = String::from_utf8_lossy(&text[..line_end(text, 0)]);
        let help = line
            .contains(['\u{201c}', '\u{201d}'])
            .then(|| "it ends in a typographic quote; type a plain \"".into());
        self.session
            .finding(Rule::Syntax, at, "this quote is not closed on its line")
            .maybe_help(help)
            .into()
    }

    fn last_token(&self) -> u32 {
        self.input.base + self.input.text.trim_ascii_end().len().saturating_sub(1) as u32
    }

    fn mismatch(&mut self, what: &str, at: u32) -> Error {
        self.failure.take().unwrap_or_else(|| {
            let (found, help) = describe(self.rest());
            let message = format!("expected {what}, found {found}");
            self.session.finding(Rule::Syntax, at, message).maybe_help(help).into()
        })
    }
}

fn describe(rest: &[u8]) -> (String, Option<String>) {
    let help = |text: &str| Some(text.to_owned());
    let shown = |length: usize| format!("`{}`", excerpt(&rest[..length]));
    let first = rest[..rest.len().min(4)].utf8_chunks().next();
    match (rest, first.and_then(|chunk| chunk.valid().chars().next())) {
        ([], _) => ("the end of the file".into(), None),
        ([0xd0, b'\r' | b'\n', 0xfe, ..], _) => {
            ("a compiled device tree".into(), help("`mkfit decompile` turns it into source"))
        }
        ([0, ..] | [_, 0, ..], _) => {
            ("a NUL byte".into(), help("if the file is UTF-16, save it as UTF-8"))
        }
        (_, Some(quote @ ('\u{2018}'..='\u{201f}' | '«' | '»' | '\u{2033}'))) => {
            (format!("the typographic quote {quote}"), help("type a plain \" in its place"))
        }
        ([0x91..=0x94, ..], _) => {
            ("a typographic quote".into(), help("type a plain \" in its place"))
        }
        ([0xa0, ..], _) | (_, Some('\u{a0}' | '\u{2007}' | '\u{202f}')) => {
            ("a no-break space".into(), help("it only looks like a space; type a plain one"))
        }
        (_, Some(dash @ ('\u{2010}'..='\u{2015}' | '\u{2212}'))) => {
            (format!("the typographic dash {dash}"), help("type a plain - in its place"))
        }
        (_, Some('\u{feff}')) => ("a byte order mark inside the text".into(), help("delete it")),
        (_, Some(odd)) if !odd.is_ascii() => (
            format!("the character U+{:04X} ({odd})", u32::from(odd)),
            help("outside strings and comments, a source is plain ASCII"),
        ),
        ([byte, ..], _) if !byte.is_ascii_graphic() && *byte != b' ' => (
            format!("the byte {byte:#04x}"),
            help("outside strings and comments, a source is plain ASCII"),
        ),
        ([b'/', b'a'..=b'z' | b'A'..=b'Z', ..], _) => {
            let end = run_end(rest, 1, |byte| is_word(byte) || byte == b'-');
            let end = end + usize::from(rest.get(end) == Some(&b'/'));
            let word = excerpt(&rest[..end]);
            let is_known = KEYWORDS.contains(&&*word);
            (shown(end), if is_known { None } else { did_you_mean(&word, KEYWORDS) })
        }
        _ if [&b"#include"[..], b"#define", b"#if"].iter().any(|word| rest.starts_with(word)) => (
            shown(run_end(rest, 1, is_word)),
            help("this text does not pass through the preprocessor"),
        ),
        ([b'<', b'<', b'<', b'<', ..], _) => ("the mark of a merge conflict".into(), None),
        ([b'#' | b'&', ..], _) => (shown(run_end(rest, 1, is_name)), None),
        ([first, ..], _) if is_word(*first) => (shown(run_end(rest, 1, is_name)), None),
        _ => (shown(1), None),
    }
}
