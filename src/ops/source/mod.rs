//! Turns an `.its` into a tree whose every image has its final `data`.
//!
//! The source is compiled with its `/incbin/` files left on disk, and signatures from an earlier
//! build are dropped. `allow` hands each `mkfit,allow` to the policy, and `split` takes ELF files
//! apart. `extensions` then compiles, archives and compresses, all images in parallel; hash trees
//! and shared data come last. The result is a `Draft`: the tree, and the files that it was made
//! from. `addresses` fills in each `mkfit,load-auto`, once the board is known. `pack` and mkimage's
//! `-f auto` make a `Draft` without a source.

mod addresses;
mod allow;
mod extensions;
mod named_files;
mod split;

use std::path::{Path, PathBuf};

use crate::diagnostic::{Report, Result, Rule};
use crate::dtb;
use crate::dts::{self, Compiled, Compiler};
use crate::fit::format::{DATA, DEFINE, INCLUDE, SYMBOLS};
use crate::fit::{sharing, verity, Built};
use crate::payload::Payload;
use crate::sign;
use crate::tree::{NodeId, Tree};
pub use addresses::choose_addresses;
pub use allow::heed_allowances;
use extensions::{BoardSources, Source};
pub use split::split_all;

/// An image before it is checked and laid out.
pub struct Draft {
    pub tree: Tree,
    /// Every file that it was made from.
    pub inputs: Vec<PathBuf>,
    /// The archives and folders that became an initramfs. No output may lie in one.
    pub initramfs: Vec<PathBuf>,
    /// Other files that appear with the image, or not at all.
    pub companions: Vec<(PathBuf, Payload)>,
    boards: Option<BoardSources>,
}

pub fn load(source: &Path, options: &dts::Options, report: &mut Report) -> Result<Draft> {
    let compiled = report.timed("parse", |report| compiler(options).compile(source, report))?;
    from_compiled(compiled, options, report)
}

/// A compiler that leaves what `/incbin/` names on disk. `-@` is for the boards, not for the image.
pub fn compiler(options: &dts::Options) -> Compiler {
    Compiler::new(dts::Options { payloads_on_disk: true, symbols: false, ..options.clone() })
}

pub fn from_compiled(
    compiled: Compiled,
    options: &dts::Options,
    report: &mut Report,
) -> Result<Draft> {
    let mut draft = Draft::new(compiled.tree, compiled.dependencies);
    draft.load_small_values()?;
    heed_allowances(&draft.tree, report);
    allow::remove_allowances(&mut draft.tree);
    // A signature in a source is left over from another build.
    sign::remove_signatures(&mut draft.tree, report);
    split_all(&mut draft.tree, report)?;
    let options = take_compile_options(&mut draft.tree, options)?;
    let (boards, reading) = extensions::make_data(&mut draft.tree, &options, report);
    draft.inputs.extend(reading.files);
    (draft.boards, draft.initramfs) = (boards, reading.initramfs);
    verity::compute(&mut draft.tree, report);
    sharing::resolve(&mut draft.tree, report);
    Ok(draft)
}

/// Adds what the root says about compiling the boards to what the caller says, which wins.
fn take_compile_options(tree: &mut Tree, given: &dts::Options) -> Result<dts::Options> {
    let (root, mut options) = (tree.root(), given.clone());
    if root.has(INCLUDE) {
        options.include_dirs.extend(named_files::find(tree, NodeId::ROOT, INCLUDE, given)?);
    }
    options.defines.splice(0..0, root.strings(DEFINE).map(String::from));
    options.symbols |= root.has(SYMBOLS);
    for property in [INCLUDE, DEFINE, SYMBOLS] {
        tree[NodeId::ROOT].remove(property);
    }
    Ok(options)
}

impl Draft {
    pub fn new(tree: Tree, inputs: Vec<PathBuf>) -> Self {
        Self { tree, inputs, initramfs: Vec::new(), companions: Vec::new(), boards: None }
    }

    pub fn of_built(built: &Built) -> Self {
        Self::new(built.tree.clone(), Vec::new())
    }

    /// Notes which images the caller compiled itself, so that findings can point at their lines.
    pub fn compiled_from(
        mut self,
        sources: impl Iterator<Item = (NodeId, PathBuf)>,
        options: &dts::Options,
    ) -> Self {
        let with_symbols = options.symbols;
        let sources = sources.map(|(image, path)| (image, Source { path, with_symbols }));
        self.boards = Some(BoardSources::new(sources.collect(), options));
        self
    }

    /// An image's tree, compiled again from its source. Keeping a thousand trees would cost more.
    pub fn recompile(&self, image: NodeId) -> Option<Tree> {
        Some(self.boards.as_ref()?.compile(image, &mut Report::default())?.ok()?.tree)
    }

    /// Only `data` may stay on disk: rules and signatures read every other value.
    fn load_small_values(&mut self) -> Result<()> {
        let mut total = 0;
        for node in self.tree.walk().collect::<Vec<_>>() {
            for index in 0..self.tree[node].properties.len() {
                let property = &self.tree[node].properties[index];
                if property.name == DATA {
                    continue;
                }
                let Some(payload) = property.value.on_disk() else { continue };
                total += payload.len();
                if total > dtb::MAX_IN_MEMORY {
                    return Err(self
                        .tree
                        .finding_at(
                            Rule::Limit,
                            node,
                            &property.name,
                            "properties other than `data` hold more than 256 MiB",
                        )
                        .into());
                }
                self.tree[node].properties[index].value = payload.to_vec()?.into();
            }
        }
        Ok(())
    }
}
