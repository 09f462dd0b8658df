//! The names that U-Boot knows in each kind of node, and which of them an unknown name means.

use crate::diagnostic::nearest;
use crate::fit::format::{
    ALGO, ALLOW, COMMENT, DEFINE, IMAGE_DATA, INCLUDE, IV, IV_NAME_HINT, KEY_NAME_HINT, PADDING,
    REQUIRED, SIGN_IMAGES, SYMBOLS, VALUE,
};
use crate::tree::Node;

pub const ROOT: &[&str] =
    &["description", "timestamp", "#address-cells", ALLOW, INCLUDE, DEFINE, SYMBOLS];
pub const IMAGE: &[&str] = &[
    "description",
    "type",
    "data",
    "compression",
    "os",
    "arch",
    "load",
    "entry",
    "compatible",
    "phase",
    "data-size",
    "data-offset",
    "data-position",
    "data-size-unciphered",
    IMAGE_DATA,
    ALLOW,
];
pub const CONFIGURATION: &[&str] = &[
    "description",
    "kernel",
    "firmware",
    "fdt",
    "ramdisk",
    "loadables",
    "fpga",
    "script",
    "setup",
    "standalone",
    "compatible",
    "cmdline",
    "load-only",
    ALLOW,
];
pub const IN_SIGNATURE: &[&str] =
    &[ALGO, KEY_NAME_HINT, IV_NAME_HINT, SIGN_IMAGES, PADDING, COMMENT, REQUIRED, VALUE, IV, ALLOW];

/// Words from other tools' vocabularies, which no edit distance would find.
const SYNONYMS: &[(&str, &str)] = &[
    ("initrd", "ramdisk"),
    ("initramfs", "ramdisk"),
    ("dtb", "fdt"),
    ("dtbs", "fdt"),
    ("devicetree", "fdt"),
    ("loadaddr", "load"),
    ("load-address", "load"),
    ("load_addr", "load"),
    ("entrypoint", "entry"),
    ("entry-point", "entry"),
    ("architecture", "arch"),
    ("comp", "compression"),
    ("compress", "compression"),
    ("algorithm", ALGO),
    ("key-name", KEY_NAME_HINT),
    ("configs", "configurations"),
    ("config", "configurations"),
    ("aarch64", "arm64"),
    ("armv7", "arm"),
    ("armv8", "arm64"),
    ("arm32", "arm"),
    ("armhf", "arm"),
    ("i386", "x86"),
    ("amd64", "x86_64"),
    ("riscv64", "riscv"),
    ("riscv32", "riscv"),
    ("mipsel", "mips"),
    ("ppc64", "powerpc"),
    ("fdt", "flat_dt"),
    ("dtb", "flat_dt"),
    ("flatdt", "flat_dt"),
    ("devicetree", "flat_dt"),
    ("gz", "gzip"),
    ("bz2", "bzip2"),
    ("zst", "zstd"),
    ("lzop", "lzo"),
    ("atf", "arm-trusted-firmware"),
    ("optee", "tee"),
];

/// The known word that `word` was meant to be; nothing if it is a known word itself.
pub fn intended<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let is_synonym = |name: &&str| {
        SYNONYMS.iter().any(|&(other, meant)| other.eq_ignore_ascii_case(word) && meant == *name)
    };
    match known.clone().any(|name| name == word) {
        true => None,
        false => known.clone().find(is_synonym).or_else(|| nearest(word, known)),
    }
}

/// The property of `node` that was meant to be `wanted`.
pub fn misspelling_of<'a>(node: &'a Node, wanted: &str) -> Option<&'a str> {
    let mut names = node.properties.iter().map(|property| property.name.as_str());
    names.find(|name| {
        intended(name, IMAGE.iter().chain(ROOT).chain(IN_SIGNATURE).copied()) == Some(wanted)
    })
}
