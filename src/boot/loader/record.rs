//! What a walk records.

use std::ops::Range;

use crate::boot::{Part, Role};
use crate::diagnostic::{Advice, Rule};

/// A file whose address is not known is taken to lie here: on a multiple of 2 MiB, far from all else.
pub const SOMEWHERE: u64 = 1 << 62;

/// A range as the user knows it.
pub fn span(range: &Range<u64>) -> String {
    match range.start.checked_sub(SOMEWHERE) {
        Some(offset) if offset < u32::MAX.into() => {
            format!("offset {offset:#x}..{:#x}", range.end - SOMEWHERE)
        }
        _ => format!("{:#x}..{:#x}", range.start, range.end),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It is used where it lies.
    Keep,
    Copy,
    Unpack,
    Decrypt,
    /// An overlay is applied to its base.
    Apply,
    Move,
    /// A DTB grows as overlays are applied, or as the loader adds to it.
    Grow,
    /// A kernel clears its BSS.
    Clear,
    /// A zImage unpacks itself.
    UnpackSelf,
    Start,
}

impl Action {
    /// What it takes to bring a part to its address.
    pub fn loading(part: &Part) -> Self {
        if part.packing().is_some() {
            Self::Unpack
        } else {
            Self::Copy
        }
    }

    /// To follow a part's title, and be followed by a place.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Keep => "is used where it lies, at",
            Self::Copy => "is loaded to",
            Self::Unpack => "is unpacked to",
            Self::Decrypt => "is decrypted to",
            Self::Apply => "is applied to the DTB in",
            Self::Move => "is moved to",
            Self::Grow => "grows into",
            Self::Clear => "clears its BSS at",
            Self::UnpackSelf => "unpacks itself to",
            Self::Start => "is started at",
        }
    }
}

#[derive(Clone)]
pub struct Step<'a> {
    pub action: Action,
    pub role: Role,
    pub part: &'a Part<'a>,
    /// `None` where the loader finds room by itself.
    pub place: Option<Range<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    /// A part's bytes in the file.
    Stored,
    Loaded,
    /// Memory that a part takes beyond its bytes.
    Bss,
}

/// A stretch of RAM that holds something.
#[derive(Clone)]
pub struct Holding<'a> {
    pub held: Held,
    pub role: Role,
    pub part: &'a Part<'a>,
    pub range: Range<u64>,
    /// A later step, or the kernel, will read it.
    pub is_needed: bool,
}

/// Why a boot fails, or may.
pub struct Fault<'a> {
    pub rule: Rule,
    pub part: &'a Part<'a>,
    /// The part's label that is at fault.
    pub label: &'static str,
    /// The other part in it, if there is one.
    pub other: Option<(Role, &'a Part<'a>)>,
    /// To follow the part's title.
    pub problem: String,
    pub help: Option<String>,
    pub advice: Option<Advice>,
    /// In this scenario the boot surely fails.
    pub is_certain: bool,
}

impl Fault<'_> {
    pub fn certain(&mut self, is_certain: bool) -> &mut Self {
        self.is_certain = is_certain;
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub fn advise(&mut self, advice: Advice) -> &mut Self {
        self.advice = Some(advice);
        self
    }
}
