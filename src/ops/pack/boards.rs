//! Finding, reading and naming the device trees that `pack` is given.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::inputs::{has_extension, DeviceTree};
use super::{apply_overlay, Data, Request};
use crate::append::Board;
use crate::diagnostic::progress::Task;
use crate::diagnostic::{rule, Error, IoContext, Report, Result};
use crate::dtb;
use crate::dts::{self, Compiler};
use crate::payload::compress::Compression;
use crate::payload::digest::Algorithm;
use crate::payload::{Payload, Spool};
use crate::tree::{overlay, Tree, Value};

const BLOBS: [&str; 2] = ["dtb", "dtbo"];
pub(super) const SOURCES: [&str; 2] = ["dts", "dtso"];
/// U-Boot verifies no signature in an image with a path of about 200 bytes.
const MAX_NAME: usize = 100;

/// One file that was given or found.
pub(super) struct Entry {
    /// Unique, and fit for a node's name.
    pub name: String,
    pub model: Option<String>,
    pub compatible: Option<Value>,
    pub is_overlay: bool,
    /// Its index among `Boards::blobs`.
    pub blob: usize,
}

/// Bytes that one entry or several hold.
pub(super) struct Blob {
    /// The first of them.
    pub entry: usize,
    pub data: Data,
}

#[derive(Default)]
pub(super) struct Boards {
    /// Those of `--dtb`, then the overlays that every board gets.
    pub entries: Vec<Entry>,
    pub shared_overlays: usize,
    /// Whether sources were compiled with `-@`.
    pub have_symbols: bool,
    pub blobs: Vec<Blob>,
    pub inputs: Vec<PathBuf>,
}

struct Read {
    root: Entry,
    bytes: Payload,
    digest: Vec<u8>,
    inputs: Vec<PathBuf>,
}

pub(super) fn read(request: &Request, report: &mut Report) -> Result<Boards> {
    let mut paths = find(&request.dtbs)?;
    let has_overlays = !request.overlays.is_empty()
        || paths.iter().any(|path| has_extension(path, &["dtbo", "dtso"]));
    let symbols = request.source.symbols || has_overlays;
    let compiler = Compiler::new(dts::Options { symbols, ..request.source.clone() });
    let mut boards = Boards {
        inputs: [&paths[..], &request.overlays].concat(),
        have_symbols: symbols,
        ..Boards::default()
    };
    let mut merged = Vec::new();
    if request.merge_overlays {
        for path in &request.overlays {
            merged.push(
                DeviceTree::open(path, &compiler, report)?.into_board(path, &mut boards.inputs)?,
            );
        }
    } else {
        paths.extend(request.overlays.iter().cloned());
        boards.shared_overlays = request.overlays.len();
    }
    let task = Task::start("reading DTBs", paths.len() as u64);
    let read_one = |path: &PathBuf| {
        let mut own = report.fork();
        let read = read_file(path, &compiler, &merged, request.command_line.as_deref(), &mut own);
        task.advance(1);
        (read, own)
    };
    let outcomes: Vec<_> = paths.par_iter().map(read_one).collect();
    let (mut names, mut places) = (Names::default(), HashMap::new());
    for (path, (read, own)) in paths.iter().zip(outcomes) {
        report.merge(own, None);
        let Some(read) = report.absorb(read) else { continue };
        let blob = *places.entry(read.digest).or_insert(boards.blobs.len());
        if blob == boards.blobs.len() {
            boards
                .blobs
                .push(Blob { entry: boards.entries.len(), data: Data::new(read.bytes, path) });
        }
        boards.entries.push(Entry { name: names.claim(path), blob, ..read.root });
        boards.inputs.extend(read.inputs);
    }
    if boards.entries.len() < paths.len() {
        return Err(Error::reported());
    }
    let compression = request.compression.unwrap_or(Compression::None);
    let task = Task::start("compressing", boards.blobs.len() as u64);
    boards.blobs.par_iter_mut().try_for_each(|blob| {
        task.advance(1);
        blob.data.clone().compressed(compression).map(|data| blob.data = data)
    })?;
    Ok(boards)
}

