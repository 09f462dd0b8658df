//! Finds a file's directives and the names that could be macros. All between them is copied whole.

use std::ops::Range;

use super::define::Definition;
use super::token::{hash, lex, Kind};
use crate::dts::chars::{
    byte_at, comment_end, is_blank, is_name, is_word, line_end, quoted_end, run_end,
};

#[derive(Default)]
pub struct Scan {
    /// The text with continued lines joined, if it has any.
    pub joined: Option<Vec<u8>>,
    /// For each join, its offset in the joined text and the bytes dropped so far.
    joins: Vec<(u32, u32)>,
    pub marks: Vec<Mark>,
    pub directives: Vec<Directive>,
    /// While scanning, how many conditionals are open.
    depth: usize,
}

pub struct Mark {
    pub start: u32,
    pub end: u32,
    pub what: MarkKind,
}

#[derive(Clone, Copy)]
pub enum MarkKind {
    Name { hash: u32 },
    Directive { index: u32 },
}

pub struct Directive {
    /// Where its `#` is.
    pub at: u32,
    /// What follows its word.
    pub operand: Range<u32>,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Test {
    Expression,
    Defined,
    Undefined,
}

pub enum Action {
    Define(Definition),
    Undefine,
    Include,
    IncludeNext,
    If(Test),
    ElseIf(Test),
    Else,
    EndIf,
    Line,
    Error,
    Warning,
    Pragma,
    Ignore,
    Malformed(&'static str),
}

impl Scan {
    pub fn of(text: &[u8]) -> Self {
        let mut scan = Self::default();
        let joined = scan.join_lines(text);
        scan.mark(joined.as_deref().unwrap_or(text));
        scan.marks.shrink_to_fit();
        Self { joined, ..scan }
    }

    pub fn has_directives(&self) -> bool {
        !self.directives.is_empty()
    }

    /// The offset in the file for one in the joined text.
    pub fn unjoin(&self, offset: u32) -> usize {
        let joins = &self.joins[..self.joins.partition_point(|&(join, _)| join <= offset)];
        (offset + joins.last().map_or(0, |&(_, dropped)| dropped)) as usize
    }

    fn join_lines(&mut self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut joined, mut copied) = (Vec::new(), 0);
        for backslash in memchr::memchr_iter(b'\\', text) {
            let end = run_end(text, backslash + 1, |byte| is_blank(byte) && byte != b'\n');
            if byte_at(text, end) == b'\n' {
                joined.extend_from_slice(&text[copied..backslash]);
                copied = end + 1;
                self.joins.push((joined.len() as u32, (copied - joined.len()) as u32));
            }
        }
        (copied > 0).then(|| {
            joined.extend_from_slice(&text[copied..]);
            joined
        })
    }

    fn mark(&mut self, text: &[u8]) {
        // A directive's mark takes in the blanks and comments since `last_token`.
        let (mut place, mut last_token, mut line_is_new) = (0, 0, true);
        while let Some(&byte) = text.get(place) {
            let start = place;
            match (byte, byte_at(text, place + 1)) {
                (b'\n', _) => (place, line_is_new) = (place + 1, true),
                _ if is_blank(byte) => place += 1,
                (b'/', b'/') => place = line_end(text, place),
                (b'/', b'*') => match comment_end(text, place) {
                    Some(end) => place = end,
                    None => {
                        let action = Action::Malformed("this comment has no `*/` to end it");
                        let (at, end) = (start as u32, text.len() as u32);
                        return self.add(start, Directive { at, operand: end..end, action });
                    }
                },
                _ => {
                    let found =
                        (byte == b'#' && line_is_new).then(|| directive(text, start)).flatten();
                    // `#endif;` can end a conditional, but elsewhere it is a property.
                    let is_flag = |it: &Directive| {
                        self.depth == 0 && byte_at(text, it.operand.start as usize) == b';'
                    };
                    match found.filter(|it| !is_flag(it)) {
                        Some(directive) => {
                            place = directive.operand.end as usize;
                            self.add(last_token, directive);
                        }
                        None => place = self.token(text, start),
                    }
                    (last_token, line_is_new) = (place, false);
                }
            }
        }
    }

    fn token(&mut self, text: &[u8], start: usize) -> usize {
        match lex(text, start) {
            (Kind::Name, end) => {
                let what = MarkKind::Name { hash: hash(&text[start..end]) };
                self.marks.push(Mark { start: start as u32, end: end as u32, what });
                end
            }
            (Kind::Other, end) if text[start] == b'"' => {
                long_string(text, start, self.depth > 0).unwrap_or(end)
            }
            (_, end) => end,
        }
    }

