//! The pipeline behind `build`, `pack` and `sign`: check, lay out, copy and hash, sign, commit.

use std::path::{Path, PathBuf};

use super::source::Draft;
use super::timestamp;
use crate::check::bindings::Bindings;
use crate::check::fit::{self as rules, Subject, Target};
use crate::diagnostic::{Report, Result, Severity};
use crate::fit::format::{HASH, TIMESTAMP};
use crate::fit::{Arrangement, Built, Fit, Layout};
use crate::payload::{depfile, refuse_overwriting, Output, Payload};
use crate::sign::{self, Elsewhere, Kept, Keys, Plan, ToSign};
use crate::tree::{NodeId, Tree, Value};

#[derive(Clone, Default)]
pub struct ImageOptions {
    pub layout: Layout,
    pub signing: sign::Options,
    pub target: Target,
    /// Folders of bindings; with none, device trees are not validated.
    pub bindings: Vec<PathBuf>,
    pub timestamp: Option<u32>,
    pub depfile: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Assembled {
    pub size: u64,
    pub images: usize,
    pub configurations: usize,
    /// How many signatures this run made, or exported digests for.
    pub signatures: usize,
}

/// How a built image is to change, besides being hashed and signed.
#[derive(Clone, Copy, Default)]
pub struct Rework {
    /// Lay it out as the options say, not as it is.
    pub new_layout: bool,
    pub new_timestamp: bool,
}

pub fn assemble(
    draft: Draft,
    output: &Path,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Assembled> {
    Job { output, options, original: None, stamps: true }.run(draft, report)
}

/// Hashes and signs a built image again. `output` may be the image itself.
pub fn rework(
    built: &Built,
    how: Rework,
    output: &Path,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Assembled> {
    let job = Job {
        output,
        options,
        original: Some(built).filter(|_| !how.new_layout),
        stamps: how.new_timestamp,
    };
    job.run(Draft::new(built.tree.clone(), Vec::new()), report)
}

struct Job<'a> {
    output: &'a Path,
    options: &'a ImageOptions,
    /// The image whose layout is kept.
    original: Option<&'a Built>,
    stamps: bool,
}

/// The image as it will be written, all its lengths final.
struct Staged<'a> {
    tree: Tree,
    plan: Plan<'a>,
    arrangement: Arrangement,
}

/// A finished image that waits to be committed, or the digests to be signed elsewhere.
struct Written {
    image: Option<Output>,
    unsigned: Vec<(NodeId, ToSign)>,
}

impl<'a> Job<'a> {
    fn run(&self, mut draft: Draft, report: &mut Report) -> Result<Assembled> {
        let options = self.options;
        let bindings = (!options.bindings.is_empty())
            .then(|| Bindings::load(&options.bindings, report))
            .transpose()?;
        let staged = report.timed("lay out", |report| self.stage(&mut draft.tree, report));
        let mut staged = report.absorb(staged);

        // The rules run beside the copy, so that unpacking a kernel costs no extra time.
        let fit = Fit::new(&draft.tree);
        let recompile = |image| draft.recompile(image);
        let subject = Subject {
            fit: &fit,
            target: &options.target,
            size: staged.as_ref().map(|staged| staged.arrangement.length),
            built: false,
            verifies_signatures: false,
            bindings: bindings.as_ref(),
            recompile: Some(&recompile),
        };
        let (mut writing, is_sound) = (report.fork(), !report.failed());
        let mut of_rules = report.fork();
        let (written, checked) = rayon::join(
            || staged.as_mut().filter(|_| is_sound).map(|staged| self.write(staged, &mut writing)),
            || of_rules.timed("check", |report| rules::run(&subject, report)),
        );
        match &staged {
            Some(staged) if options.signing.as_mkimage => self.excuse(&of_rules, staged, report),
            _ => report.merge(of_rules, None),
        }
        report.merge(writing, None);
        report.absorb(checked);
        let written = written.and_then(|written| report.absorb(written));
        let Some((staged, written)) = staged.zip(written) else {
            return Err(crate::diagnostic::Error::reported());
        };

        report.gate()?;
        report.timed("commit", |report| self.commit(&staged, written, &draft.inputs, report))?;
        Ok(Assembled {
            size: staged.arrangement.length,
            images: fit.images.len(),
            configurations: fit.configurations.len(),
            signatures: staged.plan.count(),
        })
    }

