//! Fills a macro's body with its arguments, with `#` and `##`.

use super::expand::Arguments;
use super::Preprocessor;
use crate::diagnostic::Result;
use crate::dts::lex::define::{slice, Macro, Role, Template};
use crate::dts::lex::token::{lex, Kind, Token};
use crate::dts::spot::Spot;

impl<'a> Preprocessor<'a, '_> {
    /// Adds the replacement to `pending`, first token first.
    pub(super) fn substitute(
        &mut self,
        called: &Macro<'a>,
        template: &Template,
        arguments: &Arguments<'a>,
        expansion: u32,
    ) -> Result<()> {
        let count = template.parameters.unwrap_or(0);
        let mut expanded = Vec::new();
        let (mut parts, mut pasting) = (template.parts.iter(), false);
        while let Some(part) = parts.next() {
            let spot = Spot { inclusion: called.inclusion, offset: part.range.start };
            let own = |text, kind| Token { expansion, ..Token::new(text, kind, spot) };
            let nothing = own(b"", Kind::Nothing);
            let start = self.pending.len();
            match part.role {
                Role::Text(kind) => self.pending.push(own(slice(called.text, &part.range), kind)),
                Role::Quote(index) => {
                    let text = self.stringify(arguments.get(index), &nothing)?;
                    self.pending.push(own(text, Kind::Quoted));
                }
                Role::Optional(length) => {
                    if self.expands_to_nothing(arguments.get(count - 1))? && length > 0 {
                        parts.nth(length - 1);
                    }
                    if !pasting {
                        self.pending.push(Token { spaced: part.spaced, ..nothing });
                    }
                    continue;
                }
                Role::Argument(index) => {
                    let mut tokens = arguments.get(index);
                    if !pasting && !part.pasted {
                        tokens = self.expanded_argument(tokens, index, &mut expanded)?;
                    }
                    let variable = template.variadic && index + 1 == count;
                    pasting = pasting && !(variable && self.absorb_comma(arguments, nothing));
                    self.push_argument(tokens, part.pasted, nothing)?;
                }
            }
            self.pending[start].spaced |= part.spaced;
            if std::mem::replace(&mut pasting, part.pasted) {
                self.paste(start)?;
            }
        }
        Ok(())
    }

    /// `#argument`.
    fn stringify(&mut self, tokens: &[Token], at: &Token) -> Result<&'a [u8]> {
        let length = tokens.iter().map(|token| token.text.len()).sum();
        self.check_size(length, at.spot, at.expansion)?;
        self.keep(quote(tokens), at)
    }

    fn expands_to_nothing(&mut self, tokens: &[Token<'a>]) -> Result<bool> {
        Ok(self.expand_alone(tokens)?.iter().all(|token| token.text.is_empty()))
    }

    /// An argument with its macros replaced. That is done once, however often the body uses it.
    #[inline]
    fn expanded_argument<'t>(
        &mut self,
        tokens: &'t [Token<'a>],
        index: usize,
        cache: &'t mut Vec<Option<Vec<Token<'a>>>>,
    ) -> Result<&'t [Token<'a>]> {
        if tokens.iter().all(|token| self.macros.named(token).is_none()) {
            return Ok(tokens);
        }
        cache.resize(cache.len().max(index + 1), None);
        if cache[index].is_none() {
            cache[index] = Some(self.expand_alone(tokens)?);
        }
        Ok(cache[index].as_deref().unwrap_or_default())
    }

    /// `, ## args` joins nothing: it drops the comma if there are no arguments.
    /// Says whether there was such a comma.
    fn absorb_comma(&mut self, arguments: &Arguments, nothing: Token<'a>) -> bool {
        let Some(comma) = self.pending.last_mut().filter(|last| last.is(b',')) else {
            return false;
        };
        if arguments.lacks_variable {
            *comma = nothing;
        }
        true
    }

    #[inline]
    fn push_argument(
        &mut self,
        tokens: &[Token<'a>],
        pasted: bool,
        nothing: Token<'a>,
    ) -> Result<()> {
        self.spend(tokens.len(), &nothing)?;
        let start = self.pending.len();
        self.pending.extend_from_slice(tokens);
        if tokens.is_empty() || !pasted {
            self.pending.push(nothing);
        }
        self.pending[start].at_edge = true;
        Ok(())
    }

    /// Joins a pending token to the one before it. What makes no one token stays as written.
    fn paste(&mut self, place: usize) -> Result<()> {
        let (left, right) = (self.pending[place - 1], self.pending[place]);
        let (text, kind) = match (left.text, right.text) {
            (_, []) => (left.text, left.kind),
            ([], _) => (right.text, right.kind),
            _ => {
                let text = [left.text, right.text].concat();
                let (kind, end) = lex(&text, 0);
                if end < text.len() {
                    self.pending[place] = Token { at_edge: false, ..right };
                    return Ok(());
                }
                (self.keep(text, &left)?, kind)
            }
        };
        let Token { spaced, at_edge, expansion, .. } = left;
        self.pending[place - 1] =
            Token { spaced, at_edge, expansion, ..Token::new(text, kind, left.spot) };
        self.pending.remove(place);
        Ok(())
    }
}

fn quote(tokens: &[Token]) -> Vec<u8> {
    let mut text = vec![b'"'];
    for token in tokens {
        text.extend(token.spaced.then_some(b' '));
        for &byte in token.text {
            text.extend((token.kind == Kind::Quoted && b"\"\\".contains(&byte)).then_some(b'\\'));
            text.push(byte);
        }
    }
    text.push(b'"');
    text
}
