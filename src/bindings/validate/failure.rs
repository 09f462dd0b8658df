//! How a value fails a schema, before it is put into words.

use smallvec::SmallVec;

use crate::bindings::decode::Instance;
use crate::bindings::kind::Kind;
use crate::bindings::schema::{Bounds, JsonType, Literal, PatternId, Schema};

/// A node, or a property of it, or an item of that.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place<'a> {
    pub node: usize,
    pub property: Option<&'a str>,
    pub indexes: SmallVec<[usize; 2]>,
}

pub struct Failure<'a> {
    pub place: Place<'a>,
    pub instance: Instance<'a>,
    pub problem: Problem<'a>,
}

pub enum Problem<'a> {
    Forbidden,
    /// The schema, which names what is allowed, leaves no room for this member.
    Unexpected {
        schema: &'a Schema,
        unevaluated: bool,
    },
    /// The node must have one of these.
    Missing(Vec<&'a str>),
    Needs(&'a str),
    Kind(Kind),
    Type(&'a [JsonType]),
    Bits(u64),
    NotAmong(Vec<&'a Literal>),
    Range(Option<i128>, Option<i128>),
    MultipleOf(u64),
    Pattern(PatternId),
    Length(Bounds),
    Count(Bounds),
    MemberCount(Bounds),
    Repeats,
    Lacks(&'a Schema, Bounds),
    Name,
    /// The failures under each branch of `anyOf` or `oneOf`.
    NoForm(Vec<Vec<Failure<'a>>>),
    /// The branches of `oneOf` that hold.
    SeveralForms(Vec<&'a Schema>),
    Excluded(&'a Schema),
}

impl Failure<'_> {
    /// Whether a disabled node may fail so, being left for a board to complete.
    pub fn is_incompleteness(&self) -> bool {
        let is_gap = |failure: &Failure| {
            matches!(
                failure.problem,
                Problem::Missing(_) | Problem::Unexpected { unevaluated: true, .. }
            )
        };
        match &self.problem {
            Problem::NoForm(forms) => forms.iter().flatten().any(is_gap),
            _ => is_gap(self),
        }
    }

    /// Whether the base that an overlay is applied to might mend it.
    pub fn may_be_mended(&self) -> bool {
        match &self.problem {
            Problem::NoForm(forms) => forms.iter().any(|form| form.iter().all(Self::may_be_mended)),
            Problem::Needs(_) | Problem::MemberCount(_) => true,
            _ => self.is_incompleteness(),
        }
    }

    /// The node whose `status` can excuse it.
    pub fn judged_node(&self) -> Option<usize> {
        match (&self.problem, self.instance) {
            (Problem::Unexpected { .. }, _) => Some(self.place.node),
            (_, Instance::Node(node)) => Some(node),
            _ => None,
        }
    }

    pub fn is_about_type(&self) -> bool {
        matches!(self.problem, Problem::Kind(_) | Problem::Type(_) | Problem::Bits(_))
    }
}
