//! The boards that `pack` is given: which DTBs it stores, and which of them each board gets.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::device_tree::{self, DtbFile, Identity};
use super::files;
use super::image::ImageData;
use super::request::{BoardFiles, Request};
use crate::boot::Target;
use crate::content::BoardDtb;
use crate::diagnostic::progress::Task;
use crate::diagnostic::{listed, Advice, Error, Finding, Report, Result, Rule};
use crate::dts::{self, Compiler};
use crate::ops::inputs::{has_extension, DeviceTree};
use crate::ops::naming::{stems, Names};
use crate::payload::compress::Compression;
use crate::payload::threads;

#[derive(Default)]
pub(super) struct Boards {
    pub blobs: Vec<Blob>,
    /// The boards, then each overlay that `bootm` may add by name.
    pub choices: Vec<Choice>,
    /// How the sources were compiled.
    pub options: dts::Options,
    pub inputs: Vec<PathBuf>,
}

/// Bytes that one file or several hold.
pub(super) struct Blob {
    /// Unique, and fit for a node's name.
    pub name: String,
    pub title: String,
    pub is_overlay: bool,
    pub data: ImageData,
}

impl Blob {
    pub fn node_name(&self) -> String {
        format!("fdt-{}", self.name)
    }
}

/// What becomes a configuration.
pub(super) struct Choice {
    pub name: String,
    pub title: String,
    pub identity: Identity,
    pub is_overlay: bool,
    /// Indices among the blobs: a base and its overlays, or an overlay alone.
    pub stack: Vec<usize>,
}

/// A file to read, with the overlays to merge into it.
struct Job {
    path: PathBuf,
    merged: Vec<PathBuf>,
    name: String,
}

/// Each distinct job, in the order of first mention.
#[derive(Default)]
struct Jobs {
    all: Vec<Job>,
    places: HashMap<Vec<PathBuf>, usize>,
    names: Names,
}

impl Jobs {
    /// Gives its index. `own` are those of the `merged` that count for its name.
    fn add(&mut self, path: &PathBuf, own: &[PathBuf], shared: &[PathBuf]) -> usize {
        let named = || [path].into_iter().chain(own);
        let key = named().chain(shared).map(|path| files::identity(path)).collect();
        *self.places.entry(key).or_insert_with(|| {
            let name = self.names.claim(&stems(named()));
            self.all.push(Job { path: path.clone(), merged: [own, shared].concat(), name });
            self.all.len() - 1
        })
    }
}

/// A job's result.
struct Stored {
    file: DtbFile,
    name: String,
    blob: usize,
}

pub(super) fn read(request: &Request, target: &Target, report: &mut Report) -> Result<Boards> {
    let mut boards = Boards::default();
    let found = files::find(&request.dtbs, &mut boards.inputs)?;
    let has_overlays = request.all_overlays().next().is_some()
        || found.iter().any(|path| has_extension(path, &["dtbo", "dtso"]));
    let symbols = request.source.symbols || has_overlays;
    boards.options = dts::Options { symbols, ..request.source.clone() };
    let plain = |base| BoardFiles { name: None, base, overlays: Vec::new() };
    let wanted: Vec<BoardFiles> =
        found.into_iter().map(plain).chain(request.boards.clone()).collect();
    boards.inputs.extend(wanted.iter().map(|it| &it.base).chain(request.all_overlays()).cloned());

    let (jobs, stacks) = plan(&wanted, request);
    let stored = boards.store(jobs, request, report)?;
    let first_of_family = wanted.len() - request.boards.len();
    for (index, (board, stack)) in wanted.iter().zip(stacks).enumerate() {
        let stack: Vec<&Stored> = stack.into_iter().map(|job| &stored[job]).collect();
        // `bootm` adds an overlay to the boards; none boots by itself.
        if stack[0].file.is_overlay && (index >= first_of_family || request.is_for_spl()) {
            return Err(no_base(&board.base));
        }
        boards.choices.push(Choice::new(board, &stack));
    }
    if boards.choices.iter().all(|choice| choice.is_overlay) && !wanted.is_empty() {
        return Err(no_base(&wanted[0].base));
    }
    boards.choices.sort_by_key(|choice| choice.is_overlay);
    boards.compress(request.compression.unwrap_or(Compression::None), target)?;
    Ok(boards)
}

fn no_base(path: &Path) -> Error {
    let message = format!("{} is an overlay, and there is no board to apply it to", path.display());
    Finding::new(Rule::OverlayFails, message).in_file(path).advise(Advice::GiveBoardDtb).into()
}

