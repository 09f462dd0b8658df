//! Numbers, addresses, sizes and names as people type them.

use crate::content::Arch;
use crate::diagnostic::{did_you_mean, listed};
use crate::ops::naming::is_fit_for_name;
use crate::payload::compress::Compression;
use crate::payload::digest::Algorithm;
use crate::sign::Scheme;

/// Decimal, or hex with `0x`.
pub fn number(text: &str) -> Result<u64, String> {
    let plain = text.trim().replace('_', "");
    match plain.strip_prefix("0x").or(plain.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).map_err(|error| error.to_string()),
        None => plain.parse().map_err(|error| match u64::from_str_radix(&plain, 16) {
            Ok(_) => format!("numbers are decimal unless they begin with 0x; write 0x{plain}"),
            Err(_) => format!("{error}"),
        }),
    }
}

pub fn cell(text: &str) -> Result<u32, String> {
    number(text)?.try_into().map_err(|_| "it does not fit in 32 bits".into())
}

/// mkimage and U-Boot read bare addresses as hex, so one that only makes sense so is refused.
pub fn address(text: &str) -> Result<u64, String> {
    let address = number(text)?;
    let alignment = |address: u64| address.trailing_zeros().min(12);
    match u64::from_str_radix(text.trim(), 16) {
        Ok(hex) if alignment(hex) > alignment(address) => {
            Err(format!("without 0x this is decimal, {address:#x}; write {hex:#x} or {address:#x}, whichever you mean"))
        }
        _ => Ok(address),
    }
}

/// A number that may end in `K`, `M` or `G`.
pub fn size(text: &str) -> Result<u64, String> {
    let upper = text.trim().to_uppercase();
    let scaled = [("K", 10), ("M", 20), ("G", 30)].into_iter().find_map(|(unit, bits)| {
        ["", "B", "IB"]
            .into_iter()
            .find_map(|tail| Some((upper.strip_suffix(tail)?.strip_suffix(unit)?, bits)))
    });
    let (digits, bits) = scaled.unwrap_or((text, 0));
    number(digits)?.checked_mul(1 << bits).ok_or_else(|| "it is too large".into())
}

pub fn node_name(text: &str) -> Result<String, String> {
    if text.is_empty() || !text.chars().all(is_fit_for_name) {
        return Err("a name has only letters, digits and `,._+-`".into());
    }
    Ok(text.into())
}

pub fn scheme(text: &str) -> Result<Scheme, String> {
    Scheme::parse(text).map_err(|problem| format!("it {problem}"))
}

fn unknown<'a>(word: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    let choices = format!("choose from {}", listed(names.clone(), usize::MAX));
    did_you_mean(word, names).map_or(choices.clone(), |hint| format!("{choices}; {hint}"))
}

pub fn compression(word: &str) -> Result<Compression, String> {
    Compression::parse(word)
        .ok_or_else(|| unknown(word, Compression::ALL.iter().map(|it| it.name())))
}

pub fn architecture(word: &str) -> Result<Arch, String> {
    let arch = Arch::parse(word).filter(|&arch| arch != Arch::Invalid);
    arch.ok_or_else(|| unknown(word, Arch::ALL[1..].iter().map(|it| it.name())))
}

pub fn hash(word: &str) -> Result<Algorithm, String> {
    Algorithm::parse(word).ok_or_else(|| unknown(word, Algorithm::ALL.iter().map(|it| it.name())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_units() {
        assert_eq!(
            ["4K", "0x10m", "1GiB", "0x1B"].map(|text| size(text).unwrap()),
            [4096, 16 << 20, 1 << 30, 27]
        );
    }

    #[test]
    fn an_address_that_lost_its_prefix_is_refused() {
        assert!(address("80008000").unwrap_err().contains("0x80008000"));
        assert!(address("8000a000").unwrap_err().contains("0x8000a000"));
        assert_eq!(
            ["0", "32768", "1073741824", "0X8000"].map(|text| address(text).unwrap()),
            [0, 0x8000, 1 << 30, 0x8000]
        );
    }
}
