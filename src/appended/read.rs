//! Opens a file that is no FIT: a uImage, a kernel that carries its DTB, or the one around the other.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::format::Parts;
use super::{arm, mips, stub};
use crate::content::kernel::{self, embedded_config, Config, Format, Kernel, HEAD};
use crate::content::{unpack_dtb, Arch, ImageType};
use crate::diagnostic::{Report, Result, Rule};
use crate::payload::compress::{unpack_head, unpack_whole, Container};
use crate::payload::Payload;
use crate::tree::Tree;
use crate::{dtb, uimage};

/// A compressed kernel that unpacks to more is not searched for a DTB.
const MAX_UNPACKED: u64 = 512 << 20;

/// The parts of a kernel that is not compressed; `None` if it carries no DTB.
pub fn find(file: &Payload, path: &Path) -> Result<Option<Parts>> {
    if let Some(layout) = stub::Layout::read(file, path)? {
        return Ok(Some(layout.parts(file)));
    }
    match kernel::identify(&file.read(0, HEAD)?) {
        Some(header) if header.format == Format::ZImage => arm::find(file, &header),
        Some(header) if matches!(header.arch, Some(Arch::Mips | Arch::Mips64)) => {
            mips::find_in_elf(file, path)
        }
        Some(_) => Ok(None),
        None => mips::find_at_end(file),
    }
}

/// Whether `find` might find anything in a kernel that begins so.
fn may_carry(head: &[u8]) -> bool {
    let is_searched = |header: Kernel| {
        header.format == Format::ZImage || matches!(header.arch, Some(Arch::Mips | Arch::Mips64))
    };
    stub::stub_arch(head).is_some() || kernel::identify(head).is_none_or(is_searched)
}

/// A kernel's options, which take long to find, and so are shared by all files made from it.
pub(super) type SharedConfig = Arc<OnceLock<Option<Config>>>;

/// A kernel that carries its DTB.
pub struct Carrier {
    /// All of it, unpacked.
    pub file: Payload,
    pub parts: Parts,
    pub(super) config: SharedConfig,
}

impl Carrier {
    /// Unpacks the kernel first if it has to. Damage is for the rules to report.
    pub fn find(kernel: &Payload, path: &Path) -> Result<Option<Self>> {
        let file = match Container::of(kernel)? {
            None => kernel.clone(),
            Some(container) if !may_carry(&unpack_head(kernel, container, HEAD)?) => {
                return Ok(None)
            }
            Some(container) => match unpack_whole(kernel, container, MAX_UNPACKED, path) {
                Ok(plain) => plain,
                Err(error) if error.is(Rule::Io) => return Err(error),
                Err(_) => return Ok(None),
            },
        };
        Ok(find(&file, path)?.map(|parts| Self { file, parts, config: SharedConfig::default() }))
    }

    /// The kernel's options, if it needs one to see its DTB, and shows them.
    pub fn config(&self) -> Result<Option<Config>> {
        if self.parts.method.option().is_none() {
            return Ok(None);
        } else if let Some(known) = self.config.get() {
            return Ok(known.clone());
        }
        let config = embedded_config(&self.parts.kernel.bytes)?;
        Ok(self.config.get_or_init(|| config).clone())
    }
}

/// It has a header, or a carrier, or both.
pub struct Fallback {
    pub path: PathBuf,
    pub size: u64,
    pub uimage: Option<uimage::Image>,
    pub carrier: Option<Carrier>,
}

impl Fallback {
    /// `None` if the file is neither a uImage nor a kernel with a DTB.
    pub fn open(file: &Payload, path: &Path) -> Result<Option<Self>> {
        let uimage = uimage::Image::read(file, path)?;
        let kernel = uimage.as_ref().map_or(Some(file.clone()), uimage::Image::kernel);
        let carrier = kernel.map(|kernel| Carrier::find(&kernel, path)).transpose()?.flatten();
        let is_known = uimage.is_some() || carrier.is_some();
        Ok(is_known.then(|| Self { path: path.into(), size: file.len(), uimage, carrier }))
    }

    /// Checks a uImage's CRCs, and says whether they are right. A bare kernel has none.
    pub fn verify(&self, report: &mut Report) -> Result<bool> {
        self.uimage.as_ref().map_or(Ok(true), |image| image.verify(report))
    }

    /// Whether the DTB at its end is all that is known of it.
    pub fn is_flat(&self) -> bool {
        self.uimage.is_none() && self.arch().is_none()
    }

    pub fn arch(&self) -> Option<Arch> {
        let stated = self.uimage.as_ref().and_then(|image| image.header.arch());
        stated.or(self.carrier.as_ref().and_then(|carrier| carrier.parts.arch))
    }

    /// A file name for each part. A uImage's parts are as it stores them, but a kernel that carries
    /// a DTB is unpacked and taken apart.
    pub fn named_parts(&self) -> Vec<(String, Payload)> {
        let mut parts: Vec<(String, Payload)> = Vec::new();
        if let Some(Carrier { parts: carried, .. }) = &self.carrier {
            parts.push(("kernel".into(), carried.kernel.bytes.clone()));
            parts.push(("fdt".into(), carried.dtb.bytes.clone()));
            parts.extend(carried.initramfs.clone().map(|it| ("ramdisk".into(), it.bytes)));
        }
        let stored = self.uimage.iter().flat_map(|image| image.parts.iter().enumerate());
        for (index, part) in stored.skip(usize::from(self.carrier.is_some())) {
            let role = self.role(index).filter(|role| parts.iter().all(|(name, _)| name != role));
            parts.push((role.map_or_else(|| format!("part-{index}"), Into::into), part.clone()));
        }
        parts
    }

    /// What a uImage's part is for.
    fn role(&self, index: usize) -> Option<&'static str> {
        match (self.uimage.as_ref()?.header.kind()?, index) {
            (ImageType::Multi, _) => ["kernel", "ramdisk", "fdt"].get(index).copied(),
            (ImageType::KernelNoload, 0) => Some("kernel"),
            (ImageType::FlatDt, 0) => Some("fdt"),
            (kind, 0) => Some(kind.name()),
            _ => None,
        }
    }

    /// Each DTB that can be read; the rules report the others.
    pub fn device_trees(&self) -> Vec<Tree> {
        let is_dtb = |part: &Payload| part.read(0, 4).is_ok_and(|head| dtb::has_magic(&head));
        let parts =
            self.named_parts().into_iter().filter(|(name, part)| name == "fdt" || is_dtb(part));
        let read = |part: &Payload| dtb::read(&unpack_dtb(part, &self.path)?, &self.path);
        parts.filter_map(|(_, part)| read(&part).ok()).collect()
    }
}
