//! The image that `mkimage -l` and `dumpimage` read.

use std::path::Path;

use super::call::{lacking, Call};
use super::listing;
use crate::content::ImageType;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::fit::Built;
use crate::payload::Payload;
use crate::{dtb, uimage};

const UNKNOWN_FORMAT: u8 = 255;

pub enum Listed {
    Fit(Box<Built>),
    Legacy(uimage::Image),
}

impl Listed {
    /// `stated` is the type that `-T` says the file has. A legacy image's CRCs must hold.
    pub fn open(path: &Path, stated: Option<ImageType>, call: &mut Call) -> Result<Self> {
        let wants_fit = stated.map(|kind| kind == ImageType::FlatDt);
        if let Some(kind) = stated.filter(|&kind| kind != ImageType::FlatDt) {
            require_legacy(kind)?;
        }
        let file = Payload::open(path)?;
        let listed = if dtb::is_blob(&file)? {
            Self::Fit(Built::read(file, path)?.into())
        } else if let Some(image) = uimage::Image::read(&file, path)? {
            let mut sums = Report::default();
            let outcome = image.verify(&mut sums);
            sums.conclude(outcome)?;
            Self::Legacy(image)
        } else {
            call.failure = if stated.is_none() { UNKNOWN_FORMAT } else { call.failure };
            return Err(lacking(format!("{} is neither a FIT nor a legacy image", path.display())));
        };
        if wants_fit.is_some_and(|wants_fit| wants_fit != matches!(listed, Self::Fit(_))) {
            let message = format!("{} is not of the type that -T names", path.display());
            return Err(Error::new(Rule::Malformed, path, message));
        }
        Ok(listed)
    }

    pub fn listing(&self) -> Vec<u8> {
        match self {
            Self::Fit(built) => listing::of_fit(&built.tree),
            Self::Legacy(image) => listing::of_legacy(&image.header, &image.parts),
        }
    }
}

/// Refuses a type that has a vendor's own format.
pub fn require_legacy(kind: ImageType) -> Result<()> {
    if uimage::uses_header(kind) {
        return Ok(());
    }
    Err(lacking(format!("mkfit does not have the image type `{}` ({})", kind.name(), kind.title())))
}
