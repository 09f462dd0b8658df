//! A compiled schema: a list of keywords, each of which must hold.

use std::hash::Hasher;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kind::Kind;

/// A place in the library's table of schemas, or of patterns.
pub type SchemaId = u32;
pub type PatternId = u32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Schema(pub Vec<Keyword>);

#[derive(Debug, Serialize, Deserialize)]
pub enum Keyword {
    Never,
    /// A `$ref` to a schema that is not there.
    Skipped,
    Ref(SchemaId),
    /// A `$ref` to a property type, with its definition if one is loaded.
    Typed(Kind, Option<SchemaId>),
    Type(Vec<JsonType>),
    Bits(u64),
    Among(Vec<Literal>),
    Range(Box<(Option<i128>, Option<i128>)>),
    MultipleOf(u64),
    Pattern(PatternId),
    Length(Bounds),
    Count(Bounds),
    Unique,
    /// Schemas for the first items, and one for the rest.
    Items(Vec<Schema>, Schema),
    Contains(Schema, Bounds),
    MemberCount(Bounds),
    Required(Vec<Word>),
    Needs(Word, Vec<Word>),
    When(Word, Schema),
    Members(Box<Members>),
    Names(Schema),
    Unevaluated(Schema),
    All(Vec<Schema>),
    Any(Vec<Schema>),
    One(Vec<Schema>),
    Not(Schema),
    /// The condition, `then` and `else`.
    If(Box<[Schema; 3]>),
}

impl Schema {
    pub fn is_never(&self) -> bool {
        matches!(self.0[..], [Keyword::Never])
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Members {
    /// Sorted by name.
    pub named: Vec<(Word, Schema)>,
    /// The union of the names' `Word::bit`.
    pub bits: u128,
    pub patterned: Vec<(PatternId, Schema)>,
    /// Each one's `Pattern::initial`. The list of vendors has a thousand, for every name.
    pub initials: Vec<u8>,
    pub others: Schema,
}

impl Members {
    pub fn get(&self, hash: u32, name: &str) -> Option<&Schema> {
        if self.bits & Word::bit(hash) == 0 {
            return None;
        }
        let start = self.named.partition_point(|(word, _)| word.hash < hash);
        let mut alike = self.named[start..].iter().take_while(|(word, _)| word.hash == hash);
        alike.find(|(word, _)| &*word.text == name).map(|(_, schema)| schema)
    }
}

/// A name that is quick to tell from others.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Word {
    pub hash: u32,
    pub text: Box<str>,
}

impl Word {
    pub fn new(text: &str) -> Self {
        Self { hash: Self::hash(text), text: text.into() }
    }

    pub fn hash(text: &str) -> u32 {
        let mut hasher = FxHasher::default();
        hasher.write(text.as_bytes());
        hasher.finish() as u32
    }

    /// Two sets of names that share no bit share no name.
    pub fn bit(hash: u32) -> u128 {
        1 << (hash % 128)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub least: u64,
    pub most: u64,
}

impl Bounds {
    pub fn holds(self, count: usize) -> bool {
        (self.least..=self.most).contains(&(count as u64))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    True,
    Number(i128),
    Text(Box<str>),
    List(Vec<Literal>),
    /// Such as `false`, which no property can be.
    Impossible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JsonType {
    Node,
    List,
    Text,
    Number,
    Flag,
    Null,
}

impl JsonType {
    /// The value of a `type` keyword.
    pub fn parse(value: &Value) -> Option<Vec<Self>> {
        let one = |name: &Value| match name.as_str()? {
            "object" => Some(Self::Node),
            "array" => Some(Self::List),
            "string" => Some(Self::Text),
            "integer" | "number" => Some(Self::Number),
            "boolean" => Some(Self::Flag),
            "null" => Some(Self::Null),
            _ => None,
        };
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .map(one)
            .collect()
    }
}
