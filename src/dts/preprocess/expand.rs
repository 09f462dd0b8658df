//! Reads tokens, and replaces the macros among them.

use super::Preprocessor;
use crate::diagnostic::{counted, Result};
use crate::dts::chars::{byte_at, excerpt};
use crate::dts::lex::define::{Body, Template};
use crate::dts::lex::scan::{Action, MarkKind};
use crate::dts::lex::token::{lex, skip_blanks, tokens, Kind, Token};
use crate::dts::limits::{MAX_NESTING, MAX_TOKENS, MAX_TOKENS_PER_USE};

/// The arguments of one call, as they were written.
#[derive(Default)]
pub(super) struct Arguments<'a> {
    tokens: Vec<Token<'a>>,
    ends: smallvec::SmallVec<[usize; 8]>,
    /// The call left out the variable arguments, and their comma.
    pub lacks_variable: bool,
}

impl<'a> Arguments<'a> {
    pub fn get(&self, index: usize) -> &[Token<'a>] {
        &self.tokens[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

impl<'a> Preprocessor<'a, '_> {
    /// Writes out all that one use of a macro in the file's text becomes.
    pub(super) fn expand_use(&mut self, name: Token<'a>) -> Result<()> {
        self.allow_tokens();
        self.pending.push(name);
        while let Some(token) = self.next_expanded()? {
            if token.spaced {
                self.out.push(b' ');
            }
            self.at_edge |= token.at_edge;
            if !token.text.is_empty() {
                self.emit(token.text, token.spot, token.expansion);
                self.check_size(self.out.len(), token.spot, token.expansion)?;
            }
        }
        Ok(())
    }

    /// Expands tokens without looking at what follows them.
    pub(super) fn expand_alone(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        let mut expanded = Vec::with_capacity(tokens.len());
        let Some(first) = tokens.first() else { return Ok(expanded) };
        if self.depth == MAX_NESTING {
            let message = format!("macro calls nest more than {MAX_NESTING} deep");
            return Err(self.past_limit(first.spot, first.expansion, message));
        }
        self.spend(tokens.len(), first)?;
        let outer = self.floor.replace(self.pending.len());
        self.pending.extend(tokens.iter().rev());
        self.depth += 1;
        while let Some(mut token) = self.next_expanded()? {
            if self.in_condition && token.text == b"defined" {
                token = self.defined(token)?;
            }
            expanded.push(token);
        }
        self.depth -= 1;
        self.floor = outer;
        Ok(expanded)
    }

    pub(super) fn allow_tokens(&mut self) {
        self.tokens_allowed = MAX_TOKENS.min(self.tokens_used + MAX_TOKENS_PER_USE);
    }

    pub(super) fn spend(&mut self, tokens: usize, at: &Token) -> Result<()> {
        self.tokens_used += tokens;
        if self.tokens_used <= self.tokens_allowed {
            return Ok(());
        }
        let message = match self.tokens_allowed {
            MAX_TOKENS => format!("macros expand to more than {MAX_TOKENS} tokens in all"),
            _ => format!("this macro expands to more than {MAX_TOKENS_PER_USE} tokens"),
        };
        Err(self.past_limit(at.spot, at.expansion, message))
    }

    /// Keeps text that no file holds.
    pub(super) fn keep(&mut self, text: Vec<u8>, at: &Token) -> Result<&'a [u8]> {
        // A short text costs more than its bytes.
        self.text_made += text.len() + 64;
        self.check_size(self.text_made, at.spot, at.expansion)?;
        Ok(self.made_text.alloc(text).as_slice())
    }

    /// The next pending token that has text, with the spacing of those before it that have none.
    /// If only such are left, one of them.
    fn next_pending(&mut self) -> Option<Token<'a>> {
        let mut carried: Option<Token> = None;
        while self.pending.len() > self.floor.unwrap_or(0) {
            let mut token = self.pending.pop()?;
            if let Some(carried) = carried {
                (token.spaced, token.at_edge) = (token.spaced || carried.spaced, true);
            }
            match token.kind {
                Kind::End => self.macros.all[token.hash as usize].active = false,
                Kind::Nothing => {}
                _ => return Some(token),
            }
            carried = Some(Token { kind: Kind::Nothing, at_edge: true, ..token });
        }
        carried
    }

