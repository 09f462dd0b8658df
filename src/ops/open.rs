//! Tells by its content what kind of file this is.

use std::path::Path;

use super::inputs::has_extension;
use super::source;
use crate::appended::{self, Fallback};
use crate::diagnostic::{decode, Advice, Error, Finding, Report, Result, Rule};
use crate::dtb;
use crate::dts::{self, Compiled, Compiler};
use crate::fit::{is_fit, Built};
use crate::payload::Payload;
use crate::tree::Tree;

const HEAD: usize = 4096;

pub enum Opened {
    Fit(Box<Built>),
    DeviceTree(Box<Tree>),
    Fallback(Box<Fallback>),
}

pub enum Input {
    /// A board's source gives its tree, as its DTB would.
    Built(Opened),
    /// An `.its`, in which every image has its data.
    ImageSource(Box<Tree>),
}

pub enum Source {
    Board(Compiled),
    Image(Compiled),
}

/// A built file, or a source.
pub fn any(path: &Path, options: &dts::Options, report: &mut Report) -> Result<Input> {
    any_in(&Payload::open(path)?, path, options, report)
}

pub fn any_in(
    file: &Payload,
    path: &Path,
    options: &dts::Options,
    report: &mut Report,
) -> Result<Input> {
    if let Some(opened) = recognise(file, path)? {
        return Ok(Input::Built(opened));
    } else if !is_source(file, path)? {
        return Err(refusal(file, path)?.into());
    }
    let input = match compile(file, path, &Compiler::new(options.clone()), options, report)? {
        Source::Board(compiled) => Input::Built(Opened::DeviceTree(compiled.tree.into())),
        Source::Image(compiled) => {
            Input::ImageSource(source::from_compiled(compiled, options, report)?.tree.into())
        }
    };
    report.gate()?;
    Ok(input)
}

/// A damaged source still counts by its name, so that the compiler says what is wrong with it.
pub fn is_source(file: &Payload, path: &Path) -> Result<bool> {
    let is_blob = dtb::is_blob(file)?;
    Ok(!is_blob && (has_extension(path, &["dts", "dtso", "dtsi", "its"]) || is_text(file)?))
}

/// Compiles a source as what it turns out to be. `for_boards` has the same `options`.
pub fn compile(
    file: &Payload,
    path: &Path,
    for_boards: &Compiler,
    options: &dts::Options,
    report: &mut Report,
) -> Result<Source> {
    // A pipe has been read already, and cannot be read again.
    let is_piped = file.files().next().is_none();
    let piped = is_piped.then(|| file.read(0, dts::limits::MAX_TEXT + 1)).transpose()?;
    let mut compile = |compiler: &Compiler| match &piped {
        Some(text) => compiler.compile_text(path, text, report),
        None => compiler.compile(path, report),
    };
    if has_extension(path, &["dts", "dtso", "dtsi"]) {
        let compiled = compile(for_boards)?;
        if !is_fit(&compiled.tree) {
            return Ok(Source::Board(compiled));
        }
    }
    let compiled = compile(&source::compiler(options))?;
    if is_fit(&compiled.tree) || has_extension(path, &["its"]) {
        return Ok(Source::Image(compiled));
    }
    compile(for_boards).map(Source::Board)
}

pub fn built(path: &Path) -> Result<Opened> {
    built_in(&Payload::open(path)?, path)
}

pub fn built_in(file: &Payload, path: &Path) -> Result<Opened> {
    match recognise(file, path)? {
        Some(opened) => Ok(opened),
        None => Err(refusal(file, path)?.into()),
    }
}

/// Says what a file is, that is not built.
fn refusal(file: &Payload, path: &Path) -> Result<Finding> {
    let head = file.read(0, HEAD)?;
    let start = if is_erased(&head) { "begins as erased flash does, and " } else { "" };
    let what = if file.is_empty() {
        "empty"
    } else {
        "not a FIT, a DTB, a legacy uImage or a kernel with an appended DTB"
    };
    let message = format!("{} {start}is {what}", path.display());
    let finding = Finding::new(Rule::Malformed, message).in_file(path);
    Ok(if is_text(file)? {
        finding
            .help("it looks like a source: `mkfit build` builds one, and `mkfit check` checks one")
    } else if file.is_empty() {
        finding
    } else {
        finding.advise(Advice::ScanDump)
    })
}

/// `None` for anything that is not built, such as a source.
pub fn recognise(file: &Payload, path: &Path) -> Result<Option<Opened>> {
    if !dtb::is_blob(file)? {
        let fallback = if is_text(file)? { None } else { Fallback::open(file, path)? };
        fallback.iter().try_for_each(appended::refuse_lookalike)?;
        return Ok(fallback.map(|fallback| Opened::Fallback(fallback.into())));
    }
    let built = Built::read(file.clone(), path)?;
    if is_fit(&built.tree) {
        return Ok(Some(Opened::Fit(built.into())));
    }
    // A board's `data` properties are ordinary values.
    let tree = dtb::read(
        &file.read(0, (built.header.total_size as usize).min(dtb::MAX_IN_MEMORY as usize))?,
        path,
    )?;
    Ok(Some(Opened::DeviceTree(tree.into())))
}

pub fn fit(path: &Path) -> Result<Built> {
    match built(path)? {
        Opened::Fit(built) => Ok(*built),
        other => Err(other.is_no_fit(path)),
    }
}

impl Opened {
    pub fn is_no_fit(&self, path: &Path) -> Error {
        let what = if matches!(self, Self::DeviceTree(_)) {
            "a device tree with no /images"
        } else {
            "a legacy image or a kernel"
        };
        Error::new(Rule::Malformed, path, format!("{} is {what}, not a FIT", path.display()))
    }
}

/// Text in any 8-bit encoding, or UTF-16 with its mark. Erased flash is none, and nor is nothing.
pub fn is_text(file: &Payload) -> Result<bool> {
    let head = file.read(0, HEAD)?;
    Ok(!head.is_empty() && !is_erased(&head) && !decode(&head).contains(&0))
}

/// No text begins with two such bytes, whatever its encoding.
fn is_erased(head: &[u8]) -> bool {
    head == [0xff] || head.starts_with(&[0xff; 2])
}