    /// mkimage reads a signature or cipher node only when it has a key, and `-o` and `-G` fill its gaps.
    fn excuse(&self, of_rules: &Report, staged: &Staged, report: &mut Report) {
        for finding in of_rules.findings() {
            let request = (finding.rule() == "unknown-algorithm")
                .then(|| Some(&staged.tree[staged.tree.find(finding.node()?)?]))
                .flatten()
                .filter(|node| !node.name.starts_with(HASH));
            match request {
                Some(node) if node.has("value") => {}
                Some(_) if !self.options.signing.signs() => {
                    report.add(finding.clone().with_severity(Severity::Warning))
                }
                _ => report.add(finding.clone()),
            }
        }
    }

    /// Adds what the command line asks for to `requested`, and lays out a copy of it.
    fn stage(&self, requested: &mut Tree, report: &mut Report) -> Result<Staged<'a>> {
        let (signing, time) = (&self.options.signing, timestamp::resolve(self.options.timestamp)?);
        let (mut kept, mut keys) = (Kept::of(requested), Keys::new(signing));
        sign::add_signature_nodes(requested, signing, &mut keys)?;
        if self.stamps || !requested.root().has(TIMESTAMP) {
            requested[NodeId::ROOT].set_first(TIMESTAMP, Value::cell(time));
        }
        let mut tree = requested.clone();
        let plan = Plan::make(&mut tree, signing, keys, time, report)?;
        plan.replace_in(&mut kept);
        kept.drop_broken(&mut tree, report);
        let arrangement = match self.original {
            Some(built) => built.rearrange(&mut tree)?,
            None => self.options.layout.arrange(&mut tree)?,
        };
        Ok(Staged { tree, plan, arrangement })
    }

    fn write(
        &self,
        Staged { tree, plan, arrangement }: &mut Staged,
        report: &mut Report,
    ) -> Result<Written> {
        let exports = matches!(self.options.signing.elsewhere, Some(Elsewhere::ExportDigests(_)));
        let image =
            (!exports).then(|| Output::create(self.output, arrangement.length)).transpose()?;
        let digests =
            report.timed("copy and hash", |_| arrangement.copy_and_hash(tree, image.as_ref()))?;
        let unsigned = report.timed("sign", |_| plan.sign(tree, &arrangement.encoder, &digests))?;
        if let Some(image) = &image {
            report.timed("write tree", |_| arrangement.write_structure(tree, image))?;
        }
        Ok(Written { image, unsigned })
    }

    /// Every output is whole before the first replaces an older one.
    fn commit(
        &self,
        staged: &Staged,
        written: Written,
        inputs: &[PathBuf],
        report: &mut Report,
    ) -> Result<()> {
        let options = self.options;
        if let Some(Elsewhere::ExportDigests(folder)) = &options.signing.elsewhere {
            return sign::elsewhere::export(folder, &staged.tree, &written.unsigned);
        }
        let uboot_config = options.target.uboot.as_ref().map(|config| &config.path);
        let inputs =
            || inputs.iter().chain(&staged.plan.files).chain(uboot_config).map(PathBuf::as_path);
        let control_dtb = options.signing.control_dtb.as_deref();
        refuse_overwriting(self.output, inputs().chain(control_dtb))?;
        let mut outputs: Vec<Output> =
            staged.plan.publish(&staged.tree, report)?.into_iter().collect();
        if let Some(path) = &options.depfile {
            refuse_overwriting(path, inputs().chain(control_dtb).chain([self.output]))?;
            outputs.push(Output::prepare(
                path,
                &Payload::from(depfile::render(self.output, inputs())?),
            )?);
        }
        report.gate()?;
        written.image.into_iter().chain(outputs).try_for_each(Output::commit)
    }
}
