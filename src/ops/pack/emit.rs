//! The `.its` that builds the same image as a run of `pack`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::plan::Plan;
use crate::diagnostic::{IoContext, Result};
use crate::dts::{self, PrintOptions};
use crate::fit::format::COMPRESS;
use crate::payload::{refuse_overwriting, Output, Payload, Piece};
use crate::tree::Value;

/// A source that waits for its image to be built.
pub(super) struct Source {
    path: PathBuf,
    text: Output,
    /// Payloads that `pack` made, which go in a folder beside the source.
    made: Vec<(PathBuf, Payload)>,
}

pub(super) fn prepare(plan: &Plan, path: &Path, inputs: &[PathBuf]) -> Result<Source> {
    let mut folder = path.file_stem().unwrap_or_default().to_owned();
    folder.push(".files");
    let home = path.with_file_name(".").canonicalize().writing(path)?;
    let (mut tree, mut options, mut made) =
        (plan.tree.clone(), PrintOptions::default(), Vec::new());
    for (node, data) in &plan.images {
        let name = if let Some(file) = whole_file(&data.stored) {
            relative(file, &home)?
        } else if let Some(file) = data.plain.as_ref().and_then(whole_file) {
            tree[*node].set(COMPRESS, Value::default());
            relative(file, &home)?
        } else {
            let name = Path::new(&folder).join(tree[*node].name.as_str());
            made.push((path.with_file_name(&name), data.stored.clone()));
            name
        };
        options.incbin.insert(*node, name);
    }
    for output in made.iter().map(|(path, _)| path.as_path()).chain([path]) {
        refuse_overwriting(output, inputs.iter().map(PathBuf::as_path))?;
    }
    let text = Output::prepare(path, &dts::print(&tree, &options)?.into())?;
    Ok(Source { path: path.with_file_name(folder), text, made })
}

impl Source {
    pub(super) fn commit(self) -> Result<()> {
        if !self.made.is_empty() {
            fs::create_dir_all(&self.path).writing(&self.path)?;
        }
        self.made.iter().try_for_each(|(path, bytes)| Output::prepare(path, bytes)?.commit())?;
        self.text.commit()
    }
}

/// The user's file, if the payload is all of it and nothing else.
fn whole_file(payload: &Payload) -> Option<&Path> {
    let [Piece::Range { input, offset: 0, length }] = payload.pieces() else { return None };
    let is_lasting = |path: &&Path| !path.starts_with("/dev") && !path.starts_with("/proc");
    input
        .path()
        .filter(is_lasting)
        .filter(|path| fs::metadata(path).is_ok_and(|file| file.len() == *length))
}

/// The way from the real folder `home` to `file`. The last name stays, as it may be a link that moves on.
fn relative(file: &Path, home: &Path) -> Result<PathBuf> {
    let folder = file.with_file_name(".").canonicalize().reading(file)?;
    let shared =
        folder.components().zip(home.components()).take_while(|(one, other)| one == other).count();
    let up = home.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(folder.components().skip(shared)).collect();
    Ok(if shared > 1 { way } else { folder }.join(file.file_name().unwrap_or_default()))
}
