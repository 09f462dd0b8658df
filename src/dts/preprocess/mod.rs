//! The C preprocessor, in its mode for assembler, which is how kernels run it on device trees.
//!
//! Most of a source holds no macro, so it is never cut into tokens. The loop here goes from one
//! mark of the file's `Scan` to the next, and copies the text between them whole. A directive goes
//! to `directive`, which has `condition` evaluate an `#if`. A macro's name goes to `expand`, which
//! keeps a stack of pending tokens, and has `substitute` fill a body with its arguments. Each piece
//! of output is noted in the source map, so that findings point at the user's own text.

mod builtin;
mod condition;
mod directive;
mod expand;
mod substitute;

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use typed_arena::Arena;

pub use builtin::{is_predefined, prelude};

use super::lex::define::{slice, Body, Macros};
use super::lex::scan::{MarkKind, Scan};
use super::lex::token::{self, would_fuse, Token};
use super::limits::{MAX_TEXT, MAX_TOKENS};
use super::session::Session;
use super::source::{Directive, File};
use super::spot::Spot;
use crate::diagnostic::{size, Error, Finding, Result, Rule};

/// The text that the parser reads; its byte N has offset N + 1 in the session's map.
pub fn run(session: &mut Session, source: Arc<File>, prelude: Arc<File>) -> Result<Vec<u8>> {
    let source = OpenFile::new(session.enter(source, None, true)?);
    let prelude = OpenFile::new(session.enter(prelude, None, true)?);
    let (made_text, options) = (Arena::new(), session.options);
    let mut preprocessor = Preprocessor {
        session,
        prelude: prelude.inclusion,
        reading: prelude,
        waiting: Vec::new(),
        macros: Macros::new(),
        once: Default::default(),
        out: Vec::with_capacity(120 << 10),
        at_edge: false,
        pending: Vec::new(),
        floor: None,
        depth: 0,
        in_condition: false,
        tokens_used: 0,
        tokens_allowed: 0,
        counter: 0,
        began: SystemTime::now(),
        made_text: &made_text,
        text_made: 0,
    };
    preprocessor.read_all()?;
    options.prepended.iter().try_for_each(|name| preprocessor.read_added(name))?;
    preprocessor.reading = source;
    preprocessor.read_all()?;
    options.appended.iter().try_for_each(|name| preprocessor.read_added(name))?;
    Ok(preprocessor.out)
}

/// How far one file has been read.
struct OpenFile<'a> {
    file: &'a File,
    text: &'a [u8],
    scan: &'a Scan,
    inclusion: u32,
    place: usize,
    next_mark: usize,
    conditionals: Vec<Conditional>,
}

impl<'a> OpenFile<'a> {
    fn new((file, inclusion): (&'a File, u32)) -> Self {
        let (text, scan) = (file.joined_text(), file.scan());
        Self { file, text, scan, inclusion, place: 0, next_mark: 0, conditionals: Vec::new() }
    }

    fn spot(&self, offset: u32) -> Spot {
        Spot { inclusion: self.inclusion, offset }
    }
}

/// An `#if` that has not met its `#endif`.
struct Conditional {
    at: u32,
    taken: bool,
    past_else: bool,
}

/// `'a` is the life of its tokens, `'s` that of the session's files.
struct Preprocessor<'a, 's> {
    session: &'a mut Session<'s>,
    reading: OpenFile<'a>,
    /// The files that include the one being read.
    waiting: Vec<OpenFile<'a>>,
    /// The inclusion that holds the predefined macros.
    prelude: u32,
    macros: Macros<'a>,
    /// The files that said `#pragma once`.
    once: std::collections::HashSet<&'a Path>,
    out: Vec<u8>,
    /// An expansion begins or ends at the end of `out`.
    at_edge: bool,
    /// Tokens to read before any more of the file, the next one last.
    pending: Vec<Token<'a>>,
    /// While an argument or an operand is expanded alone, how much of `pending` is not its own.
    floor: Option<usize>,
    depth: usize,
    in_condition: bool,
    tokens_used: usize,
    tokens_allowed: usize,
    counter: u32,
    began: SystemTime,
    /// What `#` and `##` made.
    made_text: &'a Arena<Vec<u8>>,
    text_made: usize,
}

impl<'a> Preprocessor<'a, '_> {
    fn read_all(&mut self) -> Result<()> {
        loop {
            while let Some(mark) = self.reading.scan.marks.get(self.reading.next_mark) {
                self.reading.next_mark += 1;
                match mark.what {
                    MarkKind::Name { hash } => {
                        let text = self.reading.text;
                        let name = || slice(text, &(mark.start..mark.end));
                        if let Some(index) = self.macros.find(hash, name) {
                            self.copy_until(mark.start as usize);
                            self.reading.place = mark.end as usize;
                            self.use_macro(index, name(), mark.start)?;
                        }
                    }
                    MarkKind::Directive { index } => {
                        if self.copy_until(mark.start as usize) || self.at_edge {
                            self.out.push(b'\n');
                        }
                        self.directive(index)?;
                    }
                }
            }
            self.copy_until(self.reading.text.len());
            self.out.push(b'\n');
            if let Some(open) = self.reading.conditionals.last() {
                return Err(self.error(self.reading.spot(open.at), 0, "this has no #endif"));
            }
            match self.waiting.pop() {
                Some(reading) => self.reading = reading,
                None => return Ok(()),
            }
        }
    }

