//! A place in one of the user's files.

use std::path::PathBuf;

/// A file, a place in it if it is text, and how the reader got there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub file: PathBuf,
    pub position: Option<Position>,
    /// Macros and includes, innermost first, each with a phrase such as "included from".
    pub trail: Vec<(String, Location)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// How many characters to underline.
    pub length: u32,
    /// The line, without its end.
    pub text: String,
}

impl Location {
    pub fn file(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    /// The text that it underlines, if any.
    pub fn marked_text(&self) -> String {
        let Some(Position { column, length, text, .. }) = &self.position else {
            return String::new();
        };
        text.chars().skip(column.saturating_sub(1) as usize).take(*length as usize).collect()
    }

    pub fn line(&self) -> Option<u32> {
        self.position.as_ref().map(|position| position.line)
    }
}
