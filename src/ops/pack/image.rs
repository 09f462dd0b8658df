//! An image that `pack` is about to write down.

use std::path::{Path, PathBuf};

use super::request::Load;
use crate::boot::{Role, Target};
use crate::content::{Arch, ImageType, Os};
use crate::diagnostic::Result;
use crate::ops::inputs::Initramfs;
use crate::payload::compress::{compress, compress_as_legacy_lz4, Compression};
use crate::payload::Payload;

/// What every configuration has beside its DTBs.
pub(super) struct Programs {
    /// The FIT's description, unless the user gives one.
    pub title: &'static str,
    pub arch: Arch,
    /// Each with its role and its node's name.
    pub images: Vec<(Role, &'static str, NewImage)>,
}

pub(super) struct NewImage {
    pub description: String,
    pub kind: ImageType,
    pub os: Option<Os>,
    pub data: ImageData,
    pub load: Option<Load>,
    pub entry: Option<u64>,
    /// Its segments are to become an image each.
    pub is_split: bool,
    /// The block size of its dm-verity hash tree, if it gets one.
    pub verity: Option<u32>,
}

impl NewImage {
    pub fn new(description: &str, kind: ImageType, os: Option<Os>, data: ImageData) -> Self {
        let description = description.into();
        Self { description, kind, os, data, load: None, entry: None, is_split: false, verity: None }
    }
}

#[derive(Clone)]
pub(super) struct ImageData {
    /// The input that it came from.
    pub path: PathBuf,
    pub stored: Payload,
    /// The value of its `compression`.
    pub label: &'static str,
    /// What `stored` was compressed from, if `mkfit,compress` gives the same bytes.
    pub plain: Option<Payload>,
    /// How an `.its` can make the same bytes, but for their compression.
    pub recipe: Option<Recipe>,
}

#[derive(Clone)]
pub(super) enum Recipe {
    Compile,
    Archive(Initramfs),
}

impl ImageData {
    pub fn new(stored: Payload, path: &Path) -> Self {
        Self {
            path: path.into(),
            stored,
            label: Compression::None.name(),
            plain: None,
            recipe: None,
        }
    }

    pub fn compressed(self, compression: Compression, target: &Target) -> Result<Self> {
        let label = compression.name();
        if compression == Compression::None {
            return Ok(self);
        } else if compression == Compression::Lz4 && target.is_barebox() {
            let stored = compress_as_legacy_lz4(&self.stored, &self.path)?;
            return Ok(Self { label, ..Self::new(stored, &self.path) });
        }
        let stored = compress(&self.stored, compression, &self.path)?;
        Ok(Self { stored, label, plain: Some(self.stored), ..self })
    }

    pub fn plain(&self) -> &Payload {
        self.plain.as_ref().unwrap_or(&self.stored)
    }
}
