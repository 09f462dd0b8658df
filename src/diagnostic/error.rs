//! The error of every operation: the findings that stopped it.

use std::path::Path;
use std::{fmt, io};

use super::{Advice, Finding, Location, Rule};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. `Display` gives the text that the command prints.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) findings: Vec<Finding>,
}

impl Error {
    /// Every finding of the run, warnings included.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// A stop whose reasons are in the run's `Report` already.
    pub(crate) fn reported() -> Self {
        Self { findings: Vec::new() }
    }

    pub(crate) fn new(rule: Rule, file: &Path, message: impl Into<String>) -> Self {
        Finding::new(rule, message).in_file(file).into()
    }

    /// `problem` follows the file's name, as in "is empty".
    pub(crate) fn of_file(rule: Rule, file: &Path, problem: impl fmt::Display) -> Self {
        Self::new(rule, file, format!("{} {problem}", file.display()))
    }

    /// For a front end, in the words of its own options.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Finding::new(Rule::Usage, message).into()
    }

    /// The request cannot be met on this input. The front end words the remedies.
    pub(crate) fn unmet(problem: impl Into<String>, ways_out: &[Advice]) -> Self {
        ways_out.iter().copied().fold(Finding::new(Rule::Usage, problem), Finding::advise).into()
    }

    /// Whether one of its findings is under this rule.
    pub(crate) fn is(&self, rule: Rule) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }

    /// Points the findings at the line that named the file which they are about.
    pub(crate) fn named_at(mut self, location: &Location) -> Self {
        for finding in self.findings.iter_mut().filter(|finding| finding.line().is_none()) {
            finding.location = location.clone();
        }
        self
    }
}

/// What stops the work is an error, whatever its rule's usual standing.
impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding.certain(true)] }
    }
}

/// Lets an error travel through `Read` and `Write`; `IoContext` takes it out again.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))
    }
}

impl std::error::Error for Error {}

/// Names the file in an I/O error.
pub trait IoContext<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| describe(error, "read", path))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|error| describe(error, "write", path))
    }
}

fn describe(error: io::Error, verb: &str, path: &Path) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| {
        let text = error.to_string();
        let cause = text.split(" (os error").next().unwrap_or(&text);
        Error::new(Rule::Io, path, format!("cannot {verb} {}: {cause}", path.display()))
    })
}