    fn add(&mut self, start: usize, directive: Directive) {
        match directive.action {
            Action::If(_) => self.depth += 1,
            Action::EndIf => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        let what = MarkKind::Directive { index: self.directives.len() as u32 };
        self.marks.push(Mark { start: start as u32, end: directive.operand.end, what });
        self.directives.push(directive);
    }
}

/// A string may span lines, but a stray quote under `#if 0` must not swallow the `#endif`.
fn long_string(text: &[u8], start: usize, in_conditional: bool) -> Option<usize> {
    // An escaped quote opens nothing; trying each would also take quadratic time.
    if text[..start].ends_with(b"\\") {
        return None;
    }
    let end = quoted_end(text, start)?;
    let lines = text[start..end].split(|&byte| byte == b'\n');
    let mut words = lines.filter_map(|line| line.trim_ascii_start().strip_prefix(b"#"));
    let conditional =
        |word: &[u8]| ["if", "el", "endif"].iter().any(|w| word.starts_with(w.as_bytes()));
    (!in_conditional || !words.any(|word| conditional(word.trim_ascii_start()))).then_some(end)
}

/// Whether this is a property such as `#line-cells = <1>;`, which only looks like a directive.
fn is_property(text: &[u8], at: usize, word_end: usize) -> bool {
    let end = run_end(text, at, is_name);
    let next = byte_at(text, run_end(text, end, |byte| byte == b' ' || byte == b'\t'));
    let spelt_like_one = end > word_end && text[word_end] == b'-' && &text[at..word_end] != b"#if";
    spelt_like_one || (end >= word_end && (next == b'=' || (next == b';' && end > word_end)))
}

/// Whether some preprocessor could take a line that begins with this name for a directive.
pub fn looks_like_directive(name: &str) -> bool {
    let word = &name.as_bytes()[..run_end(name.as_bytes(), name.len().min(1), is_word)];
    name.starts_with('#') && directive(word, 0).is_some()
}

fn directive(text: &[u8], at: usize) -> Option<Directive> {
    let mut start = at + 1;
    loop {
        start = run_end(text, start, |byte| is_blank(byte) && byte != b'\n');
        if !text[start..].starts_with(b"/*") {
            break;
        }
        start = comment_end(text, start)?;
    }
    let mut word_end = run_end(text, start, is_word);
    let word = &text[start..word_end];
    let mut action = match word {
        b"define" | b"ident" | b"sccs" => Action::Ignore,
        b"undef" => Action::Undefine,
        b"include" => Action::Include,
        b"include_next" => Action::IncludeNext,
        b"if" => Action::If(Test::Expression),
        b"ifdef" => Action::If(Test::Defined),
        b"ifndef" => Action::If(Test::Undefined),
        b"elif" => Action::ElseIf(Test::Expression),
        b"elifdef" => Action::ElseIf(Test::Defined),
        b"elifndef" => Action::ElseIf(Test::Undefined),
        b"else" => Action::Else,
        b"endif" => Action::EndIf,
        b"line" => Action::Line,
        b"error" => Action::Error,
        b"warning" => Action::Warning,
        b"pragma" => Action::Pragma,
        [b'0'..=b'9', ..] if start > at + 1 => {
            word_end = start;
            Action::Line
        }
        b"" if matches!(text[start..], [] | [b'\n', ..] | [b'/', b'/', ..]) => Action::Ignore,
        _ => return None,
    };
    if is_property(text, at, word_end) {
        return None;
    }
    let end = operand_end(text, word_end)?;
    if word == b"define" {
        action = Definition::parse(&text[..end], word_end)
            .map_or_else(Action::Malformed, Action::Define);
    }
    Some(Directive { at: at as u32, operand: word_end as u32..end as u32, action })
}

/// The end of the line, which a comment can put off; none if that comment never ends.
fn operand_end(text: &[u8], mut place: usize) -> Option<usize> {
    loop {
        place = run_end(text, place, |byte| !matches!(byte, b'\n' | b'/' | b'"' | b'\''));
        place = match text[place..] {
            [] | [b'\n', ..] => return Some(place),
            [b'/', b'*', ..] => comment_end(text, place)?,
            [b'/', b'/', ..] => line_end(text, place),
            _ => lex(text, place).1,
        };
    }
}