    /// Reads a file that the options name: from the working folder, or else from the include folders.
    fn read_added(&mut self, name: &Path) -> Result<()> {
        let (name, search) =
            (name.as_os_str().as_encoded_bytes(), Directive::Quoted(Path::new("")));
        let Some(file) = self.session.finder.source(name, search)? else {
            let finding = self.session.finder.missing(name, name, search);
            return Err(finding.in_file(&self.session.map.file(0).path).into());
        };
        self.reading = OpenFile::new(self.session.enter(file, None, true)?);
        self.read_all()
    }

    /// Says whether there was anything to copy.
    fn copy_until(&mut self, end: usize) -> bool {
        let start = self.reading.place;
        if start < end {
            self.emit(&self.reading.text[start..end], self.reading.spot(start as u32), 0);
            self.reading.place = end;
        }
        start < end
    }

    #[inline]
    fn emit(&mut self, text: &[u8], spot: Spot, expansion: u32) {
        if std::mem::take(&mut self.at_edge) && would_fuse(&self.out, text) {
            self.out.push(b' ');
        }
        self.session.map.note(self.out.len() as u32 + 1, spot, expansion);
        self.out.extend_from_slice(text);
    }

    /// A macro's name in the file's own text.
    fn use_macro(&mut self, index: usize, name: &'a [u8], offset: u32) -> Result<()> {
        let (found, spot) = (self.macros.all[index], self.reading.spot(offset));
        match found.definition.body {
            Body::Plain(start)
                if found.inclusion != self.prelude && self.tokens_used < MAX_TOKENS =>
            {
                self.tokens_used += 1;
                let expansion = self.session.map.expansion(spot, 0);
                let body = &found.text_to_end()[start as usize..];
                self.at_edge = true;
                if !body.is_empty() {
                    self.emit(body, Spot { inclusion: found.inclusion, offset: start }, expansion);
                }
            }
            _ => self.expand_use(Token::new(name, token::Kind::Name, spot))?,
        }
        self.at_edge = true;
        self.check_size(self.out.len(), spot, 0)
    }

    fn check_size(&self, length: usize, spot: Spot, expansion: u32) -> Result<()> {
        if length > MAX_TEXT {
            let limit = size(MAX_TEXT as u64);
            return Err(self.past_limit(
                spot,
                expansion,
                format!("macros expand to more than {limit}"),
            ));
        }
        Ok(())
    }

    #[cold]
    fn error(&self, spot: Spot, expansion: u32, message: impl Into<String>) -> Error {
        let location = self.session.map.locate_spot(spot, expansion);
        let line = location.position.as_ref().map_or("", |position| &position.text);
        let pasted = [('\u{a0}', "a no-break space"), ('\u{201c}', "a typographic quote")];
        let pasted = pasted.into_iter().find(|(c, _)| line.contains(*c));
        let help = pasted.map(|(_, what)| format!("the line holds {what}; type a plain one"));
        Finding::new(Rule::Preprocessor, message).at(location).maybe_help(help).into()
    }

    #[cold]
    fn past_limit(&self, spot: Spot, expansion: u32, message: String) -> Error {
        Finding::new(Rule::Limit, message).at(self.session.map.locate_spot(spot, expansion)).into()
    }
}
