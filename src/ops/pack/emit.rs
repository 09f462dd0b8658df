//! The `.its` that builds the same image as a run of `pack`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::boards::Boards;
use super::image::{ImageData, Recipe};
use super::tree::PackedTree;
use crate::diagnostic::{IoContext, Result};
use crate::dts::{self, PrintOptions};
use crate::fit::format::{
    COMPRESS, COMPRESS_INITRAMFS, DATA, DEFINE, INCLUDE, INITRAMFS, SOURCE, SYMBOLS,
};
use crate::payload::{Payload, Piece};
use crate::tree::{NodeId, Tree, Value};

struct Emitter<'a> {
    path: &'a Path,
    /// The real folder that the source lies in.
    home: PathBuf,
    boards: &'a Boards,
    tree: Tree,
    options: PrintOptions,
    made: Vec<(PathBuf, Payload)>,
}

/// The source at `path`, then the payloads that it cannot make itself, which go in a folder beside
/// it. `alignment` is one that `pack` chose by itself, and `build` must be told.
pub(super) fn files(
    packed: &PackedTree,
    boards: &Boards,
    alignment: Option<u64>,
    path: &Path,
) -> Result<Vec<(PathBuf, Payload)>> {
    let home = path.with_file_name(".").canonicalize().writing(path)?;
    let (tree, options) = (packed.tree.clone(), PrintOptions::default());
    let mut emitter = Emitter { path, home, boards, tree, options, made: Vec::new() };
    for (node, data) in &packed.images {
        emitter.name_data(*node, data)?;
    }
    if packed.images.iter().any(|(node, _)| emitter.tree[*node].has(SOURCE)) {
        emitter.say_how_to_compile()?;
    }
    let comment = alignment.map(|unit| format!("/* Build this with --align {unit}. */\n"));
    let mut text = comment.unwrap_or_default().into_bytes();
    text.extend(dts::print(&emitter.tree, &emitter.options)?);
    emitter.made.insert(0, (path.into(), text.into()));
    Ok(emitter.made)
}

impl Emitter<'_> {
    fn name_data(&mut self, node: NodeId, data: &ImageData) -> Result<()> {
        // `build` gives symbols to whatever an overlay may be applied to.
        let compiles_alike = self.boards.options.symbols || !self.boards.has_overlays();
        match (whole_file(data.plain()), &data.recipe) {
            (Some(file), _) => {
                self.options.incbin.insert(node, relative(file, &self.home)?);
            }
            (None, Some(Recipe::Compile)) if compiles_alike && is_lasting(&data.path) => {
                self.replace_data(node, SOURCE, std::slice::from_ref(&data.path))?;
            }
            (None, Some(Recipe::Archive(initramfs)))
                if initramfs.paths.iter().all(|it| is_lasting(it)) =>
            {
                self.replace_data(node, INITRAMFS, &initramfs.paths)?;
                if let Some(compression) = initramfs.compression {
                    self.tree[node].set(COMPRESS_INITRAMFS, Value::string(compression.name()));
                }
            }
            _ => {
                self.freeze(node, data);
                return Ok(());
            }
        }
        if data.plain.is_some() {
            self.tree[node].set(COMPRESS, Value::default());
        }
        Ok(())
    }

    fn replace_data(&mut self, node: NodeId, property: &str, paths: &[PathBuf]) -> Result<()> {
        let names = self.names(paths)?;
        if let Some(data) = self.tree[node].properties.iter_mut().find(|it| it.name == DATA) {
            (data.name, data.value) = (property.into(), names);
        }
        Ok(())
    }

    fn freeze(&mut self, node: NodeId, data: &ImageData) {
        let mut folder: OsString = self.path.file_stem().unwrap_or_default().into();
        folder.push(".files");
        let name = Path::new(&folder).join(self.tree[node].name.as_str());
        self.made.push((self.path.with_file_name(&name), data.stored.clone()));
        self.options.incbin.insert(node, name);
    }

    fn say_how_to_compile(&mut self) -> Result<()> {
        let dts::Options { include_dirs, defines, symbols, .. } = &self.boards.options;
        let folders: Vec<PathBuf> = include_dirs.iter().filter(|it| it.is_dir()).cloned().collect();
        let folders = self.names(&folders)?;
        let defines = Value::strings(defines.iter().map(String::as_str));
        let root = &mut self.tree[NodeId::ROOT];
        for (property, value) in [(INCLUDE, folders), (DEFINE, defines)] {
            if !value.is_empty() {
                root.set(property, value);
            }
        }
        if *symbols {
            root.set(SYMBOLS, Value::default());
        }
        Ok(())
    }

    /// A list of strings, which need not be UTF-8.
    fn names(&self, paths: &[PathBuf]) -> Result<Value> {
        let mut bytes = Vec::new();
        for path in paths {
            bytes.extend(relative(path, &self.home)?.as_os_str().as_bytes());
            bytes.push(0);
        }
        Ok(bytes.into())
    }
}

/// Whether a later run can read it again, as it cannot a pipe.
fn is_lasting(path: &Path) -> bool {
    !path.starts_with("/dev") && !path.starts_with("/proc") && (path.is_file() || path.is_dir())
}

/// The user's file, if the payload is all of it and nothing else.
fn whole_file(payload: &Payload) -> Option<&Path> {
    let [Piece::Range { input, offset: 0, length }] = payload.pieces() else { return None };
    input
        .path()
        .filter(|path| is_lasting(path))
        .filter(|path| fs::metadata(path).is_ok_and(|file| file.len() == *length))
}

/// The way from the real folder `home` to `file`. The last name stays, as it may be a link that moves on.
fn relative(file: &Path, home: &Path) -> Result<PathBuf> {
    let name = file.file_name();
    let folder = if name.is_some() { file.with_file_name(".") } else { file.into() };
    let folder = folder.canonicalize().reading(file)?;
    let shared =
        folder.components().zip(home.components()).take_while(|(one, other)| one == other).count();
    let up = home.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(folder.components().skip(shared)).collect();
    Ok(if shared > 1 { way } else { folder }.join(name.unwrap_or(".".as_ref())))
}