/// The jobs, and for each board the indices of its own.
fn plan(wanted: &[BoardFiles], request: &Request) -> (Vec<Job>, Vec<Vec<usize>>) {
    let mut jobs = Jobs::default();
    let mut stacks: Vec<Vec<usize>> = Vec::new();
    for BoardFiles { base, overlays, .. } in wanted {
        let (own, shared) = if request.merge_overlays {
            (&overlays[..], &request.overlays[..])
        } else {
            Default::default()
        };
        stacks.push(vec![jobs.add(base, own, shared)]);
    }
    if !request.merge_overlays {
        for (board, stack) in wanted.iter().zip(&mut stacks) {
            let overlays = board.overlays.iter().chain(&request.overlays);
            stack.extend(overlays.map(|path| jobs.add(path, &[], &[])));
        }
    }
    (jobs.all, stacks)
}

impl Choice {
    fn new(board: &BoardFiles, stack: &[&Stored]) -> Self {
        let base = stack[0];
        let own = stack.get(1..=board.overlays.len()).unwrap_or_default();
        let names = || own.iter().map(|overlay| overlay.name.as_str());
        let joined =
            || [base.name.as_str()].into_iter().chain(names()).collect::<Vec<_>>().join("-");
        let name = board.name.clone().unwrap_or_else(joined);
        let set = own.iter().fold(Identity::default(), |set, it| set.under(&it.file.sets));
        let title = match (&set.model, &base.file.identity.model) {
            (Some(model), _) => model.clone(),
            (None, Some(model)) if own.is_empty() => model.clone(),
            (None, Some(model)) => format!("{model} with {}", listed(names(), usize::MAX)),
            (None, None) => name.clone(),
        };
        let is_overlay = base.file.is_overlay;
        let count = if is_overlay { 1 } else { stack.len() };
        let stack = stack[..count].iter().map(|it| it.blob).collect();
        Self { name, title, identity: base.file.identity.clone().under(&set), is_overlay, stack }
    }
}

impl Boards {
    /// Reads all files at once. Equal bytes are kept once.
    fn store(
        &mut self,
        jobs: Vec<Job>,
        request: &Request,
        report: &mut Report,
    ) -> Result<Vec<Stored>> {
        let compiler = Compiler::new(self.options.clone());
        let overlays = self.read_merged(&jobs, &compiler, report)?;
        let outcomes = threads::spread_reporting("reading DTBs", &jobs, report, |job, own| {
            let merged: Vec<BoardDtb> = job.merged.iter().map(|it| overlays[it].clone()).collect();
            device_tree::read(&job.path, &compiler, &merged, request.command_line.as_deref(), own)
        });
        let (count, mut stored, mut places) = (jobs.len(), Vec::new(), HashMap::new());
        for (Job { name, .. }, (file, own)) in jobs.into_iter().zip(outcomes) {
            report.merge(own, None);
            let Some(mut file) = report.absorb(file) else { continue };
            let blob = *places.entry(file.digest.clone()).or_insert(self.blobs.len());
            if blob == self.blobs.len() {
                let title = file.identity.model.clone().unwrap_or_else(|| name.clone());
                let (is_overlay, data) = (file.is_overlay, file.data.clone());
                self.blobs.push(Blob { name: name.clone(), title, is_overlay, data });
            }
            self.inputs.append(&mut file.inputs);
            stored.push(Stored { file, name, blob });
        }
        if stored.len() < count {
            return Err(Error::reported());
        }
        Ok(stored)
    }

    fn read_merged(
        &mut self,
        jobs: &[Job],
        compiler: &Compiler,
        report: &mut Report,
    ) -> Result<HashMap<PathBuf, BoardDtb>> {
        let mut overlays = HashMap::new();
        for path in jobs.iter().flat_map(|job| &job.merged) {
            if !overlays.contains_key(path) {
                let overlay = DeviceTree::open(path, compiler, report)?;
                overlays.insert(path.clone(), overlay.into_board(path, &mut self.inputs)?);
            }
        }
        Ok(overlays)
    }

    fn compress(&mut self, compression: Compression, target: &Target) -> Result<()> {
        let task = Task::start("compressing", self.blobs.len() as u64);
        threads::want(self.blobs.len());
        self.blobs.par_iter_mut().try_for_each(|blob| {
            task.advance(1);
            // From 2025.04 on, U-Boot does not unpack an overlay.
            if !blob.is_overlay {
                blob.data = blob.data.clone().compressed(compression, target)?;
            }
            Ok(())
        })
    }

    pub fn has_overlays(&self) -> bool {
        self.blobs.iter().any(|blob| blob.is_overlay)
    }
}
