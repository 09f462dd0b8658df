//! Changes a built DTB or FIT, and leaves all else as it was.
//!
//! `properties` changes one tree. For a FIT, `payloads` gives images new data in their old
//! compression, and `boards` adds and removes configurations. `signatures` then takes the value from
//! each signature that no longer holds, and the image goes the way of any other: it is checked,
//! hashed, and signed where a signature has no value.

mod boards;
mod payloads;
mod properties;
mod request;
mod signatures;

use std::collections::BTreeSet;
use std::path::Path;

use payloads::Editor;
pub use request::{Change, Request};

use super::assemble::{rework, ImageOptions, Rework};
use super::inputs::files_of_checks;
use super::open::{self, Opened};
use super::source::Draft;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::dtb::{self, HeldTree};
use crate::dts::Compiler;
use crate::fit::{hashes, Built, Fit};
use crate::payload::{is_same_file, Output, Outputs, Payload, Turn};
use crate::sign::ExistingSignatures;

pub struct Edited {
    pub size: u64,
    /// How many signatures were made.
    pub signatures: usize,
}

pub fn run(request: &Request, options: &ImageOptions, report: &mut Report) -> Result<Edited> {
    let path = &request.file;
    let _turn = is_same_file(path, &request.output).then(|| Turn::take(path)).transpose()?;
    let file = Payload::open(path)?;
    match open::recognise(&file, path) {
        Ok(Some(Opened::Fit(built))) => edit_fit(&built, request, options, report),
        Ok(Some(Opened::DeviceTree(_))) => edit_dtb(&file, request, options, report),
        Ok(Some(Opened::Fallback(fallback))) if !fallback.is_flat() => {
            Err(refusal(path, "is a legacy image or a kernel; extract its parts, and join them again with `mkfit append`"))
        }
        _ if dtb::offset_at_end(&file)?.is_some() => edit_dtb(&file, request, options, report),
        Err(error) => Err(error),
        _ => Err(refusal(path, "is no DTB and no FIT; a source is changed with an editor")),
    }
}

fn refusal(path: &Path, problem: &str) -> Error {
    Error::of_file(Rule::Unsupported, path, problem)
}

fn edit_dtb(
    file: &Payload,
    request: &Request,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Edited> {
    let (path, compiler) = (&request.file, Compiler::new(request.source.clone()));
    if request.changes.iter().any(|change| change.image().is_some() || !change.is_of_a_tree()) {
        return Err(Error::unmet(
            format!("{} is a DTB, so it has no images or configurations", path.display()),
            &[],
        ));
    }
    // No error, since a project's settings give every edit its keys.
    if options.signing.keys.is_some() {
        report.note(
            format!("{} is a DTB, which has no signatures, so no key is used", path.display()),
            &[],
        );
    }
    let (mut held, mut inputs) = (HeldTree::read(file, path)?, Vec::new());
    let changes: Vec<&Change> = request.changes.iter().collect();
    properties::change_board(&mut held.tree, &changes, &compiler, &mut inputs, report)?;
    report.gate()?;
    let bytes = held.to_payload()?;
    let prepare =
        if is_same_file(path, &request.output) { Output::replacing } else { Output::prepare };
    let mut outputs = Outputs::made_from(inputs);
    outputs.add_inputs(files_of_checks(None, report));
    outputs.add(prepare(&request.output, &bytes)?);
    outputs.commit()?;
    Ok(Edited { size: bytes.len(), signatures: 0 })
}

fn edit_fit(
    built: &Built,
    request: &Request,
    options: &ImageOptions,
    report: &mut Report,
) -> Result<Edited> {
    let mut editor = Editor::new(built.tree.clone(), &request.source, &request.output);
    let mut inner = BTreeSet::new();
    for change in &request.changes {
        match (change, change.image()) {
            (Change::Replace { image, file }, _) => editor.replace(image, file, report)?,
            (Change::AddBoard { name, file }, _) => {
                boards::add(&mut editor, name.as_deref(), file, report)?
            }
            (Change::RemoveConfiguration(name), _) => {
                boards::remove(&mut editor.tree, name, report)?
            }
            (_, Some(image)) => drop(inner.insert(image)),
            (_, None) => {}
        }
    }
    for image in inner {
        let own =
            request.changes.iter().filter(|it| it.is_of_a_tree() && it.image() == Some(image));
        editor.change_dtb(image, &own.collect::<Vec<_>>(), report)?;
    }
    for change in request.changes.iter().filter(|it| it.is_of_a_tree() && it.image().is_none()) {
        properties::change_fit(&mut editor.tree, change, report)?;
    }
    refuse_damage(built, &editor, report)?;
    editor.finish(report);
    let Editor { mut tree, inputs, changed, .. } = editor;
    let before = ExistingSignatures::of(&built.tree);
    signatures::renew(&mut tree, &before, &changed, &options.signing, report)?;

    let mut options = options.clone();
    options.signing.policy.keeps_signatures = true;
    options.signing.policy.refuses_unused_keys = false;
    let image = rework(
        built,
        Draft::new(tree, inputs),
        Rework::default(),
        &request.output,
        &options,
        report,
    )?;
    Ok(Edited { size: image.size, signatures: image.signatures })
}

/// New hashes would make damage look genuine. Replacing a damaged image mends it.
fn refuse_damage(built: &Built, editor: &Editor, report: &mut Report) -> Result<()> {
    let left: BTreeSet<_> = Fit::new(&editor.tree).images.iter().map(|image| image.id).collect();
    let mut fit = Fit::new(&built.tree);
    fit.images.retain(|image| left.contains(&image.id) && !editor.replaced.contains(&image.id));
    let digests = report.timed("verify", |_| hashes::compute(&fit))?;
    hashes::compare(&fit, &digests, report);
    report.gate()
}
