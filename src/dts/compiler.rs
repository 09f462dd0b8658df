//! Source to tree: preprocess, parse, resolve.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use typed_arena::Arena;

use super::limits::MAX_TEXT;
use super::resolve::{self, Compiled};
use super::session::Session;
use super::source::{Cache, File, Finder};
use super::spot::Spot;
use super::{parse, preprocess, Options};
use crate::diagnostic::{size, Error, IoContext, Report, Result, Rule};
use crate::payload::read_file;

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
        self.run(File::new(path, &read_file(path, MAX_TEXT as u64)?), true, report)
    }

    pub fn compile_stdin(&self, report: &mut Report) -> Result<Compiled> {
        let text = read_stdin(MAX_TEXT as u64)?;
        self.compile_text(Path::new("<stdin>"), &text, report)
    }

    /// Compiles text as if it lay in the file `name`.
    pub fn compile_text(&self, name: &Path, text: &[u8], report: &mut Report) -> Result<Compiled> {
        if text.len() > MAX_TEXT {
            let message = format!("the source is larger than {}", size(MAX_TEXT as u64));
            return Err(Error::new(Rule::Limit, name, message));
        }
        self.run(File::new(name, text), false, report)
    }

    fn run(&self, source: File, is_file: bool, report: &mut Report) -> Result<Compiled> {
        let (options, source) = (&self.options, Arc::new(source));
        let (files, names) = (Arena::new(), Arena::new());
        let home = options.preprocess.then(|| source.folder());
        let finder = Finder::new(&self.cache, options, home);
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
