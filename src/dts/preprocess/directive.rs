//! Carries out directives.

use super::{Conditional, OpenFile, Preprocessor};
use crate::diagnostic::{Finding, Result, Rule};
use crate::dts::chars::{byte_at, excerpt};
use crate::dts::lex::define::{slice, Definition, Macro};
use crate::dts::lex::scan::{Action, Directive, MarkKind, Test};
use crate::dts::lex::token::{skip_blanks, spell, tokens, Kind, Token};
use crate::dts::source::{self, LineMarker};
use crate::dts::spot::Spot;

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn directive(&mut self, index: u32) -> Result<()> {
        let mut next = Some(&self.reading.scan.directives[index as usize]);
        while let Some(directive) = next {
            self.reading.place = directive.operand.end as usize;
            next = if self.carry_out(directive)? { None } else { self.skip_branch() };
        }
        Ok(())
    }

    /// Says whether the text after the directive counts.
    fn carry_out(&mut self, directive: &'a Directive) -> Result<bool> {
        let spot = self.reading.spot(directive.at);
        let words =
            || String::from_utf8_lossy(slice(self.reading.text, &directive.operand).trim_ascii());
        match &directive.action {
            Action::Define(definition) => self.define(definition),
            Action::Undefine => {
                if let Some(index) = self.macros.named(&self.macro_name(directive)?) {
                    self.macros.all[index].defined = false;
                }
            }
            Action::Include | Action::IncludeNext => self.include(directive)?,
            Action::If(test) => {
                let taken = self.test(*test, directive)?;
                let conditional = Conditional { at: directive.at, taken, past_else: false };
                self.reading.conditionals.push(conditional);
                return Ok(taken);
            }
            Action::ElseIf(test) => return self.branch(Some(*test), directive),
            Action::Else => return self.branch(None, directive),
            Action::EndIf => {
                if self.reading.conditionals.pop().is_none() {
                    return Err(self.error(spot, 0, "this #endif has no #if"));
                }
            }
            Action::Line => match LineMarker::parse(&self.expanded_operand(directive)?, 0) {
                Some((marker, _)) => {
                    self.session.map.mark(self.reading.spot(directive.operand.end), marker);
                }
                None => return Err(self.error(spot, 0, "#line needs a line's number")),
            },
            Action::Error => return Err(self.error(spot, 0, format!("#error {}", words()))),
            Action::Warning => {
                let finding = Finding::new(Rule::WarningDirective, format!("#warning {}", words()));
                self.session.warn(|session| finding.at(session.map.locate_spot(spot, 0)));
            }
            Action::Pragma => {
                if self.operand(directive).next().is_some_and(|word| word.text == b"once") {
                    self.once.insert(self.reading.file.real_path());
                }
            }
            Action::Ignore => {}
            Action::Malformed(problem) => return Err(self.error(spot, 0, *problem)),
        }
        Ok(true)
    }

    fn operand(&self, directive: &Directive) -> impl Iterator<Item = Token<'a>> {
        let text = &self.reading.text[..directive.operand.end as usize];
        tokens(text, directive.operand.start as usize, self.reading.inclusion)
    }

    fn macro_name(&self, directive: &Directive) -> Result<Token<'a>> {
        self.operand(directive).next().filter(|token| token.kind == Kind::Name).ok_or_else(|| {
            self.error(self.reading.spot(directive.at), 0, "this directive needs a macro's name")
        })
    }

    fn expanded_operand(&mut self, directive: &Directive) -> Result<Vec<u8>> {
        let (tokens, mut text) = (self.operand(directive).collect::<Vec<_>>(), Vec::new());
        self.allow_tokens();
        for token in self.expand_alone(&tokens)? {
            spell(&token, &mut text);
            self.check_size(text.len(), token.spot, token.expansion)?;
        }
        Ok(text)
    }

    fn define(&mut self, definition: &'a Definition) {
        let OpenFile { text, inclusion, .. } = self.reading;
        let new = Macro { definition, text, inclusion, defined: true, active: false };
        if let Some(old) = self.macros.define(new).filter(|old| !old.means_the_same(&new)) {
            self.session.warn(|session| {
                let locate = |it: Macro| {
                    let spot = Spot { inclusion: it.inclusion, offset: it.name_offset() };
                    session.map.locate_spot(spot, 0)
                };
                let mut location = locate(new);
                location.trail.insert(0, ("it was defined at".into(), locate(old)));
                let message = format!("`{}` is defined again, differently", excerpt(new.name()));
                Finding::new(Rule::MacroRedefined, message).at(location)
            });
        }
    }

    fn test(&mut self, test: Test, directive: &Directive) -> Result<bool> {
        match test {
            Test::Defined => Ok(self.macros.named(&self.macro_name(directive)?).is_some()),
            Test::Undefined => self.test(Test::Defined, directive).map(|defined| !defined),
            Test::Expression => {
                self.in_condition = true;
                let text = self.expanded_operand(directive)?;
                self.in_condition = false;
                self.evaluate(&text, self.reading.spot(directive.at))
            }
        }
    }

    fn branch(&mut self, test: Option<Test>, directive: &Directive) -> Result<bool> {
        let spot = self.reading.spot(directive.at);
        let Some(open) = self.reading.conditionals.pop().filter(|open| !open.past_else) else {
            return Err(self.error(spot, 0, "this has no #if, or comes after its #else"));
        };
        let taken = !open.taken && test.map_or(Ok(true), |test| self.test(test, directive))?;
        let open = Conditional { taken: open.taken || taken, past_else: test.is_none(), ..open };
        self.reading.conditionals.push(open);
        Ok(taken)
    }

    /// Moves to the directive that ends a branch.
    fn skip_branch(&mut self) -> Option<&'a Directive> {
        let (scan, mut depth) = (self.reading.scan, 0);
        while let Some(mark) = scan.marks.get(self.reading.next_mark) {
            self.reading.next_mark += 1;
            let MarkKind::Directive { index } = mark.what else { continue };
            let directive = &scan.directives[index as usize];
            match directive.action {
                Action::If(_) => depth += 1,
                Action::ElseIf(_) | Action::Else | Action::EndIf if depth == 0 => {
                    return Some(directive)
                }
                Action::EndIf => depth -= 1,
                _ => {}
            }
        }
        self.reading.place = self.reading.text.len();
        None
    }

    /// The name in `"name"` or `<name>`, and where to look for it.
    pub(super) fn header<'t>(&self, text: &'t [u8]) -> Option<(&'t [u8], source::Directive<'a>)> {
        let (close, search) = match text.first()? {
            b'"' => (b'"', source::Directive::Quoted(self.reading.file.folder())),
            b'<' => (b'>', source::Directive::Angled),
            _ => return None,
        };
        Some((&text[1..1 + memchr::memchr(close, &text[1..])?], search))
    }

    fn include(&mut self, directive: &Directive) -> Result<()> {
        let spot = self.reading.spot(directive.at);
        let operand = slice(self.reading.text, &directive.operand);
        let (mut operand, mut expanded) = (&operand[skip_blanks(operand, 0)..], None);
        if !b"\"<".contains(&byte_at(operand, 0)) {
            operand = expanded.insert(self.expanded_operand(directive)?).trim_ascii();
        }
        let Some((name, mut search)) = self.header(operand) else {
            return Err(self.error(
                spot,
                0,
                "#include needs \"a name\" or <a name>, in plain quotes",
            ));
        };
        if matches!(directive.action, Action::IncludeNext) {
            search = source::Directive::Next(&self.reading.file.path);
        }
        let found = self.session.finder.source(name, search);
        let here = || self.session.map.locate_spot(spot, 0);
        let Some(file) = found.map_err(|error| error.named_at(&here()))? else {
            return Err(self.session.finder.missing(name, name, search).at(here()).into());
        };
        if self.once.is_empty() || !self.once.contains(file.real_path()) {
            let reading = OpenFile::new(self.session.enter(file, Some(spot), true)?);
            self.waiting.push(std::mem::replace(&mut self.reading, reading));
        }
        Ok(())
    }
}
