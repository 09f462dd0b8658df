//! Small helpers for the words of messages.

use std::borrow::Cow;
use std::fmt::Display;

/// Longer names are never typing mistakes, and comparing them takes quadratic time.
const LONGEST_SUGGESTED: usize = 128;

/// Spells out control and direction characters, so that text from a file cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hostile = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(hostile) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        if hostile(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// The candidate that `word` was most likely meant to be.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_SUGGESTED {
        return None;
    }
    let word = word.to_lowercase();
    let tolerance = (word.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

pub fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(word, candidates).map(|name| format!("did you mean `{name}`?"))
}

/// `1 board`, `2 boards`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` items, and how many more there are.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown =
        items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// A byte count as people say it.
pub fn size(bytes: u64) -> String {
    match [("GiB", 30), ("MiB", 20), ("KiB", 10)].into_iter().find(|(_, bits)| bytes >> bits > 0) {
        Some((unit, bits)) if bytes % (1 << bits) == 0 => format!("{} {unit}", bytes >> bits),
        Some((unit, bits)) => format!("{:.1} {unit}", bytes as f64 / (1u64 << bits) as f64),
        None => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_never_pass() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}é\n"), "a\\u{1b}[2J\\u{9b}\\u{202e}é\\n");
    }

    #[test]
    fn suggests_only_near_names() {
        assert_eq!(nearest("compresion", ["compatible", "compression"]), Some("compression"));
        assert_eq!(nearest("laod", ["load", "os"]), Some("load"));
        assert_eq!(nearest("vendor", ["kernel", "entry"]), None);
    }

    #[test]
    fn sizes_read_well() {
        assert_eq!([size(12), size(1536), size(64 << 20)], ["12 B", "1.5 KiB", "64 MiB"]);
    }
}
