//! The expression of an `#if`, once its macros are expanded.

use super::Preprocessor;
use crate::diagnostic::{Error, Result};
use crate::dts::chars::{excerpt, unescape};
use crate::dts::lex::token::{lex, skip_blanks, Kind};
use crate::dts::limits::MAX_NESTING;
use crate::dts::operator::Operator;
use crate::dts::spot::Spot;

#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    unsigned: bool,
}

impl Number {
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), unsigned: false }
    }

    /// None for a division by zero.
    fn apply(self, operator: Operator, other: Self) -> Option<Self> {
        use Operator::*;
        let unsigned = self.unsigned || other.unsigned;
        let (left, right) = (self.bits as i64, other.bits as i64);
        let bits = match operator {
            ShiftLeft | ShiftRight => {
                let backwards = !other.unsigned && right < 0;
                let count = if backwards { right.unsigned_abs() } else { other.bits };
                let bits = match (operator == ShiftLeft) != backwards {
                    true => ShiftLeft.apply(self.bits, count)?,
                    false if self.unsigned => ShiftRight.apply(self.bits, count)?,
                    false => (left >> count.min(63)) as u64,
                };
                return Some(Self { bits, ..self });
            }
            Or | And | Equal | Unequal | Less | Greater | AtMost | AtLeast => {
                // Flipping the sign bit turns signed order into unsigned order.
                let flip = u64::from(!unsigned && !matches!(operator, Or | And)) << 63;
                return Some(Self::truth(
                    operator.apply(self.bits ^ flip, other.bits ^ flip)? != 0,
                ));
            }
            Divide if !unsigned && right != 0 => left.wrapping_div(right) as u64,
            Remainder if !unsigned && right != 0 => left.wrapping_rem(right) as u64,
            _ => operator.apply(self.bits, other.bits)?,
        };
        Some(Self { bits, unsigned })
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn evaluate(&mut self, text: &[u8], spot: Spot) -> Result<bool> {
        let mut condition = Condition { preprocessor: self, rest: text, spot, depth: 0 };
        let value = condition.list(true)?;
        if !condition.rest.trim_ascii().is_empty() {
            return Err(condition.expected("an operator"));
        }
        Ok(value.bits != 0)
    }
}

/// `live` is false in a branch that is not taken, where dividing by zero does no harm.
struct Condition<'c, 'a, 's> {
    preprocessor: &'c mut Preprocessor<'a, 's>,
    rest: &'c [u8],
    spot: Spot,
    depth: usize,
}

impl Condition<'_, '_, '_> {
    fn skip(&mut self) {
        self.rest = &self.rest[skip_blanks(self.rest, 0)..];
    }

    fn take(&mut self, byte: u8) -> bool {
        self.skip();
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.rest.trim_ascii() {
            [] => "at its end".into(),
            rest => format!("before `{}`", excerpt(rest)),
        };
        self.preprocessor.error(self.spot, 0, format!("this condition needs {what} {found}"))
    }

    fn require(&mut self, byte: u8) -> Result<()> {
        match self.take(byte) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{}`", char::from(byte)))),
        }
    }

    fn nested(
        &mut self,
        part: fn(&mut Self, bool) -> Result<Number>,
        live: bool,
    ) -> Result<Number> {
        if self.depth >= MAX_NESTING {
            let message = format!("this condition nests more than {MAX_NESTING} deep");
            return Err(self.preprocessor.past_limit(self.spot, 0, message));
        }
        self.depth += 1;
        let value = part(self, live);
        self.depth -= 1;
        value
    }

    fn list(&mut self, live: bool) -> Result<Number> {
        let mut value = self.choice(live)?;
        while self.take(b',') {
            value = self.choice(live)?;
        }
        Ok(value)
    }

    fn choice(&mut self, live: bool) -> Result<Number> {
        let test = self.binary(0, live)?;
        if !self.take(b'?') {
            return Ok(test);
        }
        let holds = test.bits != 0;
        let first = self.nested(Self::list, live && holds)?;
        self.require(b':')?;
        let second = self.nested(Self::choice, live && !holds)?;
        let bits = if holds { first.bits } else { second.bits };
        Ok(Number { bits, unsigned: first.unsigned || second.unsigned })
    }

    fn binary(&mut self, above: u8, live: bool) -> Result<Number> {
        let mut left = self.unary(live)?;
        loop {
            self.skip();
            let next = Operator::lex(self.rest).filter(|&(_, _, binding)| binding > above);
            let Some((operator, length, binding)) = next else { return Ok(left) };
            self.rest = &self.rest[length..];
            let settled = operator == if left.bits == 0 { Operator::And } else { Operator::Or };
            self.depth += 1;
            let right = self.binary(binding, live && !settled)?;
            self.depth -= 1;
            left = match left.apply(operator, right) {
                Some(value) => value,
                None if live => {
                    return Err(self.preprocessor.error(self.spot, 0, "this divides by zero"))
                }
                None => left,
            };
        }
    }

    fn unary(&mut self, live: bool) -> Result<Number> {
        if self.take(b'(') {
            let value = self.nested(Self::list, live)?;
            return self.require(b')').map(|()| value);
        }
        let Some(sign) = b"+-~!".iter().find(|&&sign| self.take(sign)) else {
            return self.operand();
        };
        let value = self.nested(Self::unary, live)?;
        Ok(match sign {
            b'-' => Number { bits: value.bits.wrapping_neg(), ..value },
            b'~' => Number { bits: !value.bits, ..value },
            b'!' => Number::truth(value.bits == 0),
            _ => value,
        })
    }

    fn operand(&mut self) -> Result<Number> {
        let (kind, end) = if self.rest.is_empty() { (Kind::Other, 0) } else { lex(self.rest, 0) };
        let (token, rest) = self.rest.split_at(end);
        let value = match kind {
            Kind::Name => Some(Number::truth(false)),
            Kind::Number => integer(token),
            Kind::Quoted if token[0] == b'\'' => character(&token[1..end - 1]),
            _ => None,
        };
        let value = value.ok_or_else(|| self.expected("a whole number"))?;
        self.rest = rest;
        if token == b"__has_include" {
            return self.has_include();
        }
        Ok(value)
    }

    fn has_include(&mut self) -> Result<Number> {
        self.require(b'(')?;
        self.skip();
        let header = self.preprocessor.header(self.rest);
        let (name, search) = header.ok_or_else(|| self.expected("a file's name"))?;
        self.rest = &self.rest[name.len() + 2..];
        self.require(b')')?;
        Ok(Number::truth(self.preprocessor.session.finder.source(name, search)?.is_some()))
    }
}

fn integer(token: &[u8]) -> Option<Number> {
    let token = std::str::from_utf8(token).ok()?.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()?;
    Some(Number { bits, unsigned: token.contains('u') || bits >> 63 != 0 })
}

fn character(inside: &[u8]) -> Option<Number> {
    let mut bytes = Vec::new();
    unescape(inside, &mut bytes).ok()?;
    let value = match bytes[..] {
        [] => return None,
        [byte] => (byte as i8).into(),
        _ => bytes.iter().fold(0, |value: i32, &byte| value << 8 | i32::from(byte)),
    };
    Some(Number { bits: i64::from(value) as u64, unsigned: false })
}
