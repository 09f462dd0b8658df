//! Our additions to an `.its` that make an image's data: `mkfit,source`, `mkfit,initramfs` and
//! `mkfit,compress`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::named_files;
use crate::boot::Role;
use crate::check;
use crate::diagnostic::{did_you_mean, listed, Error, Finding, Report, Result, Rule};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiled, Compiler};
use crate::fit::format::{
    ALLOW, COMPRESS, COMPRESS_INITRAMFS, DATA, EXTENSION_PREFIX, IMAGE_EXTENSIONS, INITRAMFS,
    LOAD_AUTO, SOURCE,
};
use crate::fit::{Fit, Image};
use crate::ops::inputs::Initramfs;
use crate::payload::compress::{compress, Compression};
use crate::payload::threads;
use crate::payload::{Payload, Spool};
use crate::tree::{NodeId, Tree};

/// The images that were compiled from source.
pub(super) struct BoardSources {
    /// Without symbols, and with.
    compilers: [Compiler; 2],
    sources: HashMap<NodeId, Source>,
}

pub(super) struct Source {
    pub path: PathBuf,
    pub with_symbols: bool,
}

/// What the additions have read.
#[derive(Default)]
pub(super) struct Reading {
    pub files: Vec<PathBuf>,
    /// The archives and folders that became an initramfs.
    pub initramfs: Vec<PathBuf>,
}

/// Gives each image its `data`. An image that fails keeps its additions, and the report fails.
pub(super) fn make_data(
    tree: &mut Tree,
    options: &dts::Options,
    report: &mut Report,
) -> (Option<BoardSources>, Reading) {
    let (fit, mut reading) = (Fit::new(tree), Reading::default());
    let asks = |image: &&Image| extensions_of(image).any(|name| name != LOAD_AUTO);
    let images: Vec<Image> = fit.images.iter().filter(asks).copied().collect();
    if images.is_empty() {
        return (None, reading);
    }
    let boards = BoardSources::new(find_sources(&fit, options, report), options);

    let outcomes = report.timed("prepare", |report| {
        threads::spread_reporting("preparing", &images, report, |&image, own| {
            let (tree, boards) = (fit.tree, &boards);
            let mut maker = DataMaker { tree, image, boards, options, reading: Reading::default() };
            let data = maker.run(own);
            (image.id, own.absorb(data), maker.reading)
        })
    });
    for ((image, data, read), own) in outcomes {
        report.merge(own, Some(&tree[image].name));
        let Some(data) = data else { continue };
        let node = &mut tree[image];
        for property in &mut node.properties {
            if [SOURCE, INITRAMFS].contains(&property.name.as_str()) {
                property.name = DATA.into();
            }
        }
        node.remove(COMPRESS);
        node.remove(COMPRESS_INITRAMFS);
        node.set(DATA, data);
        reading.files.extend(read.files);
        reading.initramfs.extend(read.initramfs);
    }
    (Some(boards), reading)
}

fn extensions_of<'a>(image: &Image<'a>) -> impl Iterator<Item = &'a str> {
    let names = image.node.properties.iter().map(|property| property.name.as_str());
    names.filter(|name| name.starts_with(EXTENSION_PREFIX))
}

impl BoardSources {
    pub fn new(sources: HashMap<NodeId, Source>, options: &dts::Options) -> Self {
        let compilers = [false, true].map(|symbols| {
            Compiler::new(dts::Options { symbols, payloads_on_disk: false, ..options.clone() })
        });
        Self { compilers, sources }
    }

    pub fn compile(&self, image: NodeId, report: &mut Report) -> Option<Result<Compiled>> {
        let Source { path, with_symbols } = self.sources.get(&image)?;
        Some(self.compilers[usize::from(*with_symbols)].compile(path, report))
    }
}

/// Makes the data of one image.
struct DataMaker<'a> {
    tree: &'a Tree,
    image: Image<'a>,
    boards: &'a BoardSources,
    options: &'a dts::Options,
    reading: Reading,
}

