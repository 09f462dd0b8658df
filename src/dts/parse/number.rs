//! Literals and expressions: unsigned, 64 bits wide, and wrapping.

use super::Parser;
use crate::diagnostic::{Error, Result, Rule};
use crate::dts::chars::{byte_at, excerpt, is_word, run_end, starts_word, unescape};
use crate::dts::limits::MAX_NESTING;
use crate::dts::operator::Operator;

impl Parser<'_, '_, '_> {
    /// A literal, or an expression in parentheses.
    #[inline]
    pub(super) fn number(&mut self) -> Result<u64> {
        match self.peek() {
            b'0'..=b'9' => self.literal(),
            b'\'' => self.character(),
            b'(' => {
                self.input.place += 1;
                let value = self.nested(Self::choice)?;
                self.require(b')').map(|()| value)
            }
            _ => Err(self.not_a_number("a number")),
        }
    }

    #[inline]
    fn literal(&mut self) -> Result<u64> {
        let rest = self.rest();
        let (radix, mut end) = match rest {
            [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (16, 2),
            [b'0', ..] => (8, 0),
            _ => (10, 0),
        };
        let mut value = 0u64;
        while let Some(digit) = char::from(byte_at(rest, end)).to_digit(radix) {
            let next = value.checked_mul(radix.into()).and_then(|it| it.checked_add(digit.into()));
            value =
                next.ok_or_else(|| self.error(self.here(), "this number is over 64 bits wide"))?;
            end += 1;
        }
        let digits = &rest[..end];
        if is_word(byte_at(rest, end)) {
            let mut suffixes = ["ULL", "UL", "LL", "U", "L"].into_iter();
            end += suffixes.find(|it| rest[end..].starts_with(it.as_bytes())).map_or(0, str::len);
            let word_end = run_end(rest, end, is_word);
            let label_follows = starts_word(byte_at(rest, end)) && byte_at(rest, word_end) == b':';
            if word_end > end && !label_follows {
                return Err(self.not_a_number("a number"));
            }
        }
        // A single digit is the same in any base.
        if radix == 8 && value >= 8 {
            self.mind_leading_zero(digits, value);
        }
        self.input.place += end;
        Ok(value)
    }

    fn character(&mut self) -> Result<u64> {
        let (at, mut bytes) = (self.here(), Vec::new());
        unescape(self.quoted()?, &mut bytes).map_err(|problem| self.error(at, problem))?;
        match bytes[..] {
            [byte] => Ok(byte.into()),
            _ => Err(self.error(at, "single quotes hold exactly one character")),
        }
    }

    #[cold]
    pub(super) fn not_a_number(&mut self, wanted: &str) -> Error {
        let word = &self.rest()[..run_end(self.rest(), 0, is_word)];
        let shown = excerpt(word);
        let help = match word {
            [] => return self.expected(wanted),
            [b'0', ..] if word.iter().all(u8::is_ascii_digit) => {
                format!("a leading 0 makes a number octal; for hex write 0x{shown}")
            }
            _ if word.iter().all(u8::is_ascii_hexdigit) => format!("for hex write 0x{shown}"),
            [b'0'..=b'9', ..] => {
                "a number has only digits, after 0x for hex, then perhaps U or L".into()
            }
            _ => "if it is a macro, #include the header that defines it; a label needs `&`".into(),
        };
        let message = format!("`{shown}` is not a number");
        self.session.finding(Rule::Syntax, self.here(), message).help(help).into()
    }

    fn nested(&mut self, part: impl FnOnce(&mut Self) -> Result<u64>) -> Result<u64> {
        if self.nesting == MAX_NESTING {
            let what = format!("{MAX_NESTING} levels in one expression");
            return Err(self.session.past_limit(self.here(), what));
        }
        self.nesting += 1;
        let value = part(self);
        self.nesting -= 1;
        value
    }

    fn choice(&mut self) -> Result<u64> {
        let test = self.binary(0)?;
        if !self.take(b'?') {
            return Ok(test);
        }
        let first = self.nested(Self::choice)?;
        self.require(b':')?;
        let second = self.nested(Self::choice)?;
        Ok(if test != 0 { first } else { second })
    }

    fn binary(&mut self, above: u8) -> Result<u64> {
        let mut left = self.unary()?;
        loop {
            self.peek();
            let next = Operator::lex(self.rest()).filter(|&(_, _, binding)| binding > above);
            let Some((operator, length, binding)) = next else { return Ok(left) };
            let at = self.here();
            self.input.place += length;
            let right = self.nested(|parser| parser.binary(binding))?;
            left = operator
                .apply(left, right)
                .ok_or_else(|| self.error(at, "this divides by zero"))?;
        }
    }

    fn unary(&mut self) -> Result<u64> {
        let apply: fn(u64) -> u64 = match self.peek() {
            b'-' => u64::wrapping_neg,
            b'~' => |value| !value,
            b'!' => |value| (value == 0).into(),
            _ => return self.number(),
        };
        self.input.place += 1;
        self.nested(Self::unary).map(apply)
    }
}
