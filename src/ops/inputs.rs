//! Reading the loose files that `pack` and `append` are given.

use std::path::{Path, PathBuf};

use crate::appended::stub_arch;
use crate::bindings::Bindings;
use crate::content::kernel::KernelFile;
use crate::content::{unpack_dtb, BoardDtb, ImageType};
use crate::diagnostic::decode;
use crate::diagnostic::{Baseline, Error, Finding, Report, Result, Rule};
use crate::dts::Compiler;
use crate::payload::compress::{compress, Compression, Container};
use crate::payload::{cpio, Payload};
use crate::{check, dtb, uimage};

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|it| found.eq_ignore_ascii_case(it)))
}

/// A file's data, out of any legacy image of this type that it came in.
pub fn unwrapped(
    file: Payload,
    path: &Path,
    kind: ImageType,
    report: &mut Report,
) -> Result<Payload> {
    let Some(image) = uimage::Image::read(&file, path)? else { return Ok(file) };
    if image.header.kind() != Some(kind) {
        let message = format!("{} is a uImage, but not of type {}", path.display(), kind.name());
        return Err(Error::new(Rule::WrongFormat, path, message));
    }
    image.verify(report)?;
    Ok(image.parts.into_iter().next().unwrap_or_default())
}

/// A kernel, out of any legacy image that it came in, and that image's header.
pub fn kernel(
    stored: Payload,
    path: &Path,
    report: &mut Report,
) -> Result<(KernelFile, Option<uimage::Header>)> {
    let image = uimage::Image::read(&stored, path)?;
    let mut file = match &image {
        None => KernelFile::new(stored, path)?,
        Some(image) => {
            let Some(kernel) = image.kernel() else {
                let kind = image.header.kind().unwrap_or(ImageType::Invalid).name();
                let message =
                    format!("{} is a uImage of type {kind}, not a kernel", path.display());
                return Err(Error::new(Rule::WrongFormat, path, message));
            };
            image.verify(report)?;
            let (labelled_arch, labelled_addresses) = (image.header.arch(), image.addresses());
            KernelFile { labelled_arch, labelled_addresses, ..KernelFile::new(kernel, path)? }
        }
    };
    file.shown_arch = file.shown_arch.or(stub_arch(&file.head));
    Ok((file, image.map(|image| image.header)))
}

/// A device tree as the user gave it.
pub enum DeviceTree {
    /// Its bytes, and the file if those are all that it holds.
    Blob(Vec<u8>, Option<Payload>),
    Source(Box<crate::dts::Compiled>),
}

impl DeviceTree {
    /// Goes by the content, so that a source may have any name and a DTB may be compressed.
    pub fn open(path: &Path, compiler: &Compiler, report: &mut Report) -> Result<Self> {
        Self::read(Payload::open(path)?, path, compiler, report)
    }

    /// For a file that is open already, since a pipe can be read only once.
    pub fn read(
        file: Payload,
        path: &Path,
        compiler: &Compiler,
        report: &mut Report,
    ) -> Result<Self> {
        let file = unwrapped(file, path, ImageType::FlatDt, report)?;
        let bytes = unpack_dtb(&file, path)?;
        if dtb::has_magic(&bytes) || has_extension(path, &["dtb", "dtbo"]) {
            let is_plain = Container::of(&file)?.is_none();
            return Ok(Self::Blob(bytes, is_plain.then_some(file)));
        }
        let is_binary = decode(&bytes[..bytes.len().min(256)]).contains(&0);
        if is_binary && !has_extension(path, &["dts", "dtso"]) {
            let message = format!("{} is not a DTB, nor the source of one", path.display());
            return Err(Error::new(Rule::BadDtb, path, message));
        }
        let compiled = compiler.compile_text(path, &bytes, report)?;
        check::tree::run(&compiled.tree, report);
        Ok(Self::Source(compiled.into()))
    }

    /// Adds the files that it was made of, but for `path` itself, to `inputs`.
    pub fn into_board(self, path: &Path, inputs: &mut Vec<PathBuf>) -> Result<BoardDtb> {
        match self {
            Self::Blob(bytes, _) => BoardDtb::read(bytes, path),
            Self::Source(compiled) => {
                inputs.extend(compiled.dependencies);
                Ok(BoardDtb::new(compiled.tree))
            }
        }
    }
}

/// Archives and folders, to be joined.
#[derive(Clone, Debug, Default)]
pub struct Initramfs {
    pub paths: Vec<PathBuf>,
    /// For the archives made of folders.
    pub compression: Option<Compression>,
}

impl Initramfs {
    /// `None` if there is nothing. Adds what it reads to `inputs`. No output may lie in one of the folders.
    pub fn read(
        &self,
        outputs: &[&Path],
        inputs: &mut Vec<PathBuf>,
        report: &mut Report,
    ) -> Result<Option<Payload>> {
        refuse_outputs_inside(&self.paths, outputs)?;
        let mut whole = Payload::default();
        for path in &self.paths {
            inputs.push(path.clone());
            let archive = if path.is_dir() {
                compress(
                    &cpio::archive(path, inputs)?,
                    self.compression.unwrap_or(Compression::None),
                    path,
                )?
            } else {
                unwrapped(Payload::open(path)?, path, ImageType::Ramdisk, report)?
            };
            report_if_empty(&archive, path, report);
            // Linux takes an uncompressed archive only at a multiple of 4 bytes, and skips zeros before it.
            whole.pad_to_multiple(4);
            whole.append(archive);
        }
        Ok((!whole.is_empty()).then_some(whole))
    }
}

/// An empty ramdisk leaves no trace in the output, where the rules would see it.
pub fn report_if_empty(ramdisk: &Payload, path: &Path, report: &mut Report) {
    if ramdisk.is_empty() {
        let message = format!("the initramfs {} is empty", path.display());
        report.add(Finding::new(Rule::PlaceholderPayload, message).in_file(path).certain(false));
    }
}

pub fn refuse_outputs_inside(initramfs: &[PathBuf], outputs: &[&Path]) -> Result<()> {
    let mut folders = initramfs.iter().filter(|path| path.is_dir());
    folders.try_for_each(|folder| refuse_output_inside(folder, outputs))
}

fn refuse_output_inside(folder: &Path, outputs: &[&Path]) -> Result<()> {
    let real = |path: &Path| path.canonicalize().ok();
    let is_inside = |output: &&&Path| {
        real(&output.with_file_name("."))
            .zip(real(folder))
            .is_some_and(|(place, folder)| place.starts_with(folder))
    };
    let Some(output) = outputs.iter().find(is_inside) else { return Ok(()) };
    let (output, folder) = (output.display(), folder.display());
    let problem = format!("the output {output} lies in the initramfs folder {folder}, so the next run would pack it too");
    Err(Error::unmet(problem, &[]))
}

/// The files that the checks have read. They decide whether an output is written, so it depends on them.
pub fn files_of_checks<'a>(
    bindings: Option<&'a Bindings>,
    report: &'a Report,
) -> impl Iterator<Item = &'a Path> {
    let baseline = report.policy().baseline.as_deref().and_then(Baseline::file);
    let of_bindings = bindings.into_iter().flat_map(Bindings::files).map(PathBuf::as_path);
    of_bindings.chain(baseline).chain(report.policy().settings.as_deref())
}
