//! A value in the notation of source, for people to read.

use std::fmt::Write;

use super::links::{Link, Target};

/// The strings of a value, if it looks like a list of them rather than like numbers.
fn as_text(name: &str, bytes: &[u8]) -> Option<String> {
    let text = std::str::from_utf8(bytes.strip_suffix(&[0])?).ok()?;
    let readable = |c: char| c == '\0' || !c.is_control() || "\t\n\r".contains(c);
    let meant = name.ends_with("-names") || ["description", "compatible", "model"].contains(&name);
    let numeric = matches!(name, "reg" | "ranges" | "load" | "entry" | "timestamp" | "value")
        || ["-frequency", "-hz", "-rates"].iter().any(|end| name.ends_with(end));
    let could_be_cells = bytes.len() % 4 == 0;
    let doubtful = numeric
        || text.split('\0').any(str::is_empty)
        || (bytes.len() <= 8 && text.contains(|c: char| c != '\0' && !(' '..='~').contains(&c)));
    let has_holes =
        text.len() > 1 && text.split('\0').filter(|it| it.is_empty()).count() * 2 > text.len() / 2;
    (text.chars().all(readable) && (meant || !((could_be_cells && doubtful) || has_holes)))
        .then(|| text.split('\0').map(quoted).collect::<Vec<_>>().join(", "))
}

pub fn is_text(name: &str, bytes: &[u8]) -> bool {
    as_text(name, bytes).is_some()
}

/// A string literal, which holds no control character of any kind.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    let mut out = String::from('"');
    for chunk in text.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' | '\t' | '\n' | '\r' => out.extend(c.escape_default()),
                _ if c.is_ascii_graphic() || c == ' ' || c.is_alphanumeric() => out.push(c),
                _ => escape(c.encode_utf8(&mut [0; 4]).as_bytes(), &mut out),
            }
        }
        escape(chunk.invalid(), &mut out);
    }
    out + "\""
}

fn escape(bytes: &[u8], out: &mut String) {
    for byte in bytes {
        let _ = write!(out, "\\x{byte:02x}");
    }
}

/// Spells a value that is not empty; `spell` gives a reference, or none to leave its number.
pub fn value(
    name: &str,
    bytes: &[u8],
    links: &[Link],
    spell: impl Fn(Target) -> Option<String>,
) -> String {
    if let Some(text) = links.is_empty().then(|| as_text(name, bytes)).flatten() {
        return text;
    }
    if bytes.len() % 4 != 0 {
        let mut out = String::from("[");
        for byte in bytes {
            let _ = write!(out, "{byte:02x} ");
        }
        return out.trim_end().to_owned() + "]";
    }
    let decimal = is_quantity(name);
    // Where each entry begins with its reference, each gets its own brackets.
    let grouped = links.first().is_some_and(|link| link.0 == 0);
    let (mut out, mut links) = (String::from("<"), links.iter().peekable());
    for (place, cell) in bytes.chunks_exact(4).enumerate() {
        let cell = u32::from_be_bytes([cell[0], cell[1], cell[2], cell[3]]);
        let link = links.next_if(|link| link.0 == place);
        if place > 0 {
            out += if grouped && link.is_some() { ">, <" } else { " " };
        }
        let _ = match link.and_then(|link| spell(link.1)) {
            Some(reference) => write!(out, "{reference}"),
            None if cell < 10 || (decimal && cell < 0xf000_0000) => write!(out, "{cell}"),
            None => write!(out, "{cell:#x}"),
        };
    }
    out + ">"
}

/// Whether a property counts or measures something, and so reads best in decimal.
pub fn is_quantity(name: &str) -> bool {
    const UNITS: &str = "bits bps celsius cells channels count frequency hz kBps mhz microamp \
        microsecond microvolt microwatt millicelsius ms ns ohms percent ps rates sec speed \
        temperature timestamp us width";
    let last = name.rsplit('-').next().unwrap_or(name);
    UNITS.split(' ').any(|unit| unit == last) && name != "nvmem-cells" && name != "io-channels"
}
