//! What U-Boot's `.config` says.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Release;
use crate::content::Arch;
use crate::diagnostic::{decode, Error, Finding, Location, Position, Result, Rule};
use crate::payload::compress::{unpack_head, Container};
use crate::payload::{read_file, Payload};

const MAX_CONFIG: u64 = 16 << 20;

/// The numbers that mkfit asks for, which are all of Kconfig's type `hex`.
const NUMBERS: &[&str] = &[
    "BL31_LOAD_ADDR",
    "BL32_LOAD_ADDR",
    "CUSTOM_SYS_INIT_SP_ADDR",
    "FIT_SIGNATURE_MAX_SIZE",
    "IMX8M_OPTEE_LOAD_ADDR",
    "K3_ATF_LOAD_ADDR",
    "K3_OPTEE_LOAD_ADDR",
    "SPL_BSS_MAX_SIZE",
    "SPL_BSS_START_ADDR",
    "SPL_OPENSBI_LOAD_ADDR",
    "STACK_SIZE",
    "SUNXI_BL31_BASE",
    "SYS_BOOTM_LEN",
    "SYS_LOAD_ADDR",
    "SYS_MALLOC_LEN",
    "TEXT_BASE",
];

/// U-Boot's `.config`. Names are given without `CONFIG_`.
#[derive(Clone, Debug)]
pub struct UbootConfig {
    pub path: PathBuf,
    /// From the comment at its head.
    pub release: Option<Release>,
    /// For each value that the rules would want, and cannot read.
    pub unreadable: Vec<Finding>,
    values: HashMap<String, String>,
    /// The options whose values stand in quotes.
    strings: HashSet<String>,
}

/// A line's option and value.
fn setting(line: &str) -> Option<(&str, &str)> {
    if let Some(unset) = line.strip_prefix("# CONFIG_") {
        return Some((unset.strip_suffix(" is not set")?, "n"));
    }
    let (name, value) = line.strip_prefix("CONFIG_")?.split_once('=')?;
    Some((name.trim(), value.trim()))
}

fn unquoted(value: &str) -> &str {
    let value = value.strip_prefix('"').unwrap_or(value);
    value.strip_suffix('"').unwrap_or(value)
}

fn hex(value: &str) -> Option<u64> {
    u64::from_str_radix(value.trim_matches('"').to_lowercase().trim_start_matches("0x"), 16).ok()
}

/// Kconfig writes `y`, `m`, `n`, a number, or text in quotes.
fn is_readable(name: &str, value: &str) -> bool {
    if NUMBERS.contains(&name) {
        return value == "n" || hex(value).is_some();
    }
    matches!(value, "y" | "m" | "n")
        || value.starts_with('"')
        || hex(value.trim_start_matches('-')).is_some()
}

fn unreadable(path: &Path, number: usize, line: &str) -> Option<Finding> {
    if line.starts_with('#') || setting(line).is_some_and(|(name, value)| is_readable(name, value))
    {
        return None;
    }
    let rest = &line[line.find("CONFIG_")?..];
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let message = format!(
        "mkfit cannot read the value of {name}, so the checks that rest on it are not made"
    );
    let position =
        Position { line: number as u32, column: 1, length: line.len() as u32, text: line.into() };
    let location = Location { position: Some(position), ..Location::file(path) };
    Some(Finding::new(Rule::UnreadableOption, message).at(location).about(name))
}

fn release_in(line: &str) -> Option<Release> {
    let title = line.strip_prefix("# U-Boot")?.strip_suffix(" Configuration")?;
    Release::parse(title.rsplit(' ').next()?)
}

impl UbootConfig {
    /// Distributions ship these files compressed, so those are read too.
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = read_file(path, MAX_CONFIG)?;
        if let Some(container) = Container::sniff(&bytes) {
            bytes = unpack_head(&Payload::from(bytes), container, MAX_CONFIG as usize)?;
        }
        Self::parse(&bytes, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let text =
            String::from_utf8_lossy(&decode(bytes)).replace("\r\n", "\n").replace('\r', "\n");
        let lines = || text.lines().map(str::trim);
        let owned = |(name, value): (&str, &str)| (name.into(), unquoted(value).into());
        let values: HashMap<String, String> = lines().filter_map(setting).map(owned).collect();
        let release = lines().take(8).find_map(release_in);
        let refuse = |problem: &str| Err(Error::of_file(Rule::Malformed, path, problem));
        if values.is_empty() {
            return refuse("is not U-Boot's .config: it has no CONFIG_ line");
        }
        // Recipes keep whole configurations under that name too, which their heading tells.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.contains("defconfig") && release.is_none() {
            return refuse("is a defconfig, which leaves out every default; give the .config that `make` writes from it");
        }
        let unreadable =
            lines().zip(1..).filter_map(|(line, number)| unreadable(path, number, line));
        let quoted = lines().filter_map(setting).filter(|(_, value)| value.starts_with('"'));
        let strings = quoted.map(|(name, _)| name.into()).collect();
        Ok(Self { path: path.into(), release, unreadable: unreadable.collect(), values, strings })
    }

    /// An option's value without its quotes, unless it is off or empty.
    pub fn text(&self, option: &str) -> Option<&str> {
        self.values.get(option).map(String::as_str).filter(|value| !matches!(*value, "" | "n"))
    }

    /// Each option that is set, with its value as C has it.
    pub fn macros(&self) -> impl Iterator<Item = (&str, String)> {
        self.values.iter().filter_map(|(name, value)| {
            let value = match value.as_str() {
                _ if self.strings.contains(name) => format!("\"{value}\""),
                "n" => return None,
                "y" => "1".into(),
                _ => value.clone(),
            };
            Some((name.as_str(), value))
        })
    }

    pub fn has(&self, option: &str) -> bool {
        self.values.get(option).is_some_and(|value| value == "y" || value == "1")
    }

    pub fn processor(&self) -> Option<Arch> {
        let options = [
            ("ARM64", Arch::Arm64),
            ("ARM", Arch::Arm),
            ("RISCV", Arch::Riscv),
            ("X86", Arch::X86),
            ("MIPS", Arch::Mips),
            ("PPC", Arch::Powerpc),
        ];
        options.into_iter().find(|(option, _)| self.has(option)).map(|(_, arch)| arch)
    }

    /// Whether it says that an option is off. Older releases have no option for what they always build.
    pub fn turns_off(&self, option: &str) -> bool {
        self.values.get(option).is_some_and(|value| value == "n" || value == "0")
    }

    pub fn number(&self, option: &str) -> Option<u64> {
        debug_assert!(NUMBERS.contains(&option), "add {option} to NUMBERS");
        hex(self.values.get(option)?)
    }
}