impl DataMaker<'_> {
    fn run(&mut self, report: &mut Report) -> Result<Payload> {
        self.refuse_misuse()?;
        let (image, node) = (self.image, self.image.node);
        let data = match self.boards.compile(image.id, report) {
            Some(compiled) => self.dtb(compiled?, report)?,
            None if node.has(SOURCE) => return Err(Error::reported()),
            None if node.has(INITRAMFS) => self.initramfs(report)?,
            None => image.data().ok_or_else(|| self.fault(COMPRESS, "has no data to compress"))?,
        };
        let Some(value) = node.value(COMPRESS) else { return Ok(data) };
        if !value.is_empty() || image.compression().is_none() {
            let problem = format!(
                "needs `{COMPRESS};` with no value, and a known algorithm in `compression`"
            );
            return Err(self.fault(COMPRESS, &problem).into());
        }
        match image.packing() {
            Some(compression) => compress(&data, compression, &self.tree.file()),
            None => Ok(data),
        }
    }

    fn fault(&self, property: &str, problem: &str) -> Finding {
        let message = format!("image `{}` {problem}", self.image.name);
        self.tree.finding_at(Rule::Unsupported, self.image.id, property, message)
    }

    fn refuse_misuse(&self) -> Result<()> {
        let node = self.image.node;
        let known = || IMAGE_EXTENSIONS.into_iter().chain([ALLOW]);
        let origins: Vec<&str> =
            [DATA, SOURCE, INITRAMFS].into_iter().filter(|name| node.has(name)).collect();
        if let Some(name) = extensions_of(&self.image).find(|name| !IMAGE_EXTENSIONS.contains(name))
        {
            let help = did_you_mean(name, known())
                .unwrap_or_else(|| format!("an image may have {}", listed(known(), 8)));
            Err(self.fault(name, &format!("has `{name}`, which mkfit does not know")).help(help))?
        } else if let [first, second, ..] = origins[..] {
            Err(self.fault(second, &format!("has both `{first}` and `{second}`; keep one")))?
        } else if node.has(COMPRESS_INITRAMFS) && !node.has(INITRAMFS) {
            Err(self.fault(COMPRESS_INITRAMFS, &format!("has no `{INITRAMFS}` to compress")))?
        }
        Ok(())
    }

    fn dtb(&mut self, compiled: Compiled, report: &mut Report) -> Result<Payload> {
        check::tree::run(&compiled.tree, report);
        self.reading.files = compiled.dependencies;
        Spool::of(&dtb::write(&compiled.tree, &WriteOptions::default())?, &self.tree.file())
    }

    fn initramfs(&mut self, report: &mut Report) -> Result<Payload> {
        let node = self.image.node;
        let compression = node.string(COMPRESS_INITRAMFS).and_then(Compression::parse);
        // Linux reads only the legacy format of lz4.
        if node.has(COMPRESS_INITRAMFS) && matches!(compression, None | Some(Compression::Lz4)) {
            let problem = format!("needs gzip, lzma, zstd, bzip2 or lzo in `{COMPRESS_INITRAMFS}`");
            return Err(self.fault(COMPRESS_INITRAMFS, &problem).into());
        }
        let paths = named_files::find(self.tree, self.image.id, INITRAMFS, self.options)?;
        self.reading.initramfs.clone_from(&paths);
        let whole = Initramfs { paths, compression }.read(&[], &mut self.reading.files, report)?;
        Ok(whole.unwrap_or_default())
    }
}

/// Reports each `mkfit,source` that leads to no file.
fn find_sources(fit: &Fit, options: &dts::Options, report: &mut Report) -> HashMap<NodeId, Source> {
    let needs_symbols = overlay_targets(fit);
    let mut sources = HashMap::new();
    for &image in fit.images.iter().filter(|image| image.node.has(SOURCE)) {
        if let Some(path) =
            report.absorb(named_files::find_one(fit.tree, image.id, SOURCE, options))
        {
            let with_symbols = options.symbols || needs_symbols.contains(&image.id);
            sources.insert(image.id, Source { path, with_symbols });
        }
    }
    sources
}

/// The DTBs that overlays may be applied to, which therefore need their symbols.
fn overlay_targets(fit: &Fit) -> HashSet<NodeId> {
    let stands_alone = |configuration: &crate::fit::Configuration| {
        fit.roles(*configuration).all(|(role, _)| role == Role::Fdt)
    };
    let has_extras = fit.configurations.iter().any(|configuration| configuration.has_kernel())
        && fit.configurations.iter().any(stands_alone);
    let mut targets = HashSet::new();
    for &configuration in &fit.configurations {
        let stack: Vec<Image> = fit.in_role(configuration, Role::Fdt).collect();
        let count = if has_extras && configuration.has_kernel() {
            stack.len()
        } else {
            stack.len().saturating_sub(1)
        };
        targets.extend(stack[..count].iter().map(|image| image.id));
    }
    targets
}
