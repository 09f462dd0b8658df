//! Where one configuration's images land in RAM.

use std::ops::Range;

use super::content::{Content, Contents};
use crate::boot::kernel::{Footprint, Format};
use crate::boot::{Arch, ImageType};
use crate::fit::{Configuration, Fit, Image, Role};

const IMAGE_ALIGNMENT: u64 = 2 << 20;

pub struct MemoryMap<'a> {
    pub configuration: Configuration<'a>,
    /// Sorted by address.
    pub regions: Vec<Region<'a>>,
    /// The images that U-Boot places by itself.
    pub floating: Vec<(Role, Image<'a>)>,
    /// The DTB that describes the RAM.
    pub base: Option<Image<'a>>,
}

#[derive(Clone)]
pub struct Region<'a> {
    pub image: Image<'a>,
    pub role: Role,
    /// The bytes that U-Boot writes, at their physical addresses.
    pub bytes: Range<u64>,
    /// Where the image's memory ends: past `bytes` for a kernel with a BSS, and for a DTB that overlays grow.
    pub end: u64,
    pub is_overlay: bool,
    pub zimage: Option<Footprint>,
}

impl<'a> MemoryMap<'a> {
    pub fn of(fit: &Fit<'a>, configuration: Configuration<'a>, contents: &Contents) -> Self {
        let base = fit.first(configuration, Role::Fdt);
        let arch = fit.first(configuration, Role::Kernel).and_then(|kernel| kernel.arch());
        let mut map = Self { configuration, regions: Vec::new(), floating: Vec::new(), base };
        let mut seen = std::collections::HashSet::new();
        for (role, image) in fit
            .roles(configuration)
            .filter(|(role, image)| *role != Role::Script && seen.insert(image.id))
        {
            // For a ramdisk or a loadable, 0 means that it stays where it is.
            let is_address = |&load: &u64| {
                load != 0 || !matches!(role, Role::Ramdisk | Role::Loadable | Role::Fpga)
            };
            let Some(start) = image
                .load()
                .filter(is_address)
                .filter(|_| image.kind() != Some(ImageType::KernelNoload))
                .map(|load| physical(arch, load))
            else {
                map.floating.push((role, image));
                continue;
            };
            let content = &contents[&image.id];
            let length = content.size.unwrap_or(image.size());
            let in_memory = content
                .kernel()
                .filter(|kernel| matches!(kernel.format, Format::Arm64Image | Format::RiscvImage))
                .and_then(|kernel| kernel.memory_size);
            let is_overlay = role == Role::Fdt && base.is_some_and(|base| base.id != image.id);
            let overlays = fit
                .in_role(configuration, Role::Fdt)
                .skip(1)
                .take_while(|_| role == Role::Fdt && !is_overlay);
            let growth: u64 =
                overlays.map(|overlay| contents[&overlay.id].size.unwrap_or(overlay.size())).sum();
            let end =
                start.saturating_add(length.saturating_add(growth).max(in_memory.unwrap_or(0)));
            map.regions.push(Region {
                image,
                role,
                bytes: start..start.saturating_add(length),
                end,
                zimage: content.zimage,
                is_overlay,
            });
        }
        map.regions.sort_by_key(|region| region.bytes.start);
        map
    }

    /// The lowest fitting address from the region's own on, else from the start of RAM, where it meets nothing.
    pub fn free_address(
        &self,
        region: &Region,
        contents: &Contents,
        avoid: Option<Range<u64>>,
    ) -> Option<u64> {
        let (unit, offset) = if region.role == Role::Kernel {
            kernel_alignment(region.image, &contents[&region.image.id])
        } else {
            (0, 0)
        };
        let (unit, length) = (unit.max(1 << 20), region.end - region.bytes.start);
        let board = self.base.and_then(|base| contents[&base.id].board());
        let others = self
            .regions
            .iter()
            .filter(|other| other.image.id != region.image.id)
            .map(|other| other.bytes.start..other.end);
        let reserved = board
            .into_iter()
            .flat_map(|board| board.reserved.iter().map(|(_, range)| range.clone()));
        let mut taken: Vec<Range<u64>> = others.chain(reserved).chain(avoid).collect();
        taken.sort_by_key(|range| range.start);

        let everywhere = region.bytes.start..u64::MAX;
        let banks = board
            .map(|board| board.memory.as_slice())
            .filter(|banks| !banks.is_empty())
            .unwrap_or(std::slice::from_ref(&everywhere));
        let search = |bank: &Range<u64>, from: u64| {
            let align = |address: u64| {
                address.saturating_sub(offset).checked_next_multiple_of(unit)?.checked_add(offset)
            };
            let mut start = align(from.max(bank.start))?;
            for range in &taken {
                if overlap(range, &(start..start.checked_add(length)?)) {
                    start = align(range.end)?;
                }
            }
            (start.checked_add(length)? <= bank.end).then_some(start)
        };
        let found = [region.bytes.start, 0]
            .into_iter()
            .find_map(|from| banks.iter().find_map(|bank| search(bank, from)))?;
        // Back into the segment that the source uses.
        Some(found.wrapping_add(region.image.load()?.wrapping_sub(region.bytes.start)))
    }
}

pub fn overlap(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}

/// On these processors `load` is a fixed window onto the first 512 MiB.
pub fn physical(arch: Option<Arch>, address: u64) -> u64 {
    let is_window = matches!(arch, Some(Arch::Mips | Arch::Mips64 | Arch::Sh | Arch::Nios2))
        && address & 0x8000_0000 != 0;
    if is_window {
        address & 0x1fff_ffff
    } else {
        address
    }
}

/// A kernel must lie at a multiple of the first number, plus the second.
pub(super) fn kernel_alignment(image: Image, content: &Content) -> (u64, u64) {
    match content
        .kernel()
        .filter(|kernel| matches!(kernel.format, Format::Arm64Image | Format::RiscvImage))
    {
        Some(kernel) => (IMAGE_ALIGNMENT, kernel.text_offset.unwrap_or(0) % IMAGE_ALIGNMENT),
        None if matches!(
            image.arch(),
            Some(Arch::Arm | Arch::Arm64 | Arch::Mips | Arch::Mips64 | Arch::Powerpc)
        ) =>
        {
            (4, 0)
        }
        None => (1, 0),
    }
}
