//! C's tokens, as far as they matter to macros.

use std::hash::Hasher;

use crate::dts::chars::{byte_at, comment_end, is_blank, is_word, line_end, run_end, starts_word};
use crate::dts::spot::Spot;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Quoted,
    /// One character of anything else: output keeps neighbours together, so that is enough.
    Other,
    /// No text: only carries its spacing, as an empty argument does.
    Nothing,
    /// No text: the end of the macro whose index is in `hash`.
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub kind: Kind,
    pub hash: u32,
    pub spot: Spot,
    pub expansion: u32,
    /// Blanks stood before it.
    pub spaced: bool,
    /// An expansion or an argument begins or ends before it.
    pub at_edge: bool,
    /// It named a macro inside that macro, and so never expands.
    pub painted: bool,
}

impl<'a> Token<'a> {
    pub fn new(text: &'a [u8], kind: Kind, spot: Spot) -> Self {
        let hash = if kind == Kind::Name { hash(text) } else { 0 };
        Self { text, kind, hash, spot, expansion: 0, spaced: false, at_edge: false, painted: false }
    }

    pub fn is(&self, byte: u8) -> bool {
        self.text == [byte]
    }
}

pub fn hash(name: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(name);
    hasher.finish() as u32
}

/// Moves past blanks and comments.
pub fn skip_blanks(text: &[u8], mut place: usize) -> usize {
    loop {
        place = run_end(text, place, is_blank);
        place = match text[place..] {
            [b'/', b'*', ..] => comment_end(text, place).unwrap_or(text.len()),
            [b'/', b'/', ..] => line_end(text, place),
            _ => return place,
        };
    }
}

/// The kind and the end of the token at `start`. An open quote runs to the end of its line.
#[inline]
pub fn lex(text: &[u8], start: usize) -> (Kind, usize) {
    match text[start] {
        first if starts_word(first) => (Kind::Name, run_end(text, start, is_word)),
        b'0'..=b'9' => (Kind::Number, number_end(text, start)),
        b'.' if byte_at(text, start + 1).is_ascii_digit() => {
            (Kind::Number, number_end(text, start))
        }
        quote @ (b'"' | b'\'') => {
            let mut place = start + 1;
            while place < text.len() && text[place] != b'\n' {
                match text[place] {
                    byte if byte == quote => return (Kind::Quoted, place + 1),
                    b'\\' => place += 2,
                    _ => place += 1,
                }
            }
            (Kind::Other, place.min(text.len()))
        }
        _ => (Kind::Other, start + 1),
    }
}

fn number_end(text: &[u8], mut place: usize) -> usize {
    loop {
        place = run_end(text, place, |byte| is_word(byte) || byte == b'.');
        match text[place - 1..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => place += 1,
            _ => return place,
        }
    }
}

/// The tokens of `text` from `place` on.
pub fn tokens(text: &[u8], mut place: usize, inclusion: u32) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let start = Some(skip_blanks(text, place)).filter(|&start| start < text.len())?;
        let (kind, end) = lex(text, start);
        let token = Token::new(&text[start..end], kind, Spot { inclusion, offset: start as u32 });
        Some(Token { spaced: start > std::mem::replace(&mut place, end), ..token })
    })
}

/// Whether cpp would put a space between these, lest their tokens read as one.
#[inline]
pub fn would_fuse(before: &[u8], after: &[u8]) -> bool {
    let (Some(&last), Some(&next)) = (before.last(), after.first()) else { return false };
    match last {
        _ if is_blank(last) || is_blank(next) => false,
        _ if is_word(last) || last == b'.' => match (ends_in_number(before), next) {
            (true, _) => is_word(next) || b".+-'".contains(&next),
            (false, _) if last == b'.' => next.is_ascii_digit() || b".%".contains(&next),
            (false, b'0'..=b'9') => after[..number_end(after, 0)].iter().all(|&c| is_word(c)),
            (false, _) => is_word(next) || b"'\"".contains(&next),
        },
        b'=' | b'!' | b'*' | b'^' => next == b'=',
        b'>' | b'+' | b'&' | b'|' => next == b'=' || next == last,
        b'<' => b"=<%:".contains(&next),
        b'-' => b"=->".contains(&next),
        b'/' => b"=/*".contains(&next),
        b'%' => b"=:%".contains(&next),
        b':' => b":>".contains(&next),
        b'#' => b"#%".contains(&next),
        b'\\' => starts_word(next),
        _ => false,
    }
}

fn ends_in_number(text: &[u8]) -> bool {
    const LONGEST_LOOK_BACK: usize = 256;
    let tail = text.iter().rev().take(LONGEST_LOOK_BACK);
    let length = tail.take_while(|&&byte| is_word(byte) || byte == b'.').count();
    let mut parts = text[text.len() - length..].split(|&byte| byte == b'.');
    parts.any(|part| byte_at(part, 0).is_ascii_digit())
}

/// Appends a token as cpp prints it, and says where it starts.
pub fn spell(token: &Token, out: &mut Vec<u8>) -> usize {
    if token.spaced || (token.at_edge && would_fuse(out, token.text)) {
        out.push(b' ');
    }
    out.extend_from_slice(token.text);
    out.len() - token.text.len()
}
