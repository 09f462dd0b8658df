//! What U-Boot's environment says.

use std::path::{Path, PathBuf};

use crate::diagnostic::{decode, Error, Result, Rule};
use crate::payload::read_file;

const MAX_ENVIRONMENT: u64 = 16 << 20;
const CRC_SIZE: usize = 4;

#[derive(Clone, Debug)]
pub struct Environment {
    pub path: PathBuf,
    pub fdt_high: Option<u64>,
    pub initrd_high: Option<u64>,
    pub loadaddr: Option<u64>,
}

impl Environment {
    /// Takes lines of `NAME=VALUE`, as `printenv` prints them, or the image that U-Boot stores.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&read_file(path, MAX_ENVIRONMENT)?, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let bytes = decode(bytes);
        let text = String::from_utf8_lossy(variables(&bytes));
        let lines = text.split(['\n', '\r', '\0']).filter(|line| !line.starts_with('#'));
        let all: Vec<(&str, &str)> = lines.filter_map(|line| line.split_once('=')).collect();
        let malformed = |problem: String| Error::of_file(Rule::Malformed, path, problem);
        if all.is_empty() {
            return Err(malformed("is not U-Boot's environment: it has no NAME=VALUE".into()));
        } else if all.iter().all(|(name, _)| name.starts_with("CONFIG_")) {
            return Err(malformed("is a .config, not U-Boot's environment".into()));
        }
        // U-Boot reads every number as hex, and an empty value unsets its variable.
        let number = |wanted: &str| match all
            .iter()
            .rfind(|(name, _)| name.trim() == wanted)
            .map(|it| it.1.trim())
        {
            None | Some("") => Ok(None),
            Some(value) => u64::from_str_radix(value.to_lowercase().trim_start_matches("0x"), 16)
                .map(Some)
                .map_err(|_| {
                    malformed(format!("sets {wanted} to `{value}`, which is not a number in hex"))
                }),
        };
        Ok(Self {
            path: path.into(),
            fdt_high: number("fdt_high")?,
            initrd_high: number("initrd_high")?,
            loadaddr: number("loadaddr")?,
        })
    }
}

/// An image has perhaps a CRC, perhaps a byte that tells two copies apart, and then strings up to
/// an empty one.
fn variables(file: &[u8]) -> &[u8] {
    let is_text = |byte: &u8| byte.is_ascii_alphanumeric() || b"_=".contains(byte);
    let has_crc = !file.iter().take(CRC_SIZE).all(is_text);
    let body = file.get(if has_crc { CRC_SIZE } else { 0 }..).unwrap_or_default();
    let Some(end) = memchr::memmem::find(body.get(1..).unwrap_or_default(), b"\0\0") else {
        return file;
    };
    let has_counter = !body[0].is_ascii_alphabetic();
    &body[usize::from(has_counter)..=end]
}
