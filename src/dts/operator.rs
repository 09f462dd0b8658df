//! C's binary operators, which `#if` and cell expressions share.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    Unequal,
    Less,
    Greater,
    AtMost,
    AtLeast,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

use Operator::*;

impl Operator {
    /// The operator that `text` begins with, its length, and how tightly it binds.
    pub fn lex(text: &[u8]) -> Option<(Self, usize, u8)> {
        Some(match text {
            [b'|', b'|', ..] => (Or, 2, 1),
            [b'&', b'&', ..] => (And, 2, 2),
            [b'|', ..] => (BitOr, 1, 3),
            [b'^', ..] => (BitXor, 1, 4),
            [b'&', ..] => (BitAnd, 1, 5),
            [b'=', b'=', ..] => (Equal, 2, 6),
            [b'!', b'=', ..] => (Unequal, 2, 6),
            [b'<', b'<', ..] => (ShiftLeft, 2, 8),
            [b'>', b'>', ..] => (ShiftRight, 2, 8),
            [b'<', b'=', ..] => (AtMost, 2, 7),
            [b'>', b'=', ..] => (AtLeast, 2, 7),
            [b'<', ..] => (Less, 1, 7),
            [b'>', ..] => (Greater, 1, 7),
            [b'+', ..] => (Add, 1, 9),
            [b'-', ..] => (Subtract, 1, 9),
            [b'*', ..] => (Multiply, 1, 10),
            [b'/', ..] => (Divide, 1, 10),
            [b'%', ..] => (Remainder, 1, 10),
            _ => return None,
        })
    }

    /// On unsigned values that wrap; none for a division by zero.
    pub fn apply(self, left: u64, right: u64) -> Option<u64> {
        let shift = right.min(64) as u32;
        Some(match self {
            Or => (left != 0 || right != 0).into(),
            And => (left != 0 && right != 0).into(),
            BitOr => left | right,
            BitXor => left ^ right,
            BitAnd => left & right,
            Equal => (left == right).into(),
            Unequal => (left != right).into(),
            Less => (left < right).into(),
            Greater => (left > right).into(),
            AtMost => (left <= right).into(),
            AtLeast => (left >= right).into(),
            ShiftLeft => left.checked_shl(shift).unwrap_or(0),
            ShiftRight => left.checked_shr(shift).unwrap_or(0),
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
        })
    }
}
