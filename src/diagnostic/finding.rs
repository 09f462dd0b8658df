//! One thing that is wrong.

use std::path::{Path, PathBuf};

use super::{Location, Rule, Severity};

/// One thing that is wrong with an input. `Display` gives the text that the command prints.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) rule: &'static Rule,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) location: Location,
    pub(crate) node: Option<String>,
    pub(crate) binding: Option<String>,
    pub(crate) help: Vec<String>,
    /// The boards or configurations that share this finding.
    pub(crate) seen_in: Vec<String>,
}

impl Finding {
    /// The rule's name, as `--allow` and `mkfit explain` take it.
    pub fn rule(&self) -> &str {
        self.rule.name
    }

    /// Whether it stops the work.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The cause, in a sentence. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file that it is about; empty if it is about the options.
    pub fn file(&self) -> &Path {
        &self.location.file
    }

    /// The line in that file, from 1, if the file is text.
    pub fn line(&self) -> Option<u32> {
        self.location.line()
    }

    /// The full path of the node that it is about.
    pub fn node(&self) -> Option<&str> {
        self.node.as_deref()
    }

    pub(crate) fn new(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity,
            message: message.into(),
            location: Location::default(),
            node: None,
            binding: None,
            help: Vec::new(),
            seen_in: Vec::new(),
        }
    }

    pub(crate) fn at(self, location: Location) -> Self {
        Self { location, ..self }
    }

    pub(crate) fn in_file(self, file: impl Into<PathBuf>) -> Self {
        self.at(Location::file(file))
    }

    pub(crate) fn on_node(self, path: impl Into<String>) -> Self {
        Self { node: Some(path.into()), ..self }
    }

    pub(crate) fn with_binding(self, id: impl Into<String>) -> Self {
        Self { binding: Some(id.into()), ..self }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub(crate) fn maybe_help(mut self, help: Option<String>) -> Self {
        self.help.extend(help);
        self
    }

    pub(crate) fn seen_in(mut self, subject: impl Into<String>) -> Self {
        self.seen_in.push(subject.into());
        self
    }
}