    fn next_expanded(&mut self) -> Result<Option<Token<'a>>> {
        while let Some(mut token) = self.next_pending() {
            if token.painted {
                return Ok(Some(token));
            }
            let Some(index) = self.macros.named(&token) else {
                return Ok(Some(token));
            };
            token.painted = self.macros.all[index].active;
            if token.painted || !self.replace(index, token)? {
                return Ok(Some(token));
            }
        }
        Ok(None)
    }

    fn defined(&mut self, operator: Token<'a>) -> Result<Token<'a>> {
        let mut name = self.next_pending();
        if name.is_some_and(|token| token.is(b'(')) {
            name = self.next_pending();
            if !self.next_pending().is_some_and(|token| token.is(b')')) {
                name = None;
            }
        }
        let Some(name) = name.filter(|name| name.kind == Kind::Name) else {
            return Err(self.error(
                operator.spot,
                operator.expansion,
                "`defined` needs a macro's name",
            ));
        };
        let text = if self.macros.named(&name).is_some() { b"1" } else { b"0" };
        Ok(Token { text, kind: Kind::Number, spaced: true, ..operator })
    }

    /// Puts a macro's replacement before the pending tokens, unless it lacks its `(`.
    fn replace(&mut self, index: usize, name: Token<'a>) -> Result<bool> {
        let found = self.macros.all[index];
        if found.inclusion == self.prelude {
            if name.text == b"__has_include" {
                return Ok(false);
            } else if let Some(value) = self.dynamic_value(&name)? {
                let after = Token::new(b"", Kind::Nothing, name.spot);
                self.pending.extend([after, Token { at_edge: true, ..value }]);
                return Ok(true);
            }
        }
        let mut arguments = Arguments::default();
        if let Body::Template(template) = &found.definition.body {
            if template.parameters.is_some() {
                if !self.opens_call() {
                    return Ok(false);
                }
                arguments = self.arguments(template, &name)?;
            }
        }
        let expansion = self.session.map.expansion(name.spot, name.expansion);
        let start = self.pending.len();
        match &found.definition.body {
            Body::Plain(body) => {
                let body = tokens(found.text_to_end(), *body as usize, found.inclusion);
                self.pending.extend(body.map(|token| Token { expansion, ..token }));
            }
            Body::Template(template) => self.substitute(&found, template, &arguments, expansion)?,
        }
        self.pending.push(Token { hash: index as u32, ..Token::new(b"", Kind::End, name.spot) });
        self.pending[start].spaced |= name.spaced;
        self.pending[start].at_edge = true;
        self.pending[start..].reverse();
        self.macros.all[index].active = true;
        // A long definition takes time even if it gives few tokens.
        let length = found.text_to_end().len() - found.name_offset() as usize;
        self.spend((self.pending.len() - start).max(length / 64), &name)?;
        Ok(true)
    }

    /// Takes the `(` if one comes next.
    fn opens_call(&mut self) -> bool {
        let next = self.next_pending();
        let opens = match next.filter(|token| token.kind != Kind::Nothing) {
            Some(token) => token.is(b'('),
            None if self.floor.is_some() => false,
            None => {
                let place = skip_blanks(self.reading.text, self.reading.place);
                let opens = byte_at(self.reading.text, place) == b'(';
                if opens {
                    self.reading.place = place + 1;
                }
                opens
            }
        };
        if !opens {
            self.pending.extend(next);
        }
        opens
    }

    fn arguments(&mut self, template: &Template, name: &Token) -> Result<Arguments<'a>> {
        let wanted = template.parameters.unwrap_or(0);
        let mut arguments = Arguments { tokens: Vec::with_capacity(8), ..Arguments::default() };
        let (mut depth, mut fresh) = (0usize, true);
        let fail = |this: &Self, problem: String| {
            this.error(name.spot, name.expansion, format!("`{}` {problem}", excerpt(name.text)))
        };
        loop {
            let next = match self.next_pending().filter(|token| token.kind != Kind::Nothing) {
                None if self.floor.is_none() => self.next_in_file()?,
                next => next,
            };
            let mut token =
                next.ok_or_else(|| fail(self, "has no `)` to end its arguments".into()))?;
            self.spend(1, name)?;
            let takes_commas = template.variadic && arguments.ends.len() + 1 == wanted;
            match token.text {
                b")" if depth == 0 => break,
                b"," if depth == 0 && !takes_commas => {
                    arguments.ends.push(arguments.tokens.len());
                    fresh = true;
                    continue;
                }
                b"(" => depth += 1,
                b")" => depth -= 1,
                _ => {}
            }
            token.spaced &= !std::mem::take(&mut fresh);
            token.painted |= self.macros.named(&token).is_some_and(|it| self.macros.all[it].active);
            arguments.tokens.push(token);
        }
        if wanted > 0 || !arguments.tokens.is_empty() || !arguments.ends.is_empty() {
            arguments.ends.push(arguments.tokens.len());
        }
        let given = arguments.ends.len();
        if template.variadic {
            arguments.lacks_variable =
                given < wanted || (wanted == 1 && arguments.tokens.is_empty());
            arguments.ends.extend((given < wanted).then_some(arguments.tokens.len()));
        }
        if arguments.ends.len() != wanted {
            return Err(fail(self, format!("takes {}, not {given}", counted(wanted, "argument"))));
        }
        Ok(arguments)
    }

    /// The file's next token, for a call's arguments; directives among them are carried out.
    fn next_in_file(&mut self) -> Result<Option<Token<'a>>> {
        loop {
            let (text, scan, place) = (self.reading.text, self.reading.scan, self.reading.place);
            let start = skip_blanks(text, place);
            let mark = scan.marks.get(self.reading.next_mark);
            if let Some(mark) = mark.filter(|mark| mark.start as usize <= start) {
                self.reading.next_mark += 1;
                if let MarkKind::Directive { index } = mark.what {
                    let directive = &scan.directives[index as usize];
                    if matches!(directive.action, Action::Include | Action::IncludeNext) {
                        let message = "#include cannot stand among a macro's arguments";
                        return Err(self.error(self.reading.spot(directive.at), 0, message));
                    }
                    self.directive(index)?;
                    continue;
                }
            }
            if start == text.len() {
                return Ok(None);
            }
            let (kind, end) = lex(text, start);
            self.reading.place = end;
            let spot = self.reading.spot(start as u32);
            return Ok(Some(Token {
                spaced: start > place,
                ..Token::new(&text[start..end], kind, spot)
            }));
        }
    }
}
