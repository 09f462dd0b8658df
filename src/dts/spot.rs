//! A position in the source that is small enough for every token to carry.

/// A place in one reading of one file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub inclusion: u32,
    pub offset: u32,
}
