//! Macro definitions, and the table of those in force.

use std::ops::Range;

use super::token::{hash, lex, skip_blanks, tokens, Kind, Token};
use crate::dts::chars::{byte_at, is_word, run_end, starts_word};
use crate::dts::limits::MAX_MACRO_PARAMETERS;

/// A `#define`, as offsets in its file.
pub struct Definition {
    name: Range<u32>,
    hash: u32,
    /// From the name's end to the end of the last token.
    rest: Range<u32>,
    pub body: Body,
}

pub enum Body {
    /// No names, parameters or comments: from this offset on, it can be copied as it is.
    Plain(u32),
    Template(Box<Template>),
}

pub struct Template {
    /// How many parameters it has, if it is called like a function.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub parts: Vec<Part>,
}

pub struct Part {
    pub range: Range<u32>,
    pub role: Role,
    pub spaced: bool,
    /// A `##` follows.
    pub pasted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Text(Kind),
    Argument(usize),
    /// `#parameter`.
    Quote(usize),
    /// `__VA_OPT__(`, with the count of parts that it holds.
    Optional(usize),
}

pub fn slice<'a>(text: &'a [u8], range: &Range<u32>) -> &'a [u8] {
    &text[range.start as usize..range.end as usize]
}

impl Definition {
    /// `text` ends with the directive, whose operand begins at `start`.
    pub fn parse(text: &[u8], start: usize) -> Result<Self, &'static str> {
        let start = skip_blanks(text, start);
        let end = run_end(text, start, is_word);
        if !starts_word(byte_at(text, start)) || &text[start..end] == b"defined" {
            return Err("#define needs a macro's name");
        }
        let first = skip_blanks(text, end);
        let (mut last, mut plain) = (first, byte_at(text, end) != b'(');
        let mut place = first;
        while place < text.len() {
            let (kind, token_end) = lex(text, place);
            plain &=
                kind != Kind::Name && text[place] != b'#' && !text[last..place].contains(&b'/');
            (last, place) = (token_end, skip_blanks(text, token_end));
        }
        let body = match plain {
            true => Body::Plain(first as u32),
            false => Body::Template(Box::new(Template::parse(text, end)?)),
        };
        let (name, rest) = (start as u32..end as u32, end as u32..last as u32);
        Ok(Self { hash: hash(slice(text, &name)), name, rest, body })
    }
}

