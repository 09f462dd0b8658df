//! The right-hand side of a property.

use std::borrow::Cow;

use super::Parser;
use crate::diagnostic::{size, Finding, Result, Rule};
use crate::dts::chars::{byte_at, excerpt, is_word, run_end, starts_word, unescape};
use crate::dts::draft::{Marker, MarkerKind};
use crate::dts::limits::{MAX_ERRORS, MAX_VALUES};
use crate::dts::source::Directive;
use crate::dts::spelling::Piece;
use crate::payload::Payload;
use crate::tree::Locate;

impl Parser<'_, '_, '_> {
    pub(super) fn value(&mut self) -> Result<()> {
        loop {
            self.value_labels();
            let (next, at) = (self.peek(), self.here());
            match next {
                b'<' => self.cells(4)?,
                b'"' => self.string(at)?,
                b'[' => self.bytes()?,
                b'&' => {
                    let target = self.reference()?;
                    self.begin_piece(Piece::String);
                    self.mark(MarkerKind::Path(target), at);
                }
                _ if self.keyword("/bits/") => self.sized_cells(at)?,
                _ if self.keyword("/incbin/") => self.incbin(at)?,
                _ => return Err(self.expected("a value: \"text\", <numbers>, [bytes] or &label")),
            }
            let before = self.input;
            self.value_labels();
            if !self.take(b',') {
                // A missing `;` is reported where the value ends.
                if before.base == self.input.base && !self.rest().starts_with(b";") {
                    return Err(self.lacks(b';', (before.base, before.base + before.place as u32)));
                }
                return Ok(());
            }
        }
    }

    pub(super) fn mark(&mut self, what: MarkerKind, at: u32) {
        let offset = (self.draft.data.len() - self.value_start) as u32;
        self.draft.markers.push(Marker { offset, at, what });
    }

    pub(super) fn begin_piece(&mut self, piece: Piece) {
        if self.session.options.keep_spelling {
            self.mark(MarkerKind::Piece(piece), 0);
        }
    }

    /// Says whether there were any.
    #[inline]
    fn value_labels(&mut self) -> bool {
        let before = self.draft.markers.len();
        while let Some((name, at)) = self.label() {
            self.mark(MarkerKind::Label(name), at);
        }
        self.draft.markers.len() > before
    }

    fn string(&mut self, at: u32) -> Result<()> {
        self.begin_piece(Piece::String);
        let mut text = Cow::from(self.quoted()?);
        if text.contains(&b'\n') {
            if !b",;".contains(&self.peek()) && !self.label_is_next() {
                return Err(self.unclosed(&text, at));
            }
            // As cpp does, and dtc alone does not.
            if self.session.map.is_preprocessed(at) {
                let lines = text
                    .split(|&byte| byte == b'\n')
                    .map(|line| line.strip_suffix(b"\r").unwrap_or(line));
                text = lines.collect::<Vec<_>>().join(&b'\n').into();
            }
        }
        unescape(&text, &mut self.draft.data).map_err(|problem| self.error(at, problem))?;
        self.draft.data.push(0);
        Ok(())
    }

    fn label_is_next(&self) -> bool {
        byte_at(self.rest(), run_end(self.rest(), 0, is_word)) == b':'
    }

    fn bytes(&mut self) -> Result<()> {
        self.begin_piece(Piece::Numbers(1));
        self.input.place += 1;
        // A long run of digits is searched for a label's colon only once.
        let mut searched = 0;
        while !self.take(b']') {
            if starts_word(self.peek()) && searched != self.here() && self.value_labels() {
                continue;
            }
            let digit = |index| char::from(byte_at(self.rest(), index)).to_digit(16);
            let Some((high, low)) = digit(0).zip(digit(1)) else {
                return Err(self.expected("two hex digits, without 0x, or `]`"));
            };
            self.draft.data.push((high << 4 | low) as u8);
            self.input.place += 2;
            if high > 9 || searched + 2 == self.here() {
                searched = self.here();
            }
        }
        Ok(())
    }

    fn sized_cells(&mut self, at: u32) -> Result<()> {
        let bits = if self.peek().is_ascii_digit() { self.number()? } else { 0 };
        if ![8, 16, 32, 64].contains(&bits) {
            return Err(self.error(at, "/bits/ takes 8, 16, 32 or 64"));
        } else if self.peek() != b'<' {
            return Err(self.expected("`<`"));
        }
        self.cells(bits as usize / 8)
    }

    fn cells(&mut self, width: usize) -> Result<()> {
        self.begin_piece(Piece::Numbers(width as u8));
        self.input.place += 1;
        loop {
            let (next, at) = (self.peek(), self.here());
            match next {
                b'>' => {
                    self.input.place += 1;
                    return self.check_data(0, at);
                }
                b'0'..=b'9' | b'(' | b'\'' => {
                    let (text, number) = (self.rest(), self.number()?);
                    if number >= 1000 && matches!(next, b'1'..=b'9') {
                        self.mind_missing_prefix(text, number, at);
                    }
                    self.push_number(number, width, at);
                }
                b'&' if width == 4 => {
                    let target = self.reference()?;
                    self.mark(MarkerKind::Phandle(target), at);
                    self.draft.data.extend_from_slice(&[0xff; 4]);
                }
                b'&' => return Err(self.error(at, "a reference takes a cell of 32 bits")),
                b'-' | b'~' | b'!' | b'+' | b'*' | b'|' => {
                    return Err(self.expected("a number or `>` (arithmetic needs parentheses)"))
                }
                b',' => return Err(self.expected("a number or `>` (spaces separate numbers)")),
                _ if self.value_labels() => {}
                _ => return Err(self.not_a_number("a number, a reference or `>`")),
            }
        }
    }

    /// mkimage's flags and U-Boot's commands read bare addresses as hex, so people type them so.
    fn mind_missing_prefix(&mut self, text: &[u8], decimal: u64, at: u32) {
        let (node, name) = self.subject;
        let digits = &text[..run_end(text, 0, |byte| byte.is_ascii_digit())];
        let alignment = |address: u64| address.trailing_zeros().min(12);
        let hex = || u64::from_str_radix(&excerpt(digits), 16).unwrap_or(1);
        let looks_like_hex = match self.draft.text(name) {
            "load" | "entry" => alignment(hex()) > alignment(decimal),
            "reg" => {
                let unit_address = self.draft.text(self.draft.node(node).name).split_once('@');
                digits.len() > 6
                    && unit_address.is_some_and(|(_, it)| it.as_bytes() == digits)
                    && alignment(hex()) > alignment(decimal)
            }
            _ => false,
        };
        if looks_like_hex {
            let message = format!("without 0x, {decimal} is decimal, which is {decimal:#x}");
            let help = format!("write 0x{decimal}, or {decimal:#x} if that is meant");
            self.warn(Rule::DecimalAddress, at, message, |finding| finding.help(help));
        }
    }

    /// People pad an address with zeros, and forget the x.
    #[cold]
    pub(super) fn mind_leading_zero(&mut self, digits: &[u8], octal: u64) {
        if matches!(self.draft.text(self.subject.1), "load" | "entry") {
            let message =
                format!("a leading 0 makes {} octal, which is {octal:#x}", excerpt(digits));
            let help = format!("write 0x{octal:o}, or {octal:#x} if that is meant");
            self.warn(Rule::OctalAddress, self.here(), message, |finding| finding.help(help));
        }
    }

    /// A warning about the value being read.
    #[cold]
    fn warn(
        &mut self,
        rule: Rule,
        at: u32,
        message: String,
        finish: impl FnOnce(Finding) -> Finding,
    ) {
        self.session.warn(|session| {
            finish(session.finding(rule, at, message).written_in(self.draft.path(self.subject.0)))
        });
    }

    #[inline]
    fn push_number(&mut self, number: u64, width: usize, at: u32) {
        let above = (number as i64).checked_shr(8 * width as u32).unwrap_or(0);
        if above != 0 && above != -1 {
            let message = format!("{number:#x} does not fit in {} bits, and is cut", 8 * width);
            let help = format!("in two cells it is <{:#x} {:#x}>", number >> 32, number as u32);
            let help = (width == 4).then_some(help);
            // dtc only warns, but an image's address without its top half is not what the source says.
            let is_image = self.session.options.payloads_on_disk;
            self.warn(Rule::ValueTruncated, at, message, |it| {
                it.certain(is_image).maybe_help(help)
            });
        }
        match width {
            4 => self.draft.data.extend_from_slice(&(number as u32).to_be_bytes()),
            _ => self.draft.data.extend_from_slice(&number.to_be_bytes()[8 - width..]),
        }
    }

    fn check_data(&self, more: u64, at: u32) -> Result<()> {
        if self.draft.data.len() as u64 + more > MAX_VALUES {
            return Err(self.session.past_limit(at, format!("{} of values", size(MAX_VALUES))));
        }
        Ok(())
    }

    fn incbin(&mut self, at: u32) -> Result<()> {
        self.require(b'(')?;
        if self.peek() != b'"' {
            return Err(self.expected("a file's name in quotes"));
        }
        let (typed, mut range) = (self.quoted()?, None);
        if self.take(b',') {
            let offset = self.number()?;
            self.require(b',')?;
            range = Some((offset, self.number()?));
        }
        self.require(b')')?;
        let Some(mut payload) = self.open(typed, at)? else { return Ok(()) };
        if let Some((offset, length)) = range {
            let whole = payload.len();
            payload = payload.slice(offset, length);
            // A length of -1 asks for the rest of the file.
            if (payload.len() < length && length != u64::MAX) || offset > whole {
                let message = format!(
                    "/incbin/ asks for {length} bytes from offset {offset}, but `{}` has {whole} in all; it gives {}",
                    excerpt(typed),
                    payload.len()
                );
                self.warn(Rule::IncbinRange, at, message, |finding| finding);
            }
        }
        if self.session.options.payloads_on_disk {
            self.mark(MarkerKind::Payload(self.draft.payloads.len() as u32), at);
            self.draft.payloads.push(payload);
        } else {
            self.check_data(payload.len(), at)?;
            self.draft.data.extend(payload.to_vec()?);
        }
        Ok(())
    }

    /// None if the file is missing, which is noted.
    fn open(&mut self, typed: &[u8], at: u32) -> Result<Option<Payload>> {
        let mut name = Vec::new();
        if let Err(problem) = unescape(typed, &mut name) {
            let help = "a backslash does not separate folders; write `/`";
            return Err(self.session.finding(Rule::Syntax, at, problem).help(help).into());
        }
        let written_in = self.session.map.file(self.session.map.spot(at).inclusion).clone();
        let search = Directive::Dts(self.input.folder, written_in.folder());
        let found = self.session.finder.data(&name, search);
        let here = || self.session.map.locate(at);
        match found {
            Some(path) => Payload::open(&path).map(Some).map_err(|error| error.named_at(&here())),
            None => {
                if self.missing.len() < MAX_ERRORS {
                    self.missing.push(self.session.finder.missing(&name, typed, search).at(here()));
                }
                Ok(None)
            }
        }
    }
}
