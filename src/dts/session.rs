//! What the phases of one compilation share.

use std::sync::Arc;

use typed_arena::Arena;

use super::limits::{MAX_INCLUDE_DEPTH, MAX_INCLUSIONS, MAX_TEXT, MAX_WARNINGS};
use super::source::{File, Finder, Inclusion, SourceMap};
use super::spot::Spot;
use super::Options;
use crate::diagnostic::{size, Error, Finding, Report, Result, Rule};
use crate::tree::Locate;

pub struct Session<'a> {
    pub options: &'a Options,
    pub finder: Finder<'a>,
    pub map: SourceMap,
    pub report: &'a mut Report,
    /// Keeps each file alive for the whole compilation, so that tokens and names can borrow from it.
    files: &'a Arena<Arc<File>>,
    text_read: usize,
    warnings: usize,
}

impl<'a> Session<'a> {
    pub fn new(
        options: &'a Options,
        finder: Finder<'a>,
        files: &'a Arena<Arc<File>>,
        report: &'a mut Report,
    ) -> Self {
        Self {
            options,
            finder,
            map: SourceMap::default(),
            report,
            files,
            text_read: 0,
            warnings: 0,
        }
    }

    /// Begins a reading of `file`, and gives its number.
    pub fn enter(
        &mut self,
        file: Arc<File>,
        from: Option<Spot>,
        preprocessed: bool,
    ) -> Result<(&'a File, u32)> {
        self.text_read += file.text.len();
        if let Some(from) = from {
            self.check_limits(&file, from)?;
        }
        self.map.inclusions.push(Inclusion { file: file.clone(), from, preprocessed });
        let file: &'a Arc<File> = self.files.alloc(file);
        Ok((file, self.map.inclusions.len() as u32 - 1))
    }

    fn check_limits(&self, file: &File, from: Spot) -> Result<()> {
        let includer = |spot: &Spot| self.map.inclusions[spot.inclusion as usize].from;
        let chain = || std::iter::successors(Some(from), includer);
        let excess = if chain().count() > MAX_INCLUDE_DEPTH {
            format!("includes nest more than {MAX_INCLUDE_DEPTH} deep")
        } else if self.map.inclusions.len() > MAX_INCLUSIONS {
            format!("the source includes files more than {MAX_INCLUSIONS} times")
        } else if self.text_read > MAX_TEXT {
            format!("the source and its includes are more than {}", size(MAX_TEXT as u64))
        } else {
            return Ok(());
        };
        let again = chain().any(|at| self.map.file(at.inclusion).real_path() == file.real_path());
        let cycle = format!("{} includes itself, in a cycle: ", file.plain_path().display());
        let message = if again { cycle + &excess } else { excess };
        Err(Finding::new(Rule::Limit, message).at(self.map.locate_spot(from, 0)).into())
    }

    /// Reports a warning, unless there have been too many to read.
    #[cold]
    pub fn warn(&mut self, warning: impl FnOnce(&Self) -> Finding) {
        if self.warnings < MAX_WARNINGS {
            self.warnings += 1;
            let warning = warning(self);
            self.report.add(warning);
        }
    }

    /// A finding at an offset in the parser's text.
    #[cold]
    pub fn finding(&self, rule: Rule, at: u32, message: impl Into<String>) -> Finding {
        Finding::new(rule, message).at(self.map.locate(at))
    }

    #[cold]
    pub fn past_limit(&self, at: u32, what: impl std::fmt::Display) -> Error {
        self.finding(Rule::Limit, at, format!("the source has more than {what}")).into()
    }
}
