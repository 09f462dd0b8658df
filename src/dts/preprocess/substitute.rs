//! Fills a macro's body with its arguments, with `#` and `##`.

use super::define::{slice, Macro, Role, Template};
use super::expand::Arguments;
use super::token::{lex, Kind, Token};
use super::Preprocessor;
use crate::diagnostic::Result;
use crate::dts::source::Spot;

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
        let mut expanded: Vec<Option<Vec<Token<'a>>>> = Vec::new();
        let (mut parts, mut pasting) = (template.parts.iter(), false);
        while let Some(part) = parts.next() {
            let spot = Spot { inclusion: called.inclusion, offset: part.range.start };
            let own = |text, kind| Token { expansion, ..Token::new(text, kind, spot) };
            let nothing = own(b"", Kind::Nothing);
            let start = self.pending.len();
            match part.role {
                Role::Text(kind) => self.pending.push(own(slice(called.text, &part.range), kind)),
                Role::Quote(index) => {
                    let length = arguments.get(index).iter().map(|token| token.text.len()).sum();
                    self.check_size(length, spot, expansion)?;
                    let text = self.keep(quote(arguments.get(index)), &nothing)?;
                    self.pending.push(own(text, Kind::Quoted));
                }
                Role::Optional(length) => {
                    let variable = self.expand_alone(arguments.get(count - 1))?;
                    if length > 0 && variable.iter().all(|token| token.text.is_empty()) {
                        parts.nth(length - 1);
                    }
                    self.pending
                        .extend((!pasting).then_some(Token { spaced: part.spaced, ..nothing }));
                    continue;
                }
                Role::Argument(index) => {
                    let mut tokens = arguments.get(index);
                    let is_macro = |token| self.macros.named(token).is_some();
                    if !pasting && !part.pasted && tokens.iter().any(is_macro) {
                        expanded.resize(count, None);
                        if expanded[index].is_none() {
                            expanded[index] = Some(self.expand_alone(tokens)?);
                        }
                        tokens = expanded[index].as_deref().unwrap_or_default();
                    }
                    self.spend(tokens.len(), &nothing)?;
                    let variable = template.variadic && index + 1 == count;
                    if pasting && variable && self.pending[start - 1].is(b',') {
                        // `, ## args` joins nothing: it drops the comma if there are no arguments.
                        pasting = false;
                        if arguments.lacks_variable {
                            self.pending[start - 1] = nothing;
                        }
                    }
                    self.pending.extend_from_slice(tokens);
                    if tokens.is_empty() || !part.pasted {
                        self.pending.push(nothing);
                    }
                    self.pending[start].at_edge = true;
                }
            }
            self.pending[start].spaced |= part.spaced;
            if std::mem::replace(&mut pasting, part.pasted) {
                self.paste(start)?;
            }
        }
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
