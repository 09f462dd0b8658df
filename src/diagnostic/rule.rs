//! A rule names one kind of finding. The rules here belong to no single format.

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
}

/// One row of the rule table, which drives `--allow`, `explain` and `docs/rules.md`.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// The usual severity; a finding is milder where its evidence is weaker.
    pub severity: Severity,
    /// What it finds, why that is bad, and the fix.
    pub explanation: &'static str,
    /// What the board would have printed, if anything.
    pub console: Option<&'static str>,
    /// Whether it runs without `-W`.
    pub on_by_default: bool,
    /// Work cannot go on past it, so `--allow` does not apply.
    pub fatal: bool,
}

impl Rule {
    pub const fn error(name: &'static str, explanation: &'static str) -> Self {
        Self {
            name,
            severity: Severity::Error,
            explanation,
            console: None,
            on_by_default: true,
            fatal: false,
        }
    }

    pub const fn warning(name: &'static str, explanation: &'static str) -> Self {
        Self { severity: Severity::Warning, ..Self::error(name, explanation) }
    }

    pub const fn fatal(name: &'static str, explanation: &'static str) -> Self {
        Self { fatal: true, ..Self::error(name, explanation) }
    }

    pub const fn console(self, message: &'static str) -> Self {
        Self { console: Some(message), ..self }
    }

    pub const fn off_by_default(self) -> Self {
        Self { on_by_default: false, ..self }
    }
}

pub static IO: Rule = Rule::fatal(
    "io",
    "A file cannot be read or written, or it changed while mkfit was reading it. An older output is left as it was.",
);

pub static USAGE: Rule = Rule::fatal(
    "usage",
    "The options contradict each other, or lack a value that this input needs. mkfit exits 2.",
);

pub static LIMIT: Rule = Rule::fatal(
    "limit",
    "The input passes one of mkfit's limits, which lie well above real use. docs/limits.md lists them.",
);

pub static UNSUPPORTED: Rule = Rule::fatal(
    "unsupported",
    "The input asks for work that mkfit does not do, such as dm-verity. Passing it through untouched would give an image that is not what its source says.",
);

pub static MALFORMED: Rule = Rule::fatal(
    "malformed",
    "A DTB or an image is truncated, damaged or not of the format that the command reads.",
)
.console("Wrong Image Format for bootm command");

pub static RULES: &[&Rule] = &[&IO, &USAGE, &LIMIT, &UNSUPPORTED, &MALFORMED];
