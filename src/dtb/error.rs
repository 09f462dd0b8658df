//! Why a blob could not be read.

use std::path::Path;

use crate::diagnostic::{Error, Rule};

/// Each text is a phrase to follow the blob's name.
#[derive(Debug)]
pub enum ReadError {
    Malformed(String),
    /// It passes one of mkfit's limits.
    TooLarge(String),
    /// The file behind it failed.
    Io(Error),
}

impl ReadError {
    /// `rule` is the one that a malformed blob breaks where the caller found it.
    #[cold]
    pub fn about(self, file: &Path, rule: Rule) -> Error {
        let (rule, problem) = match self {
            Self::Malformed(problem) => (rule, problem),
            Self::TooLarge(problem) => (Rule::Limit, problem),
            Self::Io(error) => return error,
        };
        Error::of_file(rule, file, problem)
    }
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Self::Io(error)
    }
}
