//! Turns an `.its` into a tree whose every image has its final `data`.

mod extensions;

use std::path::{Path, PathBuf};

use crate::diagnostic::{rule, Report, Result, Severity};
use crate::dtb;
use crate::dts::{self, Compiled, Compiler};
use crate::fit::format::DATA;
use crate::fit::Fit;
use crate::tree::Tree;
use extensions::Boards;

/// An image before it is checked and laid out.
pub struct Draft {
    pub tree: Tree,
    /// Every file that it was made from.
    pub inputs: Vec<PathBuf>,
    boards: Option<Boards>,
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
    // dtc only warns, but an address that lost its top half is not what the source says.
    let truncated: Vec<_> = report
        .findings()
        .iter()
        .filter(|finding| finding.rule() == dts::rules::VALUE_TRUNCATED.name)
        .cloned()
        .collect();
    truncated.into_iter().for_each(|finding| report.add(finding.with_severity(Severity::Error)));

    let mut draft = Draft::new(compiled.tree, compiled.dependencies);
    draft.load_small_values()?;
    // A signature in a source is left over from another build.
    for (_, signature) in Fit::new(&draft.tree).signatures().collect::<Vec<_>>() {
        draft.tree[signature].remove("value");
    }
    draft.prepare(options, report);
    Ok(draft)
}

impl Draft {
    pub fn new(tree: Tree, inputs: Vec<PathBuf>) -> Self {
        Self { tree, inputs, boards: None }
    }

    /// Only `data` may stay on disk: rules and signatures read every other value.
    fn load_small_values(&mut self) -> Result<()> {
        let mut total = 0;
        for node in self.tree.walk().collect::<Vec<_>>() {
            for index in 0..self.tree[node].properties.len() {
                let property = &self.tree[node].properties[index];
                let Some(payload) = property.value.on_disk().filter(|_| property.name != DATA)
                else {
                    continue;
                };
                total += payload.len();
                if total > dtb::MAX_IN_MEMORY {
                    return Err(self
                        .tree
                        .finding_at(
                            &rule::LIMIT,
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