impl Template {
    fn parse(text: &[u8], mut place: usize) -> Result<Self, &'static str> {
        let mut template = Self { parameters: None, variadic: false, parts: Vec::new() };
        let mut names = Vec::new();
        if byte_at(text, place) == b'(' {
            place = template.parameter_list(text, place + 1, &mut names)?;
            template.parameters = Some(names.len());
        }
        let parameter = |token: &Token| names.iter().position(|&name| name == token.text);
        let mut tokens = tokens(text, place, 0).peekable();
        // The open `__VA_OPT__`, and how deep in brackets it is.
        let mut optional: Option<(usize, usize)> = None;
        let parts = &mut template.parts;
        while let Some(token) = tokens.next() {
            let mut role = parameter(&token).map_or(Role::Text(token.kind), Role::Argument);
            if token.is(b'#') {
                if tokens.next_if(|next| next.is(b'#') && !next.spaced).is_some() {
                    parts.last_mut().ok_or("a macro cannot begin with `##`")?.pasted = true;
                    continue;
                }
                if let Some(index) = tokens.peek().and_then(parameter) {
                    tokens.next();
                    role = Role::Quote(index);
                }
            } else if let Some((index, depth)) = optional {
                let depth = depth + usize::from(token.is(b'(')) - usize::from(token.is(b')'));
                optional = Some((index, depth));
                if depth == 0 {
                    optional = None;
                    parts[index].role = Role::Optional(parts.len() - index - 1);
                    role = Role::Text(Kind::Nothing);
                }
            } else if template.variadic && token.text == b"__VA_OPT__" {
                tokens.next_if(|next| next.is(b'(')).ok_or("__VA_OPT__ needs a `(`")?;
                optional = Some((parts.len(), 1));
            }
            let length = if role == Role::Text(Kind::Nothing) { 0 } else { token.text.len() };
            let range = token.spot.offset..token.spot.offset + length as u32;
            let is_text = matches!(role, Role::Text(_));
            let spaced = token.spaced && parts.last().is_some_and(|last| is_text || !last.pasted);
            parts.push(Part { range, role, spaced, pasted: false });
        }
        match parts.last() {
            Some(last) if last.pasted => Err("a macro cannot end with `##`"),
            _ if optional.is_some() => Err("__VA_OPT__ has no closing `)`"),
            _ => Ok(template),
        }
    }

    fn parameter_list<'a>(
        &mut self,
        text: &'a [u8],
        mut place: usize,
        names: &mut Vec<&'a [u8]>,
    ) -> Result<usize, &'static str> {
        const MALFORMED: &str = "a macro's parameters are distinct names between commas";
        loop {
            let start = skip_blanks(text, place);
            if names.is_empty() && byte_at(text, start) == b')' {
                return Ok(start + 1);
            }
            let mut name = &text[start..run_end(text, start, is_word)];
            place = skip_blanks(text, start + name.len());
            if text[place..].starts_with(b"...") {
                self.variadic = true;
                name = if name.is_empty() { b"__VA_ARGS__" } else { name };
                place = skip_blanks(text, place + 3);
            }
            if !starts_word(byte_at(name, 0)) || names.contains(&name) {
                return Err(MALFORMED);
            } else if names.len() == MAX_MACRO_PARAMETERS {
                return Err("this macro has more parameters than the limit");
            }
            names.push(name);
            match byte_at(text, place) {
                b')' => return Ok(place + 1),
                b',' if !self.variadic => place += 1,
                _ => return Err(MALFORMED),
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Macro<'a> {
    pub definition: &'a Definition,
    /// The text of its file.
    pub text: &'a [u8],
    pub inclusion: u32,
    pub defined: bool,
    /// It is being expanded.
    pub active: bool,
}

impl<'a> Macro<'a> {
    pub fn name(&self) -> &'a [u8] {
        slice(self.text, &self.definition.name)
    }

    pub fn name_offset(&self) -> u32 {
        self.definition.name.start
    }

    /// Its file's text, up to the end of its last token.
    pub fn text_to_end(&self) -> &'a [u8] {
        &self.text[..self.definition.rest.end as usize]
    }

    pub fn means_the_same(&self, other: &Self) -> bool {
        let words = |it: &Self| {
            tokens(it.text_to_end(), it.definition.rest.start as usize, 0).map(|token| token.text)
        };
        words(self).eq(words(other))
    }
}

/// Open addressing on the hashes that the scan stored, so that a board hashes no name again.
pub struct Macros<'a> {
    /// A hash and an index plus 1; all zero where free.
    slots: Vec<(u32, u32)>,
    pub all: Vec<Macro<'a>>,
}

impl<'a> Macros<'a> {
    pub fn new() -> Self {
        Self { slots: vec![(0, 0); 4096], all: Vec::with_capacity(2048) }
    }

    /// The index of the macro, or else a free slot for it.
    #[inline]
    fn probe(&self, hash: u32, name: impl Fn() -> &'a [u8]) -> Result<usize, usize> {
        let mut slot = hash as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                (_, 0) => return Err(slot),
                (known, number)
                    if known == hash && self.all[number as usize - 1].name() == name() =>
                {
                    return Ok(number as usize - 1)
                }
                _ => slot += 1,
            }
        }
    }

    #[inline]
    pub fn find(&self, hash: u32, name: impl Fn() -> &'a [u8]) -> Option<usize> {
        self.probe(hash, name).ok().filter(|&index| self.all[index].defined)
    }

    pub fn named(&self, token: &Token<'a>) -> Option<usize> {
        (token.kind == Kind::Name).then(|| self.find(token.hash, || token.text))?
    }

    /// Gives the macro that the new one replaces.
    pub fn define(&mut self, new: Macro<'a>) -> Option<Macro<'a>> {
        match self.probe(new.definition.hash, || new.name()) {
            Ok(index) => {
                Some(std::mem::replace(&mut self.all[index], new)).filter(|old| old.defined)
            }
            Err(slot) => {
                self.all.push(new);
                self.slots[slot] = (new.definition.hash, self.all.len() as u32);
                if self.all.len() * 2 > self.slots.len() {
                    self.grow();
                }
                None
            }
        }
    }

    fn grow(&mut self) {
        let larger = vec![(0, 0); self.slots.len() * 4];
        let mask = larger.len() - 1;
        for entry in std::mem::replace(&mut self.slots, larger) {
            let mut slot = entry.0 as usize & mask;
            if entry.1 != 0 {
                while self.slots[slot].1 != 0 {
                    slot = (slot + 1) & mask;
                }
                self.slots[slot] = entry;
            }
        }
    }
}
