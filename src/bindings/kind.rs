//! The types of properties. A DTB has only bytes, so a property's name decides how they are read.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Flag,
    String,
    Strings { unique: bool },
    Phandle,
    PhandleArray,
    Address,
    Numbers(Width, Rank),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Width {
    pub bytes: u8,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rank {
    Scalar,
    Array,
    Matrix,
}

impl Width {
    pub const CELL: Self = Self::unsigned(4);

    pub const fn unsigned(bytes: u8) -> Self {
        Self { bytes, signed: false }
    }
}

impl Kind {
    /// The type that a `$ref` such as `types.yaml#/definitions/uint32` names.
    pub fn referred_to_by(reference: &str) -> Option<Self> {
        let pointer = reference.split_once("types.yaml#")?.1;
        let name = pointer.trim_start_matches('/').strip_prefix("definitions/")?;
        Some(match name {
            "flag" => Self::Flag,
            "string" => Self::String,
            "string-array" => Self::Strings { unique: true },
            "non-unique-string-array" => Self::Strings { unique: false },
            "phandle" => Self::Phandle,
            "phandle-array" => Self::PhandleArray,
            "address" => Self::Address,
            _ => {
                let (number, rank) = match name.split_once('-') {
                    None => (name, Rank::Scalar),
                    Some((number, "array")) => (number, Rank::Array),
                    Some((number, "matrix")) => (number, Rank::Matrix),
                    Some(_) => return None,
                };
                let unsigned = number.strip_prefix('u');
                let size = ["int8", "int16", "int32", "int64"]
                    .into_iter()
                    .position(|name| name == unsigned.unwrap_or(number))?;
                Self::Numbers(Width { bytes: 1 << size, signed: unsigned.is_none() }, rank)
            }
        })
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::String | Self::Strings { .. })
    }

    /// Whether bindings give it rows and columns.
    pub fn is_table(self) -> bool {
        matches!(self, Self::PhandleArray | Self::Numbers(_, Rank::Matrix))
    }

    pub fn width(self) -> Width {
        match self {
            Self::Numbers(width, _) => width,
            _ => Width::CELL,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.width().bytes * 8;
        match self {
            Self::Flag => f.write_str("a flag, with no value"),
            Self::String => f.write_str("one string"),
            Self::Strings { unique: true } => f.write_str("a list of different strings"),
            Self::Strings { unique: false } => f.write_str("a list of strings"),
            Self::Phandle => f.write_str("one phandle"),
            Self::PhandleArray => f.write_str("a list of phandles, each with its arguments"),
            Self::Address => f.write_str("a list of addresses and sizes"),
            Self::Numbers(_, Rank::Scalar) => write!(f, "one {bits}-bit number"),
            Self::Numbers(_, Rank::Array) => write!(f, "a list of {bits}-bit numbers"),
            Self::Numbers(_, Rank::Matrix) => write!(f, "rows of {bits}-bit numbers"),
        }
    }
}

/// The least and the most of something; a most of 0 is no limit.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Extent(pub u32, pub u32);

impl Extent {
    fn union(self, other: Self) -> Self {
        let most = if self.1 == 0 || other.1 == 0 { 0 } else { self.1.max(other.1) };
        Self(if most == 1 { 1 } else { self.0.min(other.0) }, most)
    }

    fn fixed(self) -> Option<usize> {
        (self.0 > 0 && self.0 == self.1).then_some(self.0 as usize)
    }

    fn holds(self, count: usize) -> bool {
        count >= self.0 as usize && (self.1 == 0 || count <= self.1 as usize)
    }
}

/// The sizes that a table has in all the bindings that declare it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub rows: Extent,
    pub columns: Extent,
}

impl Shape {
    pub fn union(self, other: Self) -> Self {
        Self { rows: self.rows.union(other.rows), columns: self.columns.union(other.columns) }
    }

    pub fn is_fixed(self) -> bool {
        self.rows.fixed().or(self.columns.fixed()).is_some()
    }

    pub fn least_numbers(self) -> usize {
        (self.rows.0 as usize).saturating_mul(self.columns.0.max(1) as usize)
    }

    /// The length of a row: the longest that gives an allowed table of `count` numbers.
    pub fn row_length(self, count: usize) -> usize {
        (1..=count)
            .find(|&rows| {
                count % rows == 0 && self.rows.holds(rows) && self.columns.holds(count / rows)
            })
            .map(|rows| count / rows)
            .or(self.columns.fixed())
            .unwrap_or(count / self.rows.fixed().unwrap_or(1))
            .max(1)
    }
}

/// All that the bindings say about how to read one name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Typing {
    pub kinds: Vec<Kind>,
    pub shape: Option<Shape>,
    /// The types are the name's own, not those of patterns.
    #[serde(skip)]
    pub is_named: bool,
}

impl Typing {
    pub fn add(&mut self, kind: Kind, shape: Option<Shape>) {
        if let Some(shape) = shape {
            self.shape = Some(self.shape.map_or(shape, |known| known.union(shape)));
        }
        let is_known = self.kinds.iter().any(|&known| {
            known == kind
                || known.is_text() && kind.is_text()
                || shape.is_some() && known.is_table()
        });
        if !is_known {
            self.kinds.push(kind);
        }
    }
}
