//! Our two additions to an `.its`: `mkfit,source` and `mkfit,compress`.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Draft;
use crate::check;
use crate::diagnostic::progress::Task;
use crate::diagnostic::{rule, Error, Report, Result};
use crate::dtb::{self, WriteOptions};
use crate::dts::{self, Compiled, Compiler};
use crate::fit::format::{COMPRESS, DATA, EXTENSION_PREFIX, SOURCE};
use crate::fit::{Fit, Image, Role};
use crate::payload::compress::compress;
use crate::payload::{Payload, Spool};
use crate::tree::{NodeId, Tree};

/// The images that were compiled from source.
pub(super) struct Boards {
    /// Without symbols, and with.
    compilers: [Compiler; 2],
    sources: HashMap<NodeId, (PathBuf, bool)>,
}

/// What preparing one image gives.
struct Prepared {
    data: Payload,
    inputs: Vec<PathBuf>,
}

impl Draft {
    /// Carries out `mkfit,source` and `mkfit,compress`. An image that fails keeps them, and the report fails.
    pub fn prepare(&mut self, options: &dts::Options, report: &mut Report) {
        let fit = Fit::new(&self.tree);
        let asks = |image: &&Image| {
            image.node.properties.iter().any(|property| property.name.starts_with(EXTENSION_PREFIX))
        };
        let images: Vec<Image> = fit.images.iter().filter(asks).copied().collect();
        if images.is_empty() {
            return;
        }
        let needs_symbols = overlay_targets(&fit);
        let mut sources = HashMap::new();
        for image in images.iter().filter(|image| image.node.has(SOURCE)) {
            let symbols = options.symbols || needs_symbols.contains(&image.id);
            sources.extend(
                report
                    .absorb(find_source(fit.tree, *image, options))
                    .map(|path| (image.id, (path, symbols))),
            );
        }
        let boards = Boards::new(sources, options);

        let task = Task::start("preparing", images.len() as u64);
        let outcomes: Vec<_> = report.timed("prepare", |report| {
            let prepare = |&image: &Image| {
                let mut own = report.fork();
                let outcome = boards.prepare(fit.tree, image, &mut own);
                task.advance(1);
                (image.id, own.absorb(outcome), own)
            };
            images.par_iter().map(prepare).collect()
        });
        for (image, prepared, own) in outcomes {
            report.merge(own, Some(&self.tree[image].name));
            let Some(prepared) = prepared else { continue };
            let node = &mut self.tree[image];
            node.properties
                .iter_mut()
                .filter(|property| property.name == SOURCE)
                .for_each(|property| property.name = DATA.into());
            node.remove(COMPRESS);
            node.set(DATA, prepared.data);
            self.inputs.extend(prepared.inputs);
        }
        self.boards = Some(boards);
    }

    /// Notes which images the caller compiled itself, so that findings can point at their lines.
    pub fn compiled_from(
        mut self,
        sources: impl Iterator<Item = (NodeId, PathBuf)>,
        options: &dts::Options,
    ) -> Self {
        self.boards = Some(Boards::new(
            sources.map(|(image, path)| (image, (path, options.symbols))).collect(),
            options,
        ));
        self
    }

    /// An image's tree, compiled again from its source. Keeping a thousand trees would cost more.
    pub fn recompile(&self, image: NodeId) -> Option<Tree> {
        Some(self.boards.as_ref()?.compile(image, &mut Report::default())?.ok()?.tree)
    }
}

impl Boards {
    fn new(sources: HashMap<NodeId, (PathBuf, bool)>, options: &dts::Options) -> Self {
        let compilers = [false, true].map(|symbols| {
            Compiler::new(dts::Options { symbols, payloads_on_disk: false, ..options.clone() })
        });
        Self { compilers, sources }
    }

    fn compile(&self, image: NodeId, report: &mut Report) -> Option<Result<Compiled>> {
        let (path, symbols) = self.sources.get(&image)?;
        Some(self.compilers[usize::from(*symbols)].compile(path, report))
    }

    fn prepare(&self, tree: &Tree, image: Image, report: &mut Report) -> Result<Prepared> {
        let refuse = |property: &str, problem: &str| {
            Error::from(tree.finding_at(
                &rule::UNSUPPORTED,
                image.id,
                property,
                format!("image `{}` {problem}", image.name),
            ))
        };
        let mut names = image.node.properties.iter().map(|property| property.name.as_str());
        if let Some(name) = names
            .find(|name| name.starts_with(EXTENSION_PREFIX) && ![SOURCE, COMPRESS].contains(name))
        {
            return Err(refuse(
                name,
                &format!("has `{name}`, and mkfit knows only `{SOURCE}` and `{COMPRESS}`"),
            ));
        }
        let mut prepared = match (self.compile(image.id, report), image.data()) {
            (Some(_), Some(_)) => {
                return Err(refuse(SOURCE, &format!("has both `{DATA}` and `{SOURCE}`; keep one")))
            }
            (Some(compiled), None) => {
                let compiled = compiled?;
                check::tree::run(&compiled.tree, report);
                let mut spool = Spool::new(&tree.file());
                spool.push(&dtb::write(&compiled.tree, &WriteOptions::default())?)?;
                Prepared { data: spool.finish()?, inputs: compiled.dependencies }
            }
            (None, Some(data)) => Prepared { data, inputs: Vec::new() },
            (None, None) if image.node.has(SOURCE) => return Err(Error::reported()),
            (None, None) => return Err(refuse(COMPRESS, "has no data to compress")),
        };
        if let Some(value) = image.node.value(COMPRESS) {
            if !value.is_empty() || image.compression().is_none() {
                return Err(refuse(
                    COMPRESS,
                    &format!(
                        "needs `{COMPRESS};` with no value, and a known algorithm in `compression`"
                    ),
                ));
            }
            if let Some(compression) = image.packing() {
                prepared.data = compress(&prepared.data, compression, &tree.file())?;
            }
        }
        Ok(prepared)
    }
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

/// As with `/incbin/`: beside the `.its`, then along `-I`.
fn find_source(tree: &Tree, image: Image, options: &dts::Options) -> Result<PathBuf> {
    let refuse = |message: String| {
        Error::from(tree.finding_at(&dts::rules::MISSING_FILE, image.id, SOURCE, message))
    };
    let name = image
        .node
        .value(SOURCE)
        .and_then(|value| value.bytes().strip_suffix(&[0]))
        .filter(|name| !name.is_empty() && !name.contains(&0));
    let name = Path::new(OsStr::from_bytes(
        name.ok_or_else(|| refuse(format!("`{SOURCE}` must be one file's name, in quotes")))?,
    ));
    if name.as_os_str().as_bytes().iter().any(|&byte| byte == b'\\' || byte.is_ascii_control()) {
        return Err(refuse(format!(
            "a backslash in `{SOURCE}` begins an escape, and does not separate folders; write `/`"
        )));
    }
    let beside = tree.file().parent().unwrap_or(Path::new("")).to_path_buf();
    let mut places =
        [&beside].into_iter().chain(&options.include_dirs).map(|folder| folder.join(name));
    places.find(|path| path.exists()).ok_or_else(|| {
        refuse(format!("cannot find {} beside the source or along -I", name.display()))
    })
}
