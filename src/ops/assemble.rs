//! The pipeline behind `build`, `pack`, `sign` and `edit`: check, lay out, copy and hash, sign, commit.

use std::path::{Path, PathBuf};

use super::inputs::{files_of_checks, refuse_outputs_inside};
use super::source::{choose_addresses, Draft};
use crate::bindings::Bindings;
use crate::boot::Target;
use crate::check::fit::{self as rules, Subject};
use crate::content::Unpack;
use crate::diagnostic::{Error, IoContext, Report, Result};
use crate::fit::format::TIMESTAMP;
use crate::fit::{Arrangement, Built, Fit, Layout};
use crate::payload::clock;
use crate::payload::threads;
use crate::payload::{is_same_file, Output, Outputs, Turn};
use crate::sign::{self, DetachedSigning, ExistingSignatures, KeySource, Keys, Plan, ToSign};
use crate::tree::{NodeId, Tree, Value};

#[derive(Clone, Default)]
pub struct ImageOptions {
    pub layout: Layout,
    pub signing: sign::Options,
    pub target: Target,
    pub unpack: Unpack,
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
    Assembler { output, options, original: None, new_timestamp: true, is_in_place: false }
        .run(draft, report)
}

/// Hashes and signs a built image again, with the tree of `draft`. `output` may be the image itself.
pub fn rework(
    built: &Built,
    draft: Draft,
    how: Rework,
    output: &Path,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Assembled> {
    let original = if how.new_layout { None } else { Some(built) };
    let is_in_place = is_same_file(&built.tree.file(), output);
    let assembler =
        Assembler { output, options, original, new_timestamp: how.new_timestamp, is_in_place };
    assembler.run(draft, report)
}

struct Assembler<'a> {
    output: &'a Path,
    options: &'a ImageOptions,
    /// The image whose layout is kept.
    original: Option<&'a Built>,
    new_timestamp: bool,
    is_in_place: bool,
}

/// The image as it will be written, all its lengths final.
struct LaidOut<'a> {
    tree: Tree,
    plan: Plan<'a>,
    arrangement: Arrangement,
}

/// A finished image that waits to be committed, or the digests to be signed elsewhere.
struct PendingImage {
    image: Option<Output>,
    unsigned: Vec<(NodeId, ToSign)>,
}

impl<'a> Assembler<'a> {
    fn run(&self, mut draft: Draft, report: &mut Report) -> Result<Assembled> {
        let options = self.options;
        options.signing.keys.iter().try_for_each(KeySource::validate)?;
        refuse_outputs_inside(&draft.initramfs, &[self.output])?;
        choose_addresses(&mut draft.tree, &options.target, report)?;
        let bindings = (!options.bindings.is_empty())
            .then(|| Bindings::load(&options.bindings, report))
            .transpose()?;
        let laid_out = report.timed("lay out", |report| self.lay_out(&mut draft.tree, report));
        let laid_out = report.absorb(laid_out);

        let (laid_out, pending) =
            self.write_and_check(&draft, laid_out, bindings.as_ref(), report)?;
        report.gate()?;
        let mut outputs = Outputs::made_from(&draft.inputs);
        outputs.add_inputs(files_of_checks(bindings.as_ref(), report));
        for (path, bytes) in &draft.companions {
            let folder = path.with_file_name("");
            std::fs::create_dir_all(&folder).writing(&folder)?;
            outputs.write(path, bytes.clone())?;
        }
        report.timed("commit", |report| self.commit(&laid_out, pending, outputs, report))?;
        let fit = Fit::new(&draft.tree);
        Ok(Assembled {
            size: laid_out.arrangement.length,
            images: fit.images.len(),
            configurations: fit.configurations.len(),
            signatures: laid_out.plan.count(),
        })
    }

