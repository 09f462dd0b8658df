//! Each part's own addresses.

use super::Subject;
use crate::check::findings::Findings;
use crate::content::{Arch, ImageType};
use crate::diagnostic::Rule;

pub fn address_too_wide(subject: &Subject, found: &mut Findings) {
    use Arch::{Arm, M68k, Nios2, Sh, Xtensa};
    for part in subject.file.parts().filter(|part| part.is(ImageType::Kernel)) {
        let arch = part.content.kernel().and_then(|kernel| kernel.arch).or(part.labels.arch);
        let end = part.address().unwrap_or(0).saturating_add(part.content.size.unwrap_or(0));
        if end > 1 << 32 && matches!(arch, Some(Arm | M68k | Nios2 | Sh | Xtensa)) {
            let problem = format!("is a 32-bit kernel, but its `load` makes it end at {end:#x}");
            found.add(part.finding(Rule::AddressTooWide, "load", problem));
        }
    }
}

pub fn placeholder_address(subject: &Subject, found: &mut Findings) {
    let is_rockchip = subject.target.has("ARCH_ROCKCHIP");
    let parts = subject.file.parts().filter(|part| !part.is(ImageType::KernelNoload));
    for part in parts.filter(|part| part.has_placeholder_address()) {
        found.add_shared((), Some(&part.name), || {
            let problem = format!(
                "has the address {:#x}, which only Rockchip's own U-Boot understands, as \"use the environment's\"",
                part.labels.load.unwrap_or_default()
            );
            part.finding(Rule::PlaceholderAddress, "load", problem).certain(is_rockchip == Some(false))
        });
    }
}