fn read_file(
    path: &Path,
    compiler: &Compiler,
    merged: &[Board],
    command_line: Option<&str>,
    report: &mut Report,
) -> Result<Read> {
    let mut inputs = Vec::new();
    let (root, bytes, file) = match DeviceTree::open(path, compiler, report)? {
        DeviceTree::Blob(bytes, file) if merged.is_empty() && command_line.is_none() => {
            let keep = |name: &[u8]| name.starts_with(b"fragment") || name.ends_with(b"fixups__");
            (summary(&dtb::read_root(&bytes, path, keep)?), bytes, file)
        }
        given => {
            let mut board = given.into_board(path, &mut inputs)?;
            if !overlay::is_overlay(board.tree()) {
                merged.iter().try_for_each(|overlay| apply_overlay(&mut board, overlay.tree()))?;
                command_line.into_iter().for_each(|text| board.set_command_line(text));
            }
            (summary(board.tree()), board.to_bytes()?, None)
        }
    };
    let digest = Algorithm::Sha256.digest(&bytes);
    let spooled = || {
        let mut spool = Spool::new(path);
        spool.push(&bytes)?;
        spool.finish()
    };
    Ok(Read { root, bytes: file.map_or_else(spooled, Ok)?, digest, inputs })
}

fn summary(tree: &Tree) -> Entry {
    let root = tree.root();
    Entry {
        name: String::new(),
        model: root
            .value("model")
            .map(|model| model.to_text().into_owned())
            .filter(|model| !model.is_empty()),
        compatible: root
            .value("compatible")
            .filter(|list| list.as_strings().next().is_some())
            .cloned(),
        is_overlay: overlay::is_overlay(tree),
        blob: 0,
    }
}

/// Files in the order given, each once; a folder's in the byte order of their paths.
fn find(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in given {
        if path.is_dir() {
            paths.extend(search(path)?);
        } else {
            paths.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(std::path::absolute(path).unwrap_or_else(|_| path.clone())));
    Ok(paths)
}

fn search(top: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![top.to_path_buf()]);
    while let Some(folder) = pending.pop() {
        for item in fs::read_dir(&folder).reading(&folder)? {
            let item = item.reading(&folder)?;
            let path = item.path();
            if item.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if item.file_type().reading(&path)?.is_dir() {
                pending.push(path);
            } else if has_extension(&path, &BLOBS) || has_extension(&path, &SOURCES) {
                found.push(path);
            }
        }
    }
    // A build folder holds each board twice.
    let blobs = found.iter().filter(|path| has_extension(path, &BLOBS));
    let built: HashSet<PathBuf> = blobs.map(|path| path.with_extension("")).collect();
    found.retain(|path| has_extension(path, &BLOBS) || !built.contains(&path.with_extension("")));
    found.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    if found.is_empty() {
        let message =
            format!("the folder {} holds no .dtb, .dtbo, .dts or .dtso file", top.display());
        return Err(Error::new(&rule::IO, top, message));
    }
    Ok(found)
}

/// The names that are taken, each with the next number to try.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    /// The file's name less its extensions, with a number if an earlier file has that too.
    fn claim(&mut self, path: &Path) -> String {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = &file[..file.to_ascii_lowercase().rfind(".dt").unwrap_or(file.len())];
        let tame = |c: char| if c.is_ascii_alphanumeric() || ",._+-".contains(c) { c } else { '_' };
        let stem: String = stem.chars().map(tame).take(MAX_NAME).collect();
        let mut name = stem.clone();
        while self.0.contains_key(&name) {
            let number = self.0.entry(stem.clone()).or_default();
            *number += 1;
            name = format!("{stem}-{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
