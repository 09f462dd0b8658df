//! Looking into a built image, as an update tool must.

use std::io::Read;
use std::path::Path;

use crate::diagnostic::Error;
use crate::payload::Payload;
use crate::{fit, ops};

/// A built FIT. Opening one reads its tree alone, and **checks no hash and no signature**: run
/// [`Verify`](crate::Verify) first.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("image.itb");
/// # mkfit::Build::new("examples/quickstart/image.its", &path).run()?;
/// mkfit::Verify::new(&path).run()?;
/// let fit = mkfit::Fit::open(&path)?;
///
/// let configuration = fit.configurations().iter().find(|it| it.name() == "beta").unwrap();
/// let (_, name) = configuration.images().find(|(role, _)| *role == "kernel").unwrap();
///
/// let (kernel, mut partition) = (fit.image(name).unwrap(), Vec::new());
/// std::io::copy(&mut kernel.reader(), &mut partition)?;
/// assert_eq!(kernel.compression(), Some("gzip"));
/// assert!(partition.starts_with(b"\x1f\x8b") && partition.len() as u64 == kernel.size());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fit {
    images: Vec<Image>,
    configurations: Vec<Configuration>,
    default: Option<String>,
}

/// One of a FIT's configurations.
#[derive(Clone, Debug)]
pub struct Configuration {
    name: String,
    description: Option<String>,
    compatible: Vec<String>,
    images: Vec<(&'static str, String)>,
}

/// One of a FIT's images.
#[derive(Clone, Debug)]
pub struct Image {
    name: String,
    kind: Option<String>,
    compression: Option<String>,
    data: Payload,
}

impl Fit {
    /// Refuses a file that is no FIT, is cut short, or could be read in two ways.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let built = ops::open::fit(path.as_ref())?;
        let view = fit::Fit::new(&built.tree);
        let image = |image: &fit::Image| Image {
            name: image.name.into(),
            kind: image.word("type").map(Into::into),
            compression: image.word("compression").map(Into::into),
            data: image.data().unwrap_or_default(),
        };
        let configuration = |&it: &fit::Configuration| Configuration {
            name: it.name.into(),
            description: it.node.string("description").map(Into::into),
            compatible: it.node.strings("compatible").map(Into::into).collect(),
            images: view
                .roles(it)
                .map(|(role, image)| (role.property(), image.name.into()))
                .collect(),
        };
        Ok(Self {
            images: view.images.iter().map(image).collect(),
            configurations: view.configurations.iter().map(configuration).collect(),
            default: view.default_name().map(Into::into),
        })
    }

    /// In the file's order.
    pub fn configurations(&self) -> &[Configuration] {
        &self.configurations
    }

    /// The one that `default` names.
    pub fn default_configuration(&self) -> Option<&Configuration> {
        self.configurations.iter().find(|it| self.default.as_ref() == Some(&it.name))
    }

    /// In the file's order.
    pub fn images(&self) -> &[Image] {
        &self.images
    }

    /// The image of this name.
    pub fn image(&self, name: &str) -> Option<&Image> {
        self.images.iter().find(|image| image.name == name)
    }
}

impl Configuration {
    /// Its node's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `description`.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// Its own `compatible`. If that is empty, a loader looks at its DTB's.
    pub fn compatible(&self) -> &[String] {
        &self.compatible
    }

    /// Each image's name, after the property that names it, such as `kernel`, `fdt` or `loadables`.
    pub fn images(&self) -> impl Iterator<Item = (&str, &str)> {
        self.images.iter().map(|(role, name)| (*role, name.as_str()))
    }
}

impl Image {
    /// Its node's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `type`, such as `kernel` or `flat_dt`.
    pub fn kind(&self) -> Option<&str> {
        self.kind.as_deref()
    }

    /// Its `compression`.
    pub fn compression(&self) -> Option<&str> {
        self.compression.as_deref()
    }

    /// How many bytes it has, as stored.
    pub fn size(&self) -> u64 {
        self.data.len()
    }

    /// Streams those bytes from the file, neither unpacked nor decrypted. Reading fails if the file
    /// has changed since it was opened.
    pub fn reader(&self) -> impl Read + Send + 'static {
        self.data.reader()
    }
}
