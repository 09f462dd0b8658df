//! Reading the files that `pack` and `append` are given.

use std::path::{Path, PathBuf};

use crate::append::Board;
use crate::boot::ImageType;
use crate::check::fallback::{check_archive, check_init};
use crate::diagnostic::{rule, Error, Report, Result};
use crate::dts::Compiler;
use crate::ops::fallback::dtb_bytes;
use crate::payload::compress::{compress, Compression, Container};
use crate::payload::{cpio, is_lfs_pointer, Payload};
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
        return Err(Error::new(&rule::MALFORMED, path, message));
    }
    image.verify(report)?;
    Ok(image.parts.into_iter().next().unwrap_or_default())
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
        let file = unwrapped(Payload::open(path)?, path, ImageType::FlatDt, report)?;
        let bytes = dtb_bytes(&file, path)?;
        if dtb::has_magic(&bytes) || has_extension(path, &["dtb", "dtbo"]) {
            let is_plain = Container::sniff(&file.read(0, Container::HEAD)?).is_none();
            return Ok(Self::Blob(bytes, is_plain.then_some(file)));
        }
        let is_binary = bytes.iter().take(256).any(|&byte| byte == 0);
        if is_binary && !has_extension(path, &["dts", "dtso"]) {
            let message = format!("{} is not a DTB, nor the source of one", path.display());
            return Err(Error::new(&rule::MALFORMED, path, message));
        }
        let compiled = compiler.compile_text(path, &bytes, report)?;
        check::tree::run(&compiled.tree, report);
        Ok(Self::Source(compiled.into()))
    }

    /// Adds the files that it was made of, but for `path` itself, to `inputs`.
    pub fn into_board(self, path: &Path, inputs: &mut Vec<PathBuf>) -> Result<Board> {
        match self {
            Self::Blob(bytes, _) => Board::read(bytes, path),
            Self::Source(compiled) => {
                inputs.extend(compiled.dependencies);
                Ok(Board::new(compiled.tree))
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
    /// `None` if there are no paths. No output may lie in one of the folders.
    pub fn read(
        &self,
        command_line: Option<&str>,
        outputs: &[&Path],
        report: &mut Report,
    ) -> Result<Option<Payload>> {
        let mut archives = Vec::new();
        for path in &self.paths {
            archives.push((
                path.clone(),
                match path.is_dir() {
                    true => self.archive(path, outputs)?,
                    false => unwrapped(Payload::open(path)?, path, ImageType::Ramdisk, report)?,
                },
            ));
        }
        join(archives, command_line, report)
    }

    fn archive(&self, folder: &Path, outputs: &[&Path]) -> Result<Payload> {
        let real = |path: &Path| path.canonicalize().ok();
        let is_inside = |output: &&&Path| {
            real(&output.with_file_name("."))
                .zip(real(folder))
                .is_some_and(|(place, folder)| place.starts_with(folder))
        };
        if let Some(output) = outputs.iter().find(is_inside) {
            return Err(Error::usage(format!(
                "the output {} lies in the initramfs folder {}, so the next run would pack it too",
                output.display(),
                folder.display()
            )));
        }
        compress(&cpio::archive(folder)?, self.compression.unwrap_or(Compression::None), folder)
    }
}

/// Linux takes an uncompressed archive only at a multiple of 4 bytes, and skips zeros before it.
pub fn join(
    archives: Vec<(PathBuf, Payload)>,
    command_line: Option<&str>,
    report: &mut Report,
) -> Result<Option<Payload>> {
    let mut whole = Payload::default();
    for (path, archive) in &archives {
        let problem = match archive.read(0, 64)?.as_slice() {
            b"" => "is empty",
            head if is_lfs_pointer(head) => "is a Git LFS pointer; run `git lfs pull`",
            _ => {
                check_archive(path, archive, report)?;
                whole.pad_to_multiple(4);
                whole.append(archive.clone());
                continue;
            }
        };
        return Err(Error::new(
            &rule::MALFORMED,
            path,
            format!("the initramfs {} {problem}", path.display()),
        ));
    }
    check_init(&archives, command_line, report)?;
    Ok((!archives.is_empty()).then_some(whole))
}
