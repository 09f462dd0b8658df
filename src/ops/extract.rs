//! Takes an image apart: every payload, and an `.its` that builds it again.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::open::{self, Opened};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{IoContext, Report, Result};
use crate::dts::{self, PrintOptions};
use crate::fit::format::TIMESTAMP;
use crate::fit::{hashes, Built, Fit};
use crate::payload::{refuse_overwriting, Output, Payload};
use crate::sign::WRITTEN_BY_SIGNER;
use crate::tree::NodeId;

const SOURCE_NAME: &str = "image.its";
/// Leaves room below the usual limit of 255 bytes for a number that tells twins apart.
const LONGEST_NAME: usize = 200;

pub fn run(
    image: &Path,
    folder: &Path,
    ignore_hashes: bool,
    report: &mut Report,
) -> Result<Vec<PathBuf>> {
    let files = match open::built(image)? {
        Opened::Fit(built) => {
            let fit = Fit::new(&built.tree);
            if !ignore_hashes {
                hashes::compare(&fit, &hashes::compute(&fit)?, report);
                report.gate()?;
            }
            let mut namer = Namer(HashSet::from([SOURCE_NAME.into()]));
            let parts: Vec<_> = fit
                .images
                .iter()
                .filter_map(|image| Some((image.id, image.data()?, namer.name(image.name))))
                .collect();
            // The payloads are worth having even where no source can spell the image's names.
            let source = report.absorb(source(
                &built,
                parts.iter().map(|part| (part.0, part.2.clone().into())).collect(),
            ));
            parts
                .into_iter()
                .map(|(_, data, name)| (name, data))
                .chain(source.map(|text| (SOURCE_NAME.into(), text.into())))
                .collect()
        }
        Opened::Fallback(fallback) => {
            if !ignore_hashes {
                fallback.verify(report)?;
                report.gate()?;
            }
            fallback.parts()
        }
        other => return Err(other.is_no_fit(image)),
    };
    write(image, folder, &files)
}

/// Makes file names that stay inside the folder and differ from each other.
struct Namer(HashSet<String>);

impl Namer {
    fn name(&mut self, node: &str) -> String {
        let is_safe = |c: char| c.is_ascii_alphanumeric() || ",._+-@".contains(c);
        let mut base: String =
            node.chars().take(LONGEST_NAME).map(|c| if is_safe(c) { c } else { '_' }).collect();
        if base.is_empty() || base.starts_with('.') {
            base.insert(0, '_');
        }
        let numbered = (self.0.len()..).map(|number| format!("{base}~{number}"));
        [base.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.0.insert(name.to_lowercase()))
            .unwrap_or(base.clone())
    }
}

/// The image's tree without what a build adds, under a comment with the command that does so.
fn source(built: &Built, files: HashMap<NodeId, PathBuf>) -> Result<Vec<u8>> {
    let (fit, mut tree) = (Fit::new(&built.tree), built.tree.clone());
    let layout = built.layout();
    let mut command = format!("// mkfit build {SOURCE_NAME}");
    let options = [
        tree.root().cell(TIMESTAMP).map(|time| format!("--timestamp {time}")),
        layout.external.then(|| "--external".into()),
        layout.alignment.map(|unit| format!("--align {unit:#x}")),
        layout.position.map(|position| format!("--position {position:#x}")),
        fit.signatures().next().map(|_| "-k KEYDIR".into()),
    ];
    options.into_iter().flatten().for_each(|option| command.extend([" ", &option]));

    // A build adds its properties first, so one that stands elsewhere must keep its place.
    let hash_values =
        fit.images.iter().flat_map(|image| image.hashes()).map(|hash| (hash, "value"));
    for (node, name) in hash_values.chain([(NodeId::ROOT, TIMESTAMP)]) {
        if tree[node].properties.first().is_some_and(|first| first.name == name) {
            tree[node].remove(name);
        }
    }
    for (_, signature) in fit.signatures() {
        tree[signature]
            .properties
            .retain(|property| !WRITTEN_BY_SIGNER.contains(&property.name.as_str()));
    }
    let text = dts::print(&tree, &PrintOptions { incbin: files })?;
    Ok([command.as_bytes(), b"\n", &text].concat())
}

fn write(image: &Path, folder: &Path, files: &[(String, Payload)]) -> Result<Vec<PathBuf>> {
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| folder.join(name)).collect();
    for path in &paths {
        refuse_overwriting(path, [image])?;
        if path.symlink_metadata().is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("something other than a plain file has that name, and could lead outside the folder")).writing(path);
        }
    }
    std::fs::create_dir_all(folder).writing(folder)?;
    let task = Task::start("extracting", files.iter().map(|(_, data)| data.len()).sum());
    paths.par_iter().zip(files).try_for_each(|(path, (_, data))| {
        Output::prepare(path, data)?.commit().map(|()| task.advance(data.len()))
    })?;
    Ok(paths)
}
