//! Source to tree: preprocess, parse, resolve.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::limits::MAX_TEXT;
use super::session::Session;
use super::shelf::Shelf;
use super::source::{Cache, File, Finder, Spot};
use super::{parse, preprocess, resolve, Spelling};
use crate::diagnostic::{rule, size, Error, IoContext, Report, Result};
use crate::payload::read_file;
use crate::tree::Tree;

#[derive(Clone, Debug)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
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
}

impl Default for Options {
    fn default() -> Self {
        Self {
            include_dirs: Vec::new(),
            defines: Vec::new(),
            symbols: false,
            boot_cpu: None,
            preprocess: true,
            payloads_on_disk: false,
            aliases: false,
            phandles: PhandleStyle::Standard,
            force: false,
            keep_spelling: false,
        }
    }
}

/// Which property a node's number goes in.
#[derive(Clone, Copy, Debug)]
pub enum PhandleStyle {
    Standard,
    /// `linux,phandle`.
    Legacy,
    Both,
}

pub struct Compiled {
    pub tree: Tree,
    /// The source, if it is a file, then each file that it includes or embeds.
    pub dependencies: Vec<PathBuf>,
    pub spelling: Spelling,
}

/// Compiles any number of sources, on any threads, and reads the includes that they share once.
pub struct Compiler {
    options: Options,
    prelude: Arc<File>,
    cache: Cache,
}

/// Through the descriptor, which may be a terminal or a socket, where `/dev/stdin` would not do.
fn read_stdin(limit: u64) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    std::io::stdin().take(limit + 1).read_to_end(&mut text).reading(Path::new("<stdin>"))?;
    Ok(text)
}

impl Compiler {
    pub fn new(options: Options) -> Self {
        let prelude = Arc::new(preprocess::prelude(&options.defines));
        Self { options, prelude, cache: Cache::default() }
    }

    /// Errors come back; warnings go to `report`.
    pub fn compile(&self, path: &Path, report: &mut Report) -> Result<Compiled> {
        self.run(File::new(path, read_file(path, MAX_TEXT as u64)?), true, report)
    }

    pub fn compile_stdin(&self, report: &mut Report) -> Result<Compiled> {
        let text = read_stdin(MAX_TEXT as u64)?;
        self.compile_text(Path::new("<stdin>"), &text, report)
    }

    /// Compiles text as if it lay in the file `name`.
    pub fn compile_text(&self, name: &Path, text: &[u8], report: &mut Report) -> Result<Compiled> {
        if text.len() > MAX_TEXT {
            let message = format!("the source is larger than {}", size(MAX_TEXT as u64));
            return Err(Error::new(&rule::LIMIT, name, message));
        }
        self.run(File::new(name, text.into()), false, report)
    }

    fn run(&self, source: File, is_file: bool, report: &mut Report) -> Result<Compiled> {
        let (options, source) = (&self.options, Arc::new(source));
        let (files, names) = (Shelf::new(), Shelf::new());
        let home = options.preprocess.then(|| source.folder());
        let finder = Finder::new(&self.cache, &options.include_dirs, home);
        let mut session = Session::new(options, finder, &files, report);
        if is_file {
            session.finder.depend_on(&source.path);
        }
        let preprocessed;
        let text = if self.needs_preprocessor(&source) {
            preprocessed = preprocess::run(&mut session, source.clone(), self.prelude.clone())?;
            &preprocessed
        } else {
            session.enter(source.clone(), None, false)?;
            session.map.note(1, Spot::default(), 0);
            &source.text
        };
        let draft = parse::run(&mut session, text, source.folder(), &names)?;
        resolve::run(session, draft)
    }

    /// An `.its` that uses no macros is read exactly as mkimage reads it.
    fn needs_preprocessor(&self, source: &File) -> bool {
        let Options { preprocess, payloads_on_disk, defines, .. } = &self.options;
        *preprocess && (!payloads_on_disk || !defines.is_empty() || source.scan().has_directives())
    }
}
