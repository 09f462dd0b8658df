//! Takes an image apart: every payload, and an `.its` that builds it again.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::inputs::files_of_checks;
use super::open::{self, Opened};
use super::scan::{self, Format, Found};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Advice, Finding, IoContext, Report, Result, Rule};
use crate::dts::{self, PrintOptions};
use crate::fit::format::{TIMESTAMP, VALUE};
use crate::fit::{hashes, Built, Fit, Layout};
use crate::payload::threads;
use crate::payload::{read_file, Outputs, Payload};
use crate::sign::WRITTEN_BY_SIGNER;
use crate::tree::NodeId;

const SOURCE_NAME: &str = "image.its";
/// Leaves room below the usual limit of 255 bytes for a number that tells twins apart.
const LONGEST_NAME: usize = 200;

/// What a build must be told, beside the source, to give the same image again.
pub struct Recipe {
    pub source: &'static str,
    pub timestamp: Option<u32>,
    pub layout: Layout,
    pub is_signed: bool,
}

/// `spell` gives the command that heads the source.
pub fn run(
    image: &Path,
    folder: &Path,
    ignore_hashes: bool,
    spell: fn(Recipe) -> String,
    report: &mut Report,
) -> Result<Vec<PathBuf>> {
    let files = match open::built(image)? {
        Opened::Fit(built) => {
            let fit = Fit::new(&built.tree);
            if !ignore_hashes {
                hashes::compare(&fit, &hashes::compute(&fit)?, report);
                report.gate()?;
            }
            let mut file_names = FileNames(HashSet::from([SOURCE_NAME.into()]));
            let parts: Vec<_> = fit
                .images
                .iter()
                .filter_map(|image| Some((image.id, image.data()?, file_names.name(image.name))))
                .collect();
            // The payloads are worth having even where no source can spell the image's names.
            let source = report.absorb(source(
                &built,
                parts.iter().map(|part| (part.0, part.2.clone().into())).collect(),
                spell,
            ));
            source
                .iter()
                .try_for_each(|text| refuse_users_source(&folder.join(SOURCE_NAME), text))?;
            let source = source.map(|text| [&text, stamp(&text).as_bytes()].concat());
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
            fallback.named_parts()
        }
        other => return Err(other.is_no_fit(image)),
    };
    write(Outputs::made_from(files_of_checks(None, report).chain([image])), folder, &files)
}

/// Writes each image that a flash dump holds, as it lies there.
pub fn from_dump(
    path: &Path,
    folder: &Path,
    ignore_hashes: bool,
    report: &mut Report,
) -> Result<Vec<PathBuf>> {
    let dump = Payload::open(path)?;
    let mut files = Vec::new();
    for found in scan::run(&dump, path, report)? {
        if found.state.is_sound() || ignore_hashes {
            files.push((name_in_dump(&found), dump.slice(found.offset, found.size)));
        } else {
            let (offset, state) = (found.offset, found.state.name());
            let text = format!("the image at {offset:#010x} is {state}, and is left out");
            report.note(text, &[Advice::ExtractDamaged]);
        }
    }
    report.gate()?;
    if files.is_empty() {
        let message = format!("all that {} holds is damaged or cut", path.display());
        let finding = Finding::new(Rule::Malformed, message).in_file(path);
        return Err(finding.advise(Advice::ExtractDamaged).into());
    }
    write(Outputs::made_from(files_of_checks(None, report).chain([path])), folder, &files)
}

fn name_in_dump(found: &Found) -> String {
    let ending = match found.format {
        Format::Fit => "itb",
        Format::Uimage => "uimage",
        Format::Dtb => "dtb",
    };
    let mark =
        if found.state.is_sound() { String::new() } else { format!("-{}", found.state.name()) };
    format!("{:#010x}{mark}.{ending}", found.offset)
}

/// Makes file names that stay inside the folder and differ from each other.
struct FileNames(HashSet<String>);

impl FileNames {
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
fn source(
    built: &Built,
    files: HashMap<NodeId, PathBuf>,
    spell: fn(Recipe) -> String,
) -> Result<Vec<u8>> {
    let (fit, mut tree) = (Fit::new(&built.tree), built.tree.clone());
    let command = spell(Recipe {
        source: SOURCE_NAME,
        timestamp: tree.root().cell(TIMESTAMP),
        layout: built.layout(),
        is_signed: fit.has_signature_nodes(),
    });

    // A build adds its properties first, so one that stands elsewhere must keep its place.
    let hash_values =
        fit.images.iter().flat_map(|image| image.hashes()).map(|hash| (hash.id, VALUE));
    for (node, name) in hash_values.chain([(NodeId::ROOT, TIMESTAMP)]) {
        if tree[node].properties.first().is_some_and(|first| first.name == name) {
            tree[node].remove(name);
        }
    }
    for signature in fit.signatures() {
        tree[signature.id]
            .properties
            .retain(|property| !WRITTEN_BY_SIGNER.contains(&property.name.as_str()));
    }
    let text = dts::print(&tree, &PrintOptions { incbin: files })?;
    Ok([format!("// {command}\n").as_bytes(), &text].concat())
}

/// The last line of an extracted source, by which a later run knows that nobody has changed it.
fn stamp(source: &[u8]) -> String {
    format!(
        "// `mkfit extract` replaces this file only while it is unchanged: {:08x}\n",
        crc32fast::hash(source)
    )
}

fn refuse_users_source(path: &Path, new: &[u8]) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let old = read_file(path, dts::limits::MAX_TEXT as u64)?;
    let (source, last_line) = old.split_at(old.len().saturating_sub(stamp(&[]).len()));
    if old == new || last_line == stamp(source).as_bytes() {
        return Ok(());
    }
    let message = format!("{} is not as mkfit extracted it, and would be lost", path.display());
    Err(Finding::new(Rule::Io, message)
        .in_file(path)
        .help("move it away, or name another folder")
        .into())
}

fn write(mut outputs: Outputs, folder: &Path, files: &[(String, Payload)]) -> Result<Vec<PathBuf>> {
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| folder.join(name)).collect();
    for path in &paths {
        if path.symlink_metadata().is_ok_and(|old| !old.is_file()) {
            return Err(io::Error::other("something other than a plain file has that name, and could lead outside the folder")).writing(path);
        }
    }
    std::fs::create_dir_all(folder).writing(folder)?;
    let task = Task::start("extracting", files.iter().map(|(_, data)| data.len()).sum());
    let write_one = |(path, (_, data)): (&PathBuf, &(String, Payload))| -> Result<Outputs> {
        let mut own = Outputs::default();
        own.write(path, data.clone())?;
        task.advance(data.len());
        Ok(own)
    };
    for own in threads::spread(&paths).zip(files).map(write_one).collect::<Result<Vec<_>>>()? {
        outputs.merge(own);
    }
    outputs.commit()?;
    Ok(paths)
}
