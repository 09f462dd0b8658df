//! Moves through the text: blanks, comments, `/include/`, and the words of the language.

use super::{Input, Parser};
use crate::diagnostic::{Error, Result, Rule};
use crate::dts::chars::{
    byte_at, comment_end, is_blank, is_name, is_word, line_end, quoted_end, run_end, starts_word,
};
use crate::dts::draft::{NameId, WrittenLabel};
use crate::dts::source::{Directive, LineMarker};
use crate::dts::spot::Spot;
use crate::tree::Locate;

impl<'a> Parser<'a, '_, '_> {
    /// The offset of the next byte in the session's map.
    pub(super) fn here(&self) -> u32 {
        self.input.base + self.input.place as u32
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.input.text[self.input.place..]
    }

    /// The first byte of the next token: 0 at the end, or after a failure that `expected` reports.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> u8 {
        match byte_at(self.input.text, self.input.place) {
            ..=b' ' | b'/' | b'#' => self.peek_past_blanks(),
            byte => byte,
        }
    }

    fn peek_past_blanks(&mut self) -> u8 {
        self.input.place = run_end(self.input.text, self.input.place, is_blank);
        match byte_at(self.input.text, self.input.place) {
            0 | b'/' | b'#' => self.peek_past_asides(),
            byte => byte,
        }
    }

    #[inline(never)]
    fn peek_past_asides(&mut self) -> u8 {
        loop {
            match self.skip_aside() {
                Ok(true) => self.input.place = run_end(self.input.text, self.input.place, is_blank),
                Ok(false) => return byte_at(self.input.text, self.input.place),
                Err(error) => {
                    self.failure = Some(error);
                    self.waiting.clear();
                    self.input.place = self.input.text.len();
                }
            }
        }
    }

    /// Moves past a comment, a line marker, an `/include/` or the end of an included file.
    fn skip_aside(&mut self) -> Result<bool> {
        let Input { text, place, .. } = self.input;
        match &text[place..] {
            [] => return Ok(self.waiting.pop().map(|outer| self.input = outer).is_some()),
            [b'/', b'/', ..] => self.input.place = line_end(text, place),
            [b'/', b'*', ..] => {
                self.input.place = comment_end(text, place)
                    .ok_or_else(|| self.error(self.here(), "this comment has no `*/` to end it"))?;
            }
            [b'#', ..] if place == 0 || text[place - 1] == b'\n' => return Ok(self.line_marker()),
            rest if rest.starts_with(b"/include/") => self.include()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn line_marker(&mut self) -> bool {
        let Input { text, place, .. } = self.input;
        let start = place + if text[place..].starts_with(b"#line") { 5 } else { 1 };
        let marker = LineMarker::parse(text, start).filter(|(marker, _)| marker.names_file());
        let Some((marker, end)) = marker else { return false };
        self.input.place = end;
        let spot = self.session.map.spot(self.here());
        self.session.map.mark(spot, marker);
        true
    }

    fn include(&mut self) -> Result<()> {
        let at = self.here();
        self.input.place = run_end(self.input.text, self.input.place + "/include/".len(), is_blank);
        if !self.rest().starts_with(b"\"") {
            return Err(self.unexpected("a file's name in quotes"));
        }
        let (name, from) = (self.quoted()?, self.session.map.spot(at));
        let written_in = self.session.map.file(from.inclusion).clone();
        let search = Directive::Dts(self.input.folder, written_in.folder());
        let found = self.session.finder.source(name, search);
        let here = || self.session.map.locate(at);
        let Some(file) = found.map_err(|error| error.named_at(&here()))? else {
            return Err(self.session.finder.missing(name, name, search).at(here()).into());
        };
        let (file, inclusion) = self.session.enter(file, Some(from), false)?;
        let base = self.next_base;
        self.session.map.note(base, Spot { inclusion, offset: 0 }, 0);
        self.next_base += file.text.len() as u32 + 1;
        let input = Input { text: &file.text, place: 0, base, folder: file.folder() };
        self.waiting.push(std::mem::replace(&mut self.input, input));
        Ok(())
    }

    #[inline]
    pub(super) fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.input.place += usize::from(found);
        found
    }

    pub(super) fn keyword(&mut self, word: &str) -> bool {
        let found = self.peek() == b'/' && self.rest().starts_with(word.as_bytes());
        self.input.place += if found { word.len() } else { 0 };
        found
    }

    #[inline]
    pub(super) fn require(&mut self, byte: u8) -> Result<()> {
        let before = (self.input.base, self.here());
        if self.take(byte) {
            return Ok(());
        }
        Err(self.lacks(byte, before))
    }

    #[cold]
    pub(super) fn error(&self, at: u32, message: impl Into<String>) -> Error {
        self.session.finding(Rule::Syntax, at, message).into()
    }

    /// The inside of the string or character that comes next, with its escapes.
    pub(super) fn quoted(&mut self) -> Result<&'a [u8]> {
        let Input { text, place, .. } = self.input;
        self.input.place =
            quoted_end(text, place).ok_or_else(|| self.unclosed(self.rest(), self.here()))?;
        Ok(&text[place + 1..self.input.place - 1])
    }

    /// Takes `label:` if that comes next.
    #[inline]
    pub(super) fn label(&mut self) -> Option<WrittenLabel> {
        if !starts_word(self.peek()) {
            return None;
        }
        let (rest, at) = (self.rest(), self.here());
        let end = Some(run_end(rest, 0, is_word)).filter(|&end| byte_at(rest, end) == b':')?;
        self.input.place += end + 1;
        Some((self.draft.intern(&rest[..end]), at))
    }

    /// The name of a node or a property.
    pub(super) fn name(&mut self) -> Result<WrittenLabel> {
        let start = usize::from(self.peek() == b'\\');
        let (rest, at) = (self.rest(), self.here());
        let end = run_end(rest, start, is_name);
        if end == start {
            return Err(self.expected("the name of a property or a node"));
        }
        self.input.place += end;
        Ok((self.draft.intern(&rest[start..end]), at))
    }

    /// The target of the `&label` or `&{path}` that comes next.
    pub(super) fn reference(&mut self) -> Result<NameId> {
        let rest = self.rest();
        let (target, length) = match rest {
            [b'&', b'{', ..] => {
                let end = run_end(rest, 2, |byte| is_name(byte) || byte == b'/');
                if byte_at(rest, end) != b'}' {
                    self.input.place += end;
                    return Err(self.unexpected("`}` to end the path"));
                }
                (&rest[2..end], end + 1)
            }
            [b'&', first, ..] if starts_word(*first) => {
                let end = run_end(rest, 1, is_word);
                (&rest[1..end], end)
            }
            _ => return Err(self.expected("a reference, `&label` or `&{/path}`")),
        };
        self.input.place += length;
        Ok(self.draft.intern(target))
    }
}
