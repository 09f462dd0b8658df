//! The bootloaders that mkfit knows, and what each can unpack.

use super::release::Release;
use crate::payload::compress::{Compression, Container};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    /// `bootm`.
    UBoot,
    Spl,
    Barebox,
    /// It knows no header, and jumps into the file where it has put it.
    Bare,
}

impl Loader {
    /// `NAME` or `NAME@RELEASE`.
    pub fn parse(text: &str) -> Result<(Self, Option<Release>), String> {
        let (name, release) =
            text.split_once('@').map_or((text, None), |(name, release)| (name, Some(release)));
        let loader = match name.to_lowercase().as_str() {
            "u-boot" | "uboot" => Self::UBoot,
            "spl" => Self::Spl,
            "barebox" if release.is_some() => {
                return Err("mkfit knows no releases of barebox".into())
            }
            "barebox" => Self::Barebox,
            _ => return Err("choose from u-boot, spl and barebox".into()),
        };
        let release = release.map(|text| {
            Release::parse(text).ok_or("a release is a year and a month, as in 2025.01")
        });
        Ok((loader, release.transpose()?))
    }

    /// Whether its usual builds can have this compression.
    pub fn has_compression(self, compression: Compression) -> bool {
        match self {
            Self::UBoot => true,
            Self::Spl => matches!(compression, Compression::Gzip | Compression::Lzma),
            Self::Barebox => compression != Compression::Lzma,
            Self::Bare => false,
        }
    }

    /// barebox reads xz, and only the legacy format of lz4. U-Boot reads neither.
    pub fn reads(self, container: Container) -> bool {
        match container.compression() {
            Some(Compression::Lz4) if self == Self::Barebox => false,
            Some(compression) => self.has_compression(compression),
            None => self == Self::Barebox,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::UBoot => "U-Boot",
            Self::Spl => "SPL",
            Self::Barebox => "barebox",
            Self::Bare => "the loader",
        }
    }
}
