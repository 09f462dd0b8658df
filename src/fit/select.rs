//! Which configuration U-Boot picks by `compatible`.

use super::{Configuration, Fit, Image};
use crate::boot::Role;
use crate::payload::compress::Compression;

/// The strings that a configuration offers: its own, or those of its DTB if U-Boot can read that in place.
pub fn offered<'a>(
    fit: &Fit<'a>,
    configuration: Configuration<'a>,
    of_dtb: impl Fn(Image<'a>) -> &'a [String],
) -> Vec<&'a str> {
    if configuration.node.has("compatible") {
        return configuration.node.strings("compatible").collect();
    }
    let readable = fit
        .first(configuration, Role::Fdt)
        .filter(|dtb| dtb.compression() == Some(Compression::None));
    readable.map(of_dtb).into_iter().flatten().map(String::as_str).collect()
}

/// The configurations that offer the earliest of the board's strings, in file order, and that string.
pub fn best_matches<'a, 'b>(
    offers: &[(Configuration<'a>, Vec<&str>)],
    board: &'b [String],
) -> Option<(&'b str, Vec<Configuration<'a>>)> {
    board.iter().find_map(|wanted| {
        let matches: Vec<_> = offers
            .iter()
            .filter(|(_, strings)| strings.contains(&wanted.as_str()))
            .map(|offer| offer.0)
            .collect();
        (!matches.is_empty()).then_some((wanted.as_str(), matches))
    })
}
