//! Looking into a file that is no FIT: a uImage, or a kernel that carries its DTB.

mod describe;

use std::path::{Path, PathBuf};

use crate::append::Parts;
use crate::boot::{Arch, ImageType};
use crate::check::fallback::{check_carrier, check_option, check_uimage};
use crate::diagnostic::{rule, size, Error, Report, Result};
use crate::payload::compress::{unpack_whole, Container};
use crate::payload::Payload;
use crate::tree::Tree;
use crate::{dtb, uimage};

/// A compressed kernel that unpacks to more is not searched for a DTB.
const MAX_UNPACKED: u64 = 512 << 20;

pub struct Fallback {
    path: PathBuf,
    size: u64,
    uimage: Option<uimage::Image>,
    /// The kernel that carries a DTB, unpacked, and its parts.
    carrier: Option<(Payload, Parts)>,
    /// The uImage's parts that are DTBs, by index.
    dtb_parts: Vec<usize>,
}

/// `None` if the file is neither a uImage nor a kernel with a DTB.
pub fn open(file: &Payload, path: &Path) -> Result<Option<Fallback>> {
    let uimage = uimage::Image::read(file, path)?;
    let (mut kernel, mut dtb_parts) = (Some(file), Vec::new());
    if let Some(image) = &uimage {
        use ImageType::{FlatDt, Kernel, KernelNoload, Multi};
        let kind = image.header.kind();
        kernel =
            image.parts.first().filter(|_| matches!(kind, Some(Kernel | KernelNoload | Multi)));
        for (index, part) in image.parts.iter().enumerate() {
            if kind == Some(FlatDt)
                || kind == Some(Multi) && (index == 2 || dtb::has_magic(&part.read(0, 4)?))
            {
                dtb_parts.push(index);
            }
        }
    }
    let carrier = kernel.map(|kernel| find_carrier(kernel, path)).transpose()?.flatten();
    let is_known = uimage.is_some() || carrier.is_some();
    Ok(is_known.then(|| Fallback {
        path: path.into(),
        size: file.len(),
        uimage,
        carrier,
        dtb_parts,
    }))
}

fn find_carrier(kernel: &Payload, path: &Path) -> Result<Option<(Payload, Parts)>> {
    let plain = match Container::sniff(&kernel.read(0, Container::HEAD)?) {
        None => kernel.clone(),
        Some(container) => match unpack_whole(kernel, container, MAX_UNPACKED, path) {
            Ok(plain) => plain,
            Err(error)
                if error.findings().iter().any(|finding| finding.rule() == rule::IO.name) =>
            {
                return Err(error)
            }
            // Damage is for the rules to report.
            Err(_) => return Ok(None),
        },
    };
    Ok(Parts::find(&plain, path)?.map(|parts| (plain, parts)))
}

/// A DTB's bytes, unpacked if they are compressed.
pub(super) fn dtb_bytes(stored: &Payload, path: &Path) -> Result<Vec<u8>> {
    if stored.len() > dtb::MAX_IN_MEMORY {
        let message =
            format!("the DTB in {} is larger than {}", path.display(), size(dtb::MAX_IN_MEMORY));
        return Err(Error::new(&rule::LIMIT, path, message));
    }
    match Container::sniff(&stored.read(0, Container::HEAD)?) {
        Some(container) => unpack_whole(stored, container, dtb::MAX_IN_MEMORY, path)?.to_vec(),
        None => stored.to_vec(),
    }
}

impl Fallback {
    /// The file's length.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Checks a uImage's CRCs, and says whether they are right. A bare kernel has none.
    pub fn verify(&self, report: &mut Report) -> Result<bool> {
        self.uimage.as_ref().map_or(Ok(true), |image| image.verify(report))
    }

    /// Checks the CRCs, and runs the boot rules.
    pub fn check(&self, report: &mut Report) -> Result<()> {
        // Damage explains whatever else is wrong.
        if !self.verify(report)? {
            return Ok(());
        }
        if let Some(image) = &self.uimage {
            check_uimage(image, report)?;
            for &index in &self.dtb_parts {
                report.absorb(self.tree(&image.parts[index]));
            }
        }
        let Some((file, parts)) = &self.carrier else { return Ok(()) };
        check_option(&parts.kernel.1, parts.method.option().as_slice(), &self.path, report)?;
        let header = self.uimage.as_ref().map(|image| image.header);
        let header = header.filter(|header| header.kind() != Some(ImageType::KernelNoload));
        match report.absorb(self.tree(&parts.dtb.1)) {
            Some(tree) => check_carrier(
                (file, &self.path),
                parts,
                &tree,
                header.map(|header| header.load.into()),
                report,
            ),
            None => Ok(()),
        }
    }

    /// What `extract` writes: a file name for each part. A uImage's parts are as it stores them,
    /// but a kernel that carries a DTB is unpacked and taken apart.
    pub fn parts(&self) -> Vec<(String, Payload)> {
        let mut parts: Vec<(String, Payload)> = Vec::new();
        if let Some((_, carried)) = &self.carrier {
            parts.push(("kernel".into(), carried.kernel.1.clone()));
            parts.push(("fdt".into(), carried.dtb.1.clone()));
            parts.extend(carried.initramfs.clone().map(|(_, bytes)| ("ramdisk".into(), bytes)));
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

    /// Each DTB that can be read; `check` reports the others.
    pub fn device_trees(&self) -> Vec<Tree> {
        let carried = self.carrier.iter().map(|(_, parts)| &parts.dtb.1);
        let stored = self
            .uimage
            .iter()
            .flat_map(|image| self.dtb_parts.iter().map(|&index| &image.parts[index]));
        carried.chain(stored).filter_map(|dtb| self.tree(dtb).ok()).collect()
    }

    fn tree(&self, dtb: &Payload) -> Result<Tree> {
        dtb::read(&dtb_bytes(dtb, &self.path)?, &self.path)
    }

    fn arch(&self) -> Option<Arch> {
        let stated = self.uimage.as_ref().and_then(|image| image.header.arch());
        stated.or(self.carrier.as_ref().and_then(|(_, parts)| parts.arch))
    }
}