    /// Adds what the command line asks for to `requested`, and lays out a copy of it.
    fn lay_out(&self, requested: &mut Tree, report: &mut Report) -> Result<LaidOut<'a>> {
        let (signing, time) = (&self.options.signing, clock::build_time(self.options.timestamp)?);
        let (mut existing, mut keys) = (ExistingSignatures::of(requested), Keys::new(signing));
        sign::add_signature_nodes(requested, signing, &mut keys)?;
        if self.new_timestamp || !requested.root().has(TIMESTAMP) {
            requested[NodeId::ROOT].set_first(TIMESTAMP, Value::cell(time));
        }
        let mut tree = requested.clone();
        let plan = Plan::make(&mut tree, signing, keys, time, report)?;
        plan.show_schemes_in(requested);
        plan.replace_in(&mut existing);
        existing.drop_broken(&mut tree, report);
        let arrangement = match self.original {
            Some(built) => built.rearrange(&mut tree)?,
            None => self.options.layout.arrange(&mut tree)?,
        };
        Ok(LaidOut { tree, plan, arrangement })
    }

    /// The rules run beside the copy, so that unpacking a kernel costs no extra time. They also
    /// run on an image that could not be laid out, so that all findings come in one run.
    fn write_and_check(
        &self,
        draft: &Draft,
        mut laid_out: Option<LaidOut<'a>>,
        bindings: Option<&Bindings>,
        report: &mut Report,
    ) -> Result<(LaidOut<'a>, PendingImage)> {
        let fit = Fit::new(&draft.tree);
        let placement = laid_out.as_ref().map(|laid_out| laid_out.arrangement.placement());
        let recompile = |image| draft.recompile(image);
        let subject = Subject {
            fit: &fit,
            target: &self.options.target,
            placement: placement.as_ref(),
            unpack: self.options.unpack,
            built: false,
            verifies_signatures: false,
            incomplete_nodes: laid_out
                .as_ref()
                .map(|laid_out| laid_out.plan.incomplete_nodes())
                .unwrap_or_default(),
            bindings,
            recompile: Some(&recompile),
        };
        let (mut writing, is_sound) = (report.fork(), !report.failed());
        let mut of_rules = report.fork();
        let (pending, checked) = threads::join(
            || match &mut laid_out {
                Some(laid_out) if is_sound => Some(self.write(laid_out, &mut writing)),
                _ => None,
            },
            || of_rules.timed("check", |report| rules::run(&subject, report)),
        );
        report.merge(of_rules, None);
        report.merge(writing, None);
        report.absorb(checked);
        let pending = pending.and_then(|pending| report.absorb(pending));
        laid_out.zip(pending).ok_or_else(Error::reported)
    }

    fn write(
        &self,
        LaidOut { tree, plan, arrangement }: &mut LaidOut,
        report: &mut Report,
    ) -> Result<PendingImage> {
        let exports =
            matches!(self.options.signing.detached, Some(DetachedSigning::ExportDigests(_)));
        let image =
            (!exports).then(|| Output::create(self.output, arrangement.length)).transpose()?;
        if let (Some(image), true) = (&image, self.is_in_place) {
            image.keep_owner_and_mode()?;
        }
        let digests =
            report.timed("copy and hash", |_| arrangement.copy_and_hash(tree, image.as_ref()))?;
        let unsigned = report.timed("sign", |_| plan.sign(tree, &arrangement.encoder, &digests))?;
        if let Some(image) = &image {
            report.timed("write tree", |_| arrangement.write_structure(tree, image))?;
        }
        Ok(PendingImage { image, unsigned })
    }

    /// Every output is whole before the first replaces an older one.
    fn commit(
        &self,
        laid_out: &LaidOut,
        pending: PendingImage,
        mut outputs: Outputs,
        report: &mut Report,
    ) -> Result<()> {
        let options = self.options;
        outputs.add_inputs(&laid_out.plan.files);
        if let Some(DetachedSigning::ExportDigests(folder)) = &options.signing.detached {
            sign::detached::export(folder, &laid_out.tree, &pending.unsigned, &mut outputs)?;
            return outputs.commit();
        }
        outputs.add_inputs(options.target.files());
        // If it is the image too, this run may hold its lock already; `commit` refuses that.
        let edited =
            options.signing.control_dtb.as_deref().filter(|dtb| !is_same_file(dtb, self.output));
        let _turn = edited.map(Turn::take).transpose()?;
        let control_dtb = laid_out.plan.publish(&laid_out.tree, report)?;
        for output in pending.image.into_iter().chain(control_dtb) {
            outputs.add(output);
        }
        if let Some(path) = &options.depfile {
            outputs.write_depfile(path, &[self.output])?;
        }
        report.gate()?;
        outputs.commit()
    }
}
