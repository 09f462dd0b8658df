//! What differs between the releases of U-Boot.

use std::fmt;

/// A release of U-Boot. One older or newer than the table knows behaves as the nearest that it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    year: u16,
    month: u8,
}

const fn release(year: u16, month: u8) -> Release {
    Release { year, month }
}

/// Something that U-Boot does from one release on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// Checks an arm64 Image's magic, ignores `entry`, and moves it onto its boundary.
    AlignsArm64Image,
    /// Finds room for a compressed kernel_noload.
    UnpacksNoload,
    /// Applies overlays in its own memory. So they and their base need no `load`, and an overlay
    /// is no longer unpacked.
    AppliesOverlaysInHeap,
    /// Refuses a kernel in its own memory, and a DTB that is to stay there.
    GuardsOwnMemory,
    /// Copies a misaligned DTB, but skips it when it matches by `compatible`.
    MindsDtbAlignment,
    /// Leaves a DTB in its own memory once it has applied overlays.
    KeepsOverlaidDtbInHeap,
    /// Boots a kernel_noload that has no `load` or `entry`.
    NoloadNeedsNoAddress,
    /// Gives a compressed kernel_noload 8 times its size, not 4, and keeps to that.
    BoundsNoload,
    NeedsAlignedFit,
    /// Turns a `dm-verity` node into the kernel's command line.
    SetsUpVerity,
    /// Holds external data to `CONFIG_FIT_SIGNATURE_MAX_SIZE`, and not only the tree.
    BoundsExternalData,
}

impl Behaviour {
    pub const fn since(self) -> Release {
        match self {
            Self::AlignsArm64Image | Self::UnpacksNoload => release(2024, 4),
            Self::AppliesOverlaysInHeap => release(2025, 4),
            Self::GuardsOwnMemory => release(2025, 10),
            Self::MindsDtbAlignment | Self::KeepsOverlaidDtbInHeap => release(2026, 4),
            Self::NoloadNeedsNoAddress
            | Self::BoundsNoload
            | Self::NeedsAlignedFit
            | Self::SetsUpVerity
            | Self::BoundsExternalData => release(2026, 10),
        }
    }
}

impl Release {
    /// The oldest that mkfit speaks for, and each that behaves otherwise than the one before.
    pub const DISTINCT: [Self; 6] = [
        release(2023, 1),
        Behaviour::AlignsArm64Image.since(),
        Behaviour::AppliesOverlaysInHeap.since(),
        Behaviour::GuardsOwnMemory.since(),
        Behaviour::MindsDtbAlignment.since(),
        Behaviour::BoundsNoload.since(),
    ];

    /// Such as `2025.01`, `v2025.01` or `2026.10-rc2`.
    pub fn parse(text: &str) -> Option<Self> {
        let (year, rest) = text.strip_prefix('v').unwrap_or(text).split_once('.')?;
        let month = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        let release = release(year.parse().ok()?, month.parse().ok()?);
        (release.year >= 2008 && (1..=12).contains(&release.month)).then_some(release)
    }

    pub fn has(self, behaviour: Behaviour) -> bool {
        self >= behaviour.since()
    }

    /// Such as "before 2024.04", for those of `DISTINCT` that are `meant`; `None` if all are.
    pub fn describe(meant: impl Fn(Self) -> bool) -> Option<String> {
        let mut spans = Vec::new();
        let mut rest = &Self::DISTINCT[..];
        while let Some(start) = rest.iter().position(|&release| meant(release)) {
            let end = rest[start..]
                .iter()
                .position(|&release| !meant(release))
                .map(|length| start + length);
            spans.push(match (rest[start] == Self::DISTINCT[0], end) {
                (true, None) => return None,
                (true, Some(end)) => format!("before {}", rest[end]),
                (false, None) => format!("from {} on", rest[start]),
                (false, Some(end)) => format!("from {} until {}", rest[start], rest[end]),
            });
            rest = &rest[end.unwrap_or(rest.len())..];
        }
        Some(spans.join(" and "))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.year, self.month)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_named_by_their_ends() {
        let years = |years: &[u16]| Release::describe(|release| years.contains(&release.year));
        assert_eq!(years(&[2023]).unwrap(), "before 2024.04");
        assert_eq!(years(&[2024, 2026]).unwrap(), "from 2024.04 until 2025.04 and from 2026.04 on");
        assert_eq!(years(&[2023, 2024, 2025, 2026]), None);
        assert_eq!(Release::parse("v2031.07-rc2"), Some(release(2031, 7)));
        assert_eq!(Release::parse("25.01"), None);
    }
}
