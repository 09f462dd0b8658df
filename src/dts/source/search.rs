//! Finds the files that a source names, and keeps those that many boards share.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{project, File};
use crate::diagnostic::{did_you_mean, listed, Advice, Finding, Result, Rule};
use crate::dts::limits::MAX_TEXT;
use crate::dts::options::Options;
use crate::payload::read_file;

/// Boards that share includes come one after another, so starting afresh costs little.
const MOST_CACHED_TEXT: usize = 16 << 20;
const MOST_NEIGHBOURS_COMPARED: usize = 10_000;

/// What compilations share.
#[derive(Default)]
pub struct Cache(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    /// `None` for a path that has no file.
    files: FxHashMap<OsString, Option<Arc<File>>>,
    size: usize,
    tree_folders: FxHashMap<PathBuf, Arc<[PathBuf]>>,
}

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Cached> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(&self, path: &Path) -> Result<Option<Arc<File>>> {
        if let Some(known) = self.lock().files.get(path.as_os_str()) {
            return Ok(known.clone());
        }
        let file = match is_there(path) {
            true => Some(Arc::new(File::new(path, &read_file(path, MAX_TEXT as u64)?))),
            false => None,
        };
        let mut cached = self.lock();
        if cached.size > MOST_CACHED_TEXT {
            (cached.files, cached.size) = Default::default();
        }
        cached.size += path.as_os_str().len() + file.as_ref().map_or(0, |file| file.text.len());
        Ok(cached.files.entry(path.into()).or_insert(file).clone())
    }

    fn tree_folders(&self, folder: &Path) -> Arc<[PathBuf]> {
        let mut cached = self.lock();
        cached
            .tree_folders
            .entry(folder.into())
            .or_insert_with(|| project::include_folders(folder).into())
            .clone()
    }
}

fn is_there(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_dir())
}

/// How a file is named, which decides where it is looked for.
#[derive(Clone, Copy)]
pub enum Directive<'a> {
    /// `#include "name"`, with the folder of the file that says so.
    Quoted(&'a Path),
    /// `#include <name>`.
    Angled,
    /// `#include_next`, with the file that says so.
    Next(&'a Path),
    /// `/include/` or `/incbin/`, with the folders of the file that the parser opened and of the
    /// one whose text it is; they differ in an `#include`.
    Dts(&'a Path, &'a Path),
}

/// One compilation's search.
pub struct Finder<'a> {
    cache: &'a Cache,
    options: &'a Options,
    /// The source's folder; none to search only where dtc alone would.
    home: Option<&'a Path>,
    tree: OnceCell<Arc<[PathBuf]>>,
    seen: FxHashSet<OsString>,
    /// Every file found, once each.
    pub dependencies: Vec<PathBuf>,
}

impl<'a> Finder<'a> {
    pub fn new(cache: &'a Cache, options: &'a Options, home: Option<&'a Path>) -> Self {
        let (seen, dependencies) = Default::default();
        Self { cache, options, home, tree: OnceCell::new(), seen, dependencies }
    }

    fn folders<'s>(&'s self, directive: Directive<'s>) -> impl Iterator<Item = &'s Path> {
        let (first, board, last) = match directive {
            Directive::Quoted(folder) => (Some(folder), None, None),
            Directive::Angled | Directive::Next(_) => (None, None, None),
            Directive::Dts(opened, written) => (Some(opened), self.home, Some(written)),
        };
        let tree = self.home.into_iter().flat_map(|home| {
            self.tree.get_or_init(|| self.cache.tree_folders(home)).iter().map(PathBuf::as_path)
        });
        let given = &self.options.include_dirs;
        let passed = match directive {
            Directive::Next(file) => given.iter().position(|folder| file.starts_with(folder)),
            _ => None,
        };
        let given = given[passed.map_or(0, |index| index + 1)..].iter().map(PathBuf::as_path);
        first.into_iter().chain(given).chain(board).chain(tree).chain(last)
    }

    pub fn depend_on(&mut self, path: &Path) {
        if !self.seen.contains(path.as_os_str()) {
            self.seen.insert(path.into());
            self.dependencies.push(path.into());
        }
    }

    pub fn source(&mut self, name: &[u8], directive: Directive) -> Result<Option<Arc<File>>> {
        let (name, generated) = (Path::new(OsStr::from_bytes(name)), &self.options.generated);
        if let Some((_, text)) = generated.files.iter().find(|(own, _)| own == name) {
            return Ok(Some(Arc::new(File::new(name, text.as_bytes()))));
        }
        let linked = (generated.links.iter())
            .filter_map(|(link, folder)| Some(folder.join(name.strip_prefix(link).ok()?)));
        let paths = linked.chain(self.folders(directive).map(|folder| folder.join(name)));
        let file = paths.map(|path| self.cache.open(&path)).find_map(Result::transpose);
        Ok(file.transpose()?.inspect(|file| self.depend_on(&file.path)))
    }

    pub fn data(&mut self, name: &[u8], directive: Directive) -> Option<PathBuf> {
        self.existing(name, directive).inspect(|path| self.depend_on(path))
    }

    fn existing(&self, name: &[u8], directive: Directive) -> Option<PathBuf> {
        let mut paths = self.folders(directive).map(|folder| folder.join(OsStr::from_bytes(name)));
        paths.find(|path| is_there(path))
    }

    /// Says where a file was looked for, and what may have been meant; `typed` has its escapes.
    pub fn missing(&self, name: &[u8], typed: &[u8], directive: Directive) -> Finding {
        let path = Path::new(OsStr::from_bytes(name));
        let mut folders: Vec<&Path> = Vec::new();
        for folder in self.folders(directive) {
            let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        let typed = String::from_utf8_lossy(typed);
        let mut finding =
            Finding::new(Rule::MissingFile, format!("cannot find the file `{typed}`"));
        if let Some(found) = folders.iter().map(|top| top.join(path)).find(|path| path.is_dir()) {
            return finding.help(format!("{} is a folder", found.display()));
        }
        if path.is_relative() && !folders.is_empty() {
            let places = listed(folders.iter().map(|folder| folder.display()), 8);
            finding = finding.help(format!("it is not in {places}"));
        }
        let advice = if typed.contains('\\') {
            let mended = typed.replace("\\\\", "/").replace('\\', "/");
            Some(format!("a backslash does not separate folders; write `{mended}`"))
        } else if typed.starts_with('~') || typed.contains('$') {
            Some("no shell reads this name, so `~` and `$` stand for themselves".into())
        } else {
            folders.iter().find_map(|folder| similar(&folder.join(path)))
        };
        if advice.is_none() && path.is_relative() {
            return finding.advise(Advice::AddIncludeFolder);
        }
        finding.maybe_help(advice)
    }
}

fn similar(path: &Path) -> Option<String> {
    let entries = path.parent()?.read_dir().ok()?.take(MOST_NEIGHBOURS_COMPARED);
    let names: Vec<String> =
        entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    did_you_mean(path.file_name()?.to_str()?, names.iter().map(String::as_str))
}
