//! Reading one of the device trees that `pack` stores.

use std::path::{Path, PathBuf};

use super::files::SOURCES;
use super::image::{ImageData, Recipe};
use crate::content::BoardDtb;
use crate::diagnostic::{Report, Result, Rule};
use crate::dtb;
use crate::dts::Compiler;
use crate::ops::inputs::{has_extension, DeviceTree};
use crate::payload::digest::Algorithm;
use crate::payload::Spool;
use crate::tree::{overlay, Node, Tree, Value};

pub(super) struct DtbFile {
    pub identity: Identity,
    /// What an overlay sets on its base's root.
    pub sets: Identity,
    pub is_overlay: bool,
    pub data: ImageData,
    pub digest: Vec<u8>,
    pub inputs: Vec<PathBuf>,
}

/// What a root says of its board.
#[derive(Clone, Default)]
pub(super) struct Identity {
    pub model: Option<String>,
    pub compatible: Option<Value>,
}

impl Identity {
    fn of(root: &Node) -> Self {
        let model = root.value("model").map(|model| model.to_text().into_owned());
        let compatible = root.value("compatible").filter(|list| list.as_strings().next().is_some());
        Self { model: model.filter(|model| !model.is_empty()), compatible: compatible.cloned() }
    }

    fn set_by(overlay: &Tree) -> Self {
        let fragments = overlay.root().children().iter().copied();
        let of_root = fragments.filter(|&it| overlay[it].string("target-path") == Some("/"));
        let contents = of_root.filter_map(|fragment| overlay.child(fragment, "__overlay__"));
        contents.fold(Self::default(), |earlier, node| earlier.under(&Self::of(&overlay[node])))
    }

    pub fn under(self, later: &Self) -> Self {
        let Self { model, compatible } = later.clone();
        Self { model: model.or(self.model), compatible: compatible.or(self.compatible) }
    }
}

/// A board gets the `merged` overlays and the command line.
pub(super) fn read(
    path: &Path,
    compiler: &Compiler,
    merged: &[BoardDtb],
    command_line: Option<&str>,
    report: &mut Report,
) -> Result<DtbFile> {
    let is_changed = !merged.is_empty() || command_line.is_some();
    let mut inputs = Vec::new();
    let given = DeviceTree::open(path, compiler, report)?;
    if let (DeviceTree::Blob(bytes, file), false) = (&given, is_changed) {
        let keep = |name: &[u8]| name.starts_with(b"fragment") || name.ends_with(b"fixups__");
        let root = dtb::parse_root(bytes, keep).map_err(|error| error.about(path, Rule::BadDtb))?;
        let stored = file.clone().map_or_else(|| Spool::of(bytes, path), Ok)?;
        return Ok(DtbFile::new(&root, bytes, ImageData::new(stored, path), inputs));
    }
    let mut is_as_compiled =
        matches!(given, DeviceTree::Source(_)) && has_extension(path, &SOURCES);
    let mut board = given.into_board(path, &mut inputs)?;
    if is_changed && !overlay::is_overlay(board.tree()) {
        board.apply(merged, report)?;
        if let Some(text) = command_line {
            board.set_command_line(text);
        }
        is_as_compiled = false;
    }
    let bytes = board.to_bytes()?;
    let recipe = is_as_compiled.then_some(Recipe::Compile);
    let data = ImageData { recipe, ..ImageData::new(Spool::of(&bytes, path)?, path) };
    Ok(DtbFile::new(board.tree(), &bytes, data, inputs))
}

impl DtbFile {
    fn new(tree: &Tree, bytes: &[u8], data: ImageData, inputs: Vec<PathBuf>) -> Self {
        Self {
            identity: Identity::of(tree.root()),
            sets: Identity::set_by(tree),
            is_overlay: overlay::is_overlay(tree),
            data,
            digest: Algorithm::Sha256.digest(bytes),
            inputs,
        }
    }
}
