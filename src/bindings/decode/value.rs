//! A property's bytes, read by its type.

use crate::bindings::kind::{Extent, Kind, Rank, Shape, Typing, Width};
use crate::tree::big_endian;

#[derive(Debug)]
pub enum Decoded<'t> {
    Flag,
    Number(Numbers<'t>),
    Numbers(Numbers<'t>),
    /// The numbers, and where each row ends among them.
    Table(Numbers<'t>, Vec<u32>),
    Texts(Vec<&'t str>),
    Unreadable(Unreadable),
    /// Cannot be judged with what is at hand, so it passes every test.
    Opaque,
    /// A child, by its place in the decoded tree.
    Node(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// No binding gives the name a type.
    Undeclared,
    /// These many bytes cannot be of this type.
    WrongSize(Kind, usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Numbers<'t> {
    pub bytes: &'t [u8],
    pub width: Width,
}

impl Numbers<'_> {
    pub fn len(self) -> usize {
        self.bytes.len() >> self.width.bytes.trailing_zeros()
    }

    pub fn slice(self, start: usize, end: usize) -> Self {
        let size = usize::from(self.width.bytes);
        Self { bytes: &self.bytes[start * size..end * size], ..self }
    }

    pub fn get(self, index: usize) -> i128 {
        let bytes = self.slice(index, index + 1).bytes;
        let number = big_endian(bytes);
        let is_negative = self.width.signed && bytes[0] >= 0x80;
        i128::from(number) - if is_negative { 1 << (8 * bytes.len()) } else { 0 }
    }

    pub fn cell(self, index: usize) -> Option<u32> {
        (index < self.len()).then(|| self.get(index) as u32)
    }

    /// Where the rows end if `length` gives that of the row at each start. The last may be short.
    pub fn rows(self, mut length: impl FnMut(usize) -> Option<usize>) -> Vec<u32> {
        let (mut ends, mut end) = (Vec::new(), 0);
        while end < self.len() {
            let rest = self.len() - end;
            end += length(end).filter(|&length| length > 0).map_or(rest, |length| length.min(rest));
            ends.push(end as u32);
        }
        ends
    }
}

pub fn decode<'t>(node: &str, name: &str, bytes: &'t [u8], typing: &Typing) -> Decoded<'t> {
    if bytes.is_empty() {
        return Decoded::Flag;
    }
    let (kind, shape) = match typing.kinds[..] {
        _ if node == "aliases" && name != "phandle" => (Kind::String, None),
        [] => return Decoded::Unreadable(Unreadable::Undeclared),
        [only] => (only, typing.shape),
        [first, ..] if !typing.kinds.iter().any(|&kind| fits(kind, bytes.len())) => {
            return Decoded::Unreadable(Unreadable::WrongSize(first, bytes.len()));
        }
        _ => choose(node, name, bytes, typing),
    };
    let wrong_size = Decoded::Unreadable(Unreadable::WrongSize(kind, bytes.len()));
    if kind.is_text() {
        return text(bytes).map_or(wrong_size, |text| Decoded::Texts(text.split('\0').collect()));
    }
    let width = match bytes.len() {
        length if holds(kind, length) => kind.width(),
        // One number where none fits, which the binding will name as such.
        length @ (1 | 2 | 4) => Width::unsigned(length as u8),
        _ => return wrong_size,
    };
    let numbers = Numbers { bytes, width };
    match kind {
        Kind::Flag | Kind::Numbers(_, Rank::Scalar) if numbers.len() == 1 => {
            Decoded::Number(numbers)
        }
        Kind::Numbers(_, Rank::Scalar | Rank::Array) => Decoded::Numbers(numbers),
        _ => {
            let length = shape.map(|shape| shape.row_length(numbers.len()));
            Decoded::Table(numbers, numbers.rows(|_| length))
        }
    }
}

/// Whether some bytes, one at least, can be cut into items of a type.
pub fn holds(kind: Kind, length: usize) -> bool {
    kind.is_text() || kind != Kind::Flag && length % usize::from(kind.width().bytes) == 0
}

fn text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes.strip_suffix(&[0])?).ok()
}

fn looks_like_text(bytes: &[u8]) -> bool {
    let is_words =
        |text: &str| !text.is_empty() && text.bytes().all(|c| (b' '..=b'~').contains(&c));
    text(bytes).is_some_and(|text| text.split('\0').all(is_words))
}

fn fits(kind: Kind, length: usize) -> bool {
    let size = usize::from(kind.width().bytes);
    match kind {
        Kind::Flag => false,
        Kind::Phandle | Kind::Numbers(_, Rank::Scalar) => length == size,
        Kind::PhandleArray | Kind::Numbers(_, Rank::Array) => length % size == 0,
        _ => true,
    }
}

/// Bindings disagree about some names, and then the value must tell which of them is meant.
fn choose(node: &str, name: &str, bytes: &[u8], typing: &Typing) -> (Kind, Option<Shape>) {
    let mut kinds = typing.kinds.clone();
    kinds.retain(|&kind| fits(kind, bytes.len()));
    let has_signed_twin = |kind| match kind {
        Kind::Numbers(width @ Width { signed: false, .. }, Rank::Scalar) => {
            typing.kinds.contains(&Kind::Numbers(Width { signed: true, ..width }, Rank::Scalar))
        }
        _ => false,
    };
    kinds.retain(|&kind| !has_signed_twin(kind));
    let table = kinds.iter().copied().find(|kind| kind.is_table());
    let plain = kinds.iter().copied().find(|kind| !kind.is_table() && !kind.is_text());
    let kind = match (name, table, plain) {
        _ if kinds.len() < 2 => *kinds.first().unwrap_or(&typing.kinds[0]),
        ("gpios", ..) if node.contains("hog") => Kind::Numbers(Width::CELL, Rank::Matrix),
        ("gpios" | "mode-gpios" | "dma-masters", ..) => Kind::PhandleArray,
        // The levels are below 256 at either width.
        ("cooling-levels", ..) => Kind::Numbers(
            Width::unsigned(if bytes.starts_with(&[0, 0]) { 4 } else { 1 }),
            Rank::Array,
        ),
        _ if kinds.iter().any(|kind| kind.is_text()) && looks_like_text(bytes) => Kind::String,
        (_, Some(table), Some(plain)) => {
            let count = bytes.len() / usize::from(plain.width().bytes);
            if count < typing.shape.map_or(1, Shape::least_numbers) {
                return (plain, Some(Shape { rows: Extent(1, 1), columns: Extent(1, 1) }));
            }
            table
        }
        _ => plain.or(table).unwrap_or(kinds[0]),
    };
    (kind, typing.shape)
}
