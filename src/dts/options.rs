//! How a source is to be compiled.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Read before the source and after it, as if by `#include`.
    pub prepended: Vec<PathBuf>,
    pub appended: Vec<PathBuf>,
    pub generated: Generated,
    /// For `__DATE__` and its kin; it outranks `SOURCE_DATE_EPOCH`.
    pub time: Option<u32>,
    /// Adds `__symbols__`, as `-@` does.
    pub symbols: bool,
    /// By default, the `reg` of the first CPU.
    pub boot_cpu: Option<u32>,
    /// Off, the source is read as dtc alone reads it.
    pub preprocess: bool,
    /// For an `.its`: `/incbin/` gives a payload, and reads nothing.
    pub payloads_on_disk: bool,
    /// Adds an alias for each label.
    pub aliases: bool,
    pub phandles: PhandleStyle,
    /// Gives a tree in spite of errors that are not fatal; they go to the report.
    pub force: bool,
    pub keep_spelling: bool,
    pub keep_history: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            include_dirs: Vec::new(),
            defines: Vec::new(),
            prepended: Vec::new(),
            appended: Vec::new(),
            generated: Generated::default(),
            time: None,
            symbols: false,
            boot_cpu: None,
            preprocess: true,
            payloads_on_disk: false,
            aliases: false,
            phandles: PhandleStyle::Standard,
            force: false,
            keep_spelling: false,
            keep_history: false,
        }
    }
}

/// What a project's build would have made for `#include` to find. It comes before all folders.
#[derive(Clone, Debug, Default)]
pub struct Generated {
    /// Each name, with its text.
    pub files: Vec<(PathBuf, String)>,
    /// Each name, with the folder that it stands for.
    pub links: Vec<(PathBuf, PathBuf)>,
}

/// Which property a node's number goes in.
#[derive(Clone, Copy, Debug)]
pub enum PhandleStyle {
    Standard,
    /// `linux,phandle`.
    Legacy,
    Both,
}
