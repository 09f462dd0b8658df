//! One thing that is wrong.

use std::path::{Path, PathBuf};

use super::{Advice, Location, Rule, Standing};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Whether it boots depends on the board.
    Warning,
    /// It cannot boot, or is not what the source says.
    Error,
}

impl Severity {
    /// `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    /// What a rule's findings usually are.
    pub(crate) fn usual(rule: Rule) -> Self {
        match rule.standing() {
            Standing::Fatal | Standing::Error => Self::Error,
            Standing::Warning | Standing::Optional => Self::Warning,
        }
    }
}

/// The second line of a finding that is about two, such as the other claim on a pin.
#[derive(Clone, Debug)]
pub(crate) struct Related {
    pub note: String,
    pub location: Location,
    pub node: String,
}

/// One thing that is wrong with an input. `Display` gives the text that the command prints.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) rule: Rule,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) location: Location,
    pub(crate) node: Option<String>,
    pub(crate) related: Option<Box<Related>>,
    /// For a finding of the parser, which names no node, the one that its text stands in.
    pub(crate) written_in: Option<String>,
    pub(crate) binding: Option<String>,
    /// What tells it from its rule's other findings on the node, such as a property's name.
    pub(crate) subject: Option<String>,
    /// The rule under which an earlier release reported it. Options and baselines may name that.
    pub(crate) former_rule: Option<Rule>,
    /// The file in which an earlier release placed it.
    pub(crate) former_file: Option<PathBuf>,
    pub(crate) help: Vec<String>,
    pub(crate) advice: Vec<Advice>,
    /// The boards or configurations that share this finding.
    pub(crate) seen_in: Vec<String>,
    /// If it stands for many warnings of its rule: all of them, itself included.
    pub(crate) stands_for: Vec<Finding>,
}

impl Finding {
    /// The rule's name, as `--allow` and `mkfit explain` take it.
    pub fn rule(&self) -> &str {
        self.rule.name()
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

    pub(crate) fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: Severity::usual(rule),
            message: message.into(),
            location: Location::default(),
            node: None,
            related: None,
            written_in: None,
            binding: None,
            subject: None,
            former_rule: None,
            former_file: None,
            help: Vec::new(),
            advice: Vec::new(),
            seen_in: Vec::new(),
            stands_for: Vec::new(),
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

    pub(crate) fn related(self, note: String, location: Location, node: String) -> Self {
        Self { related: Some(Box::new(Related { note, location, node })), ..self }
    }

    pub(crate) fn written_in(self, path: String) -> Self {
        Self { written_in: Some(path), ..self }
    }

    pub(crate) fn with_binding(self, id: impl Into<String>) -> Self {
        Self { binding: Some(id.into()), ..self }
    }

    pub(crate) fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub(crate) fn formerly(self, former_rule: Option<Rule>, file: &Path) -> Self {
        Self { former_rule, former_file: Some(file.into()), ..self }
    }

    /// For the rule that makes it to say whether the fault is certain, or depends on the board.
    pub(crate) fn certain(self, is_certain: bool) -> Self {
        Self { severity: if is_certain { Severity::Error } else { Severity::Warning }, ..self }
    }

    pub(crate) fn advise(mut self, advice: Advice) -> Self {
        self.advice.push(advice);
        self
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
