//! A borrowed view of any value that a schema can be applied to.

use std::fmt;

use super::value::{Decoded, Numbers, Unreadable};
use crate::bindings::kind::{Kind, Rank};
use crate::bindings::schema::{JsonType, Literal};

#[derive(Clone, Copy, Debug)]
pub enum Instance<'a> {
    Flag,
    Number(Numbers<'a>),
    Text(&'a str),
    Numbers(Numbers<'a>),
    Table(Numbers<'a>, &'a [u32]),
    Texts(&'a [&'a str]),
    Unreadable(Unreadable),
    Opaque,
    Node(usize),
}

impl<'a> Instance<'a> {
    pub fn of(value: &'a Decoded) -> Self {
        match value {
            Decoded::Flag => Self::Flag,
            Decoded::Number(number) => Self::Number(*number),
            Decoded::Numbers(numbers) => Self::Numbers(*numbers),
            Decoded::Table(numbers, ends) => Self::Table(*numbers, ends),
            Decoded::Texts(texts) => Self::Texts(texts),
            Decoded::Unreadable(cause) => Self::Unreadable(*cause),
            Decoded::Opaque => Self::Opaque,
            Decoded::Node(node) => Self::Node(*node),
        }
    }

    /// The length of a list.
    pub fn count(self) -> Option<usize> {
        match self {
            Self::Numbers(numbers) => Some(numbers.len()),
            Self::Table(_, ends) => Some(ends.len()),
            Self::Texts(texts) => Some(texts.len()),
            _ => None,
        }
    }

    /// The items of a list; none for anything else.
    pub fn items(self) -> impl Iterator<Item = Self> {
        (0..self.count().unwrap_or(0)).map(move |index| match self {
            Self::Numbers(numbers) => Self::Number(numbers.slice(index, index + 1)),
            Self::Table(numbers, ends) => {
                let start = index.checked_sub(1).map_or(0, |before| ends[before]);
                Self::Numbers(numbers.slice(start as usize, ends[index] as usize))
            }
            Self::Texts(texts) => Self::Text(texts[index]),
            _ => self,
        })
    }

    pub fn number(self) -> Option<i128> {
        let Self::Number(number) = self else { return None };
        Some(number.get(0))
    }

    pub fn text(self) -> Option<&'a str> {
        let Self::Text(text) = self else { return None };
        Some(text)
    }

    pub fn bits(self) -> u64 {
        let Self::Number(number) = self else { return 32 };
        u64::from(number.width.bytes) * 8
    }

    pub fn json_type(self) -> Option<JsonType> {
        match self {
            Self::Flag => Some(JsonType::Flag),
            Self::Number(_) => Some(JsonType::Number),
            Self::Text(_) => Some(JsonType::Text),
            Self::Numbers(_) | Self::Table(..) | Self::Texts(_) => Some(JsonType::List),
            Self::Node(_) => Some(JsonType::Node),
            Self::Unreadable(_) | Self::Opaque => None,
        }
    }

    pub fn equals(self, literal: &Literal) -> bool {
        match (self, literal) {
            (Self::Flag, Literal::True) => true,
            (Self::Number(number), Literal::Number(other)) => number.get(0) == *other,
            (Self::Text(text), Literal::Text(other)) => *text == **other,
            (_, Literal::List(others)) => {
                self.count() == Some(others.len())
                    && self.items().zip(others).all(|(item, other)| item.equals(other))
            }
            _ => false,
        }
    }

    /// An item that an earlier one equals.
    pub fn repeated(self) -> Option<Self> {
        if self.count()? < 2 {
            return None;
        }
        let mut seen = rustc_hash::FxHashSet::default();
        self.items().find(|item| {
            !seen.insert(match *item {
                Self::Number(numbers) | Self::Numbers(numbers) => numbers.bytes,
                other => other.text().unwrap_or_default().as_bytes(),
            })
        })
    }

    /// What a type means where dt-schema's definition of it is not loaded.
    pub fn is(self, kind: Kind) -> bool {
        match (self, kind) {
            (Self::Flag, Kind::Flag) => true,
            (Self::Texts(texts), Kind::String) => texts.len() == 1,
            (Self::Texts(_), Kind::Strings { unique }) => !unique || self.repeated().is_none(),
            (Self::Table(numbers, _), Kind::Phandle) => {
                numbers.len() == 1 && numbers.width.bytes == 4
            }
            (Self::Number(numbers), Kind::Numbers(_, Rank::Scalar))
            | (Self::Numbers(numbers), Kind::Numbers(_, Rank::Array))
            | (
                Self::Table(numbers, _),
                Kind::PhandleArray | Kind::Address | Kind::Numbers(_, Rank::Matrix),
            ) => numbers.width.bytes == kind.width().bytes,
            _ => false,
        }
    }
}

/// A few words for a message. Lists are only counted, as phandles differ from board to board.
impl fmt::Display for Instance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Flag => f.write_str("empty"),
            Self::Number(number) => write!(f, "{}", Literal::Number(number.get(0))),
            Self::Text(text) | Self::Texts(&[text]) => write!(f, "\"{text:.80}\""),
            Self::Numbers(numbers) | Self::Table(numbers, _) => {
                match (numbers.len(), numbers.width.bytes * 8) {
                    (1, bits) => write!(f, "a list of one {bits}-bit number"),
                    (count, bits) => write!(f, "{count} {bits}-bit numbers"),
                }
            }
            Self::Texts(texts) => write!(f, "{} strings", texts.len()),
            Self::Unreadable(_) | Self::Opaque => f.write_str("raw bytes"),
            Self::Node(_) => f.write_str("a node"),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::True => f.write_str("no value"),
            Self::Number(number) if *number > 0xfff && number % 10 != 0 => write!(f, "{number:#x}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "\"{text:.80}\""),
            Self::List(items) => write!(f, "[{}]", crate::diagnostic::listed(items, 8)),
            Self::Impossible => f.write_str("a value that no property can have"),
        }
    }
}
