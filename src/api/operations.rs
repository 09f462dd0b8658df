//! Building and verifying, as the commands of those names do.

use std::path::{Path, PathBuf};

use crate::boot::{Loader, Target};
use crate::content::Unpack;
use crate::diagnostic::{Error, Finding, Level, Policy, Report, Rule};
use crate::ops::assemble::ImageOptions;
use crate::sign::KeySource;
use crate::{dts, ops};

/// What a run that succeeded has to say.
#[derive(Clone, Debug)]
pub struct Outcome {
    warnings: Vec<Finding>,
}

impl Outcome {
    /// The findings that did not stop it.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }
}

#[derive(Clone, Default)]
struct Rules {
    loader: Option<String>,
    strict: bool,
    allowed: Vec<String>,
}

impl Rules {
    fn target(&self, known: &Target) -> Result<Target, Error> {
        let parse = |name: &str| {
            Loader::parse(name)
                .map_err(|problem| Error::usage(format!("`{name}` is no loader: {problem}")))
        };
        let (loader, release) = self.loader.as_deref().map(parse).transpose()?.unzip();
        Ok(Target { loader, release: release.flatten(), ..known.clone() })
    }

    fn run<T>(&self, work: impl FnOnce(&mut Report) -> Result<T, Error>) -> Result<Outcome, Error> {
        let switch = |name: &String| match Rule::named(name) {
            Some(rule) if !rule.is_fatal() => Ok((rule, Level::Off)),
            _ => Err(Error::usage(format!("`{name}` is not a rule that can be allowed"))),
        };
        let levels = self.allowed.iter().map(switch).collect::<Result<_, _>>()?;
        let mut report = Report::new(Policy { strict: self.strict, levels, ..Policy::default() });
        let result = work(&mut report);
        report.conclude(result).map(|(_, warnings)| Outcome { warnings })
    }
}

/// Builds a FIT from an `.its`, as `mkfit build` does.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let output = folder.path().join("image.itb");
/// let outcome = mkfit::Build::new("examples/quickstart/image.its", &output).timestamp(0).run()?;
/// assert!(outcome.warnings().is_empty());
///
/// let error = mkfit::Build::new("fixtures/cases/kernel-without-load/image.its", &output).run().unwrap_err();
/// assert_eq!(error.findings()[0].rule(), "missing-property");
/// assert_eq!(error.findings()[0].node(), Some("/images/kernel-1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Build {
    its: PathBuf,
    output: PathBuf,
    source: dts::Options,
    image: ImageOptions,
    rules: Rules,
}

impl Build {
    /// Will build `its` into `output`, which appears whole or not at all.
    pub fn new(its: impl AsRef<Path>, output: impl AsRef<Path>) -> Self {
        Self {
            its: its.as_ref().into(),
            output: output.as_ref().into(),
            source: Default::default(),
            image: ImageOptions { unpack: Unpack::Auto, ..Default::default() },
            rules: Rules::default(),
        }
    }

    /// Adds a folder for `#include`, `/include/` and `/incbin/`.
    pub fn include_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.source.include_dirs.push(folder.as_ref().into());
        self
    }

    /// Defines a macro.
    pub fn define(mut self, name: &str, value: &str) -> Self {
        self.source.defines.push(format!("{name}={value}"));
        self
    }

    /// Sets the image's time, in seconds since 1970. Without it: `SOURCE_DATE_EPOCH`, else now.
    pub fn timestamp(mut self, seconds: u32) -> Self {
        self.image.timestamp = Some(seconds);
        self
    }

    /// Puts the payloads after the tree, each at a multiple of `alignment`, a power of two.
    pub fn external(mut self, alignment: u32) -> Self {
        self.image.layout.alignment = Some(alignment.into());
        self
    }

    /// Signs and encrypts with the keys in this folder, laid out as for mkimage.
    pub fn key_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.image.signing.keys = Some(KeySource::Folder(folder.as_ref().into()));
        self
    }

    /// Names the board's loader, as `--loader` does: `u-boot`, `spl` or `barebox`, and for the
    /// first two perhaps a release, as in `u-boot@2025.01`.
    pub fn loader(mut self, name: &str) -> Self {
        self.rules.loader = Some(name.into());
        self
    }

    /// Silences the rule of this name.
    pub fn allow(mut self, rule: &str) -> Self {
        self.rules.allowed.push(rule.into());
        self
    }

    /// Makes warnings fail the build.
    pub fn strict(mut self) -> Self {
        self.rules.strict = true;
        self
    }

    /// Checks the source and its payloads, and writes the image if it would boot.
    pub fn run(&self) -> Result<Outcome, Error> {
        let image =
            ImageOptions { target: self.rules.target(&self.image.target)?, ..self.image.clone() };
        self.rules
            .run(|report| ops::build::run(&self.its, &self.output, &self.source, &image, report))
    }
}

/// Checks a built image's hashes and signatures, and whether it will boot, as `mkfit verify` does.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let image = folder.path().join("image.itb");
/// # mkfit::Build::new("examples/quickstart/image.its", &image).run()?;
/// mkfit::Verify::new(&image).strict().run()?;
///
/// let error = mkfit::Verify::new(&image).max_size(1024).run().unwrap_err();
/// assert_eq!(error.findings()[0].rule(), "image-too-large");
///
/// mkfit::Verify::new(&image).loader("u-boot@2025.01").run()?;
/// assert!(mkfit::Verify::new(&image).loader("grub").run().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Verify {
    image: PathBuf,
    request: ops::verify::Request,
    rules: Rules,
}

impl Verify {
    /// Will verify this FIT or legacy image.
    pub fn new(image: impl AsRef<Path>) -> Self {
        Self { image: image.as_ref().into(), request: Default::default(), rules: Rules::default() }
    }

    /// Adds a certificate, a public key or U-Boot's control DTB. With none, **signatures are not checked**.
    pub fn key(mut self, file: impl AsRef<Path>) -> Self {
        self.request.keys.push(file.as_ref().into());
        self
    }

    /// Checks only this configuration and its images.
    pub fn configuration(mut self, name: &str) -> Self {
        self.request.configuration = Some(name.into());
        self
    }

    /// Fails if the image takes more bytes than this.
    pub fn max_size(mut self, bytes: u64) -> Self {
        self.request.target.max_size = Some(bytes);
        self
    }

    /// Names the board's loader, as `--loader` does: `u-boot`, `spl` or `barebox`, and for the
    /// first two perhaps a release, as in `u-boot@2025.01`.
    pub fn loader(mut self, name: &str) -> Self {
        self.rules.loader = Some(name.into());
        self
    }

    /// Silences the rule of this name.
    pub fn allow(mut self, rule: &str) -> Self {
        self.rules.allowed.push(rule.into());
        self
    }

    /// Makes warnings fail too.
    pub fn strict(mut self) -> Self {
        self.rules.strict = true;
        self
    }

    /// Reads the image once, and succeeds only if everything holds.
    pub fn run(&self) -> Result<Outcome, Error> {
        let target = self.rules.target(&self.request.target)?;
        let request = ops::verify::Request { target, ..self.request.clone() };
        self.rules.run(|report| ops::verify::run(&self.image, &request, report))
    }
}
