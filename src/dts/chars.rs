//! Classes of characters, and how comments and strings end.

const BLANK: u8 = 1;
const WORD: u8 = 2;
const NAME: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b' ' | b'\t'..=b'\r' => BLANK,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b',' | b'.' | b'+' | b'*' | b'#' | b'?' | b'@' | b'-' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

pub fn is_blank(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & BLANK != 0
}

/// Part of a label or of a macro's name.
pub fn is_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & WORD != 0
}

pub fn starts_word(byte: u8) -> bool {
    is_word(byte) && !byte.is_ascii_digit()
}

/// Part of a node's or a property's name, as far as the grammar goes.
pub fn is_name(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME != 0
}

/// The byte at `place`, or 0 past the end.
#[inline]
pub fn byte_at(text: &[u8], place: usize) -> u8 {
    text.get(place).copied().unwrap_or(0)
}

/// Where the run of bytes of one class ends.
#[inline]
pub fn run_end(text: &[u8], mut place: usize, class: impl Fn(u8) -> bool) -> usize {
    while place < text.len() && class(text[place]) {
        place += 1;
    }
    place
}

pub fn line_end(text: &[u8], place: usize) -> usize {
    memchr::memchr(b'\n', &text[place..]).map_or(text.len(), |length| place + length)
}

/// The end of the `/*` comment at `start`, if it has one.
pub fn comment_end(text: &[u8], start: usize) -> Option<usize> {
    let body = text.get(start + 3..)?;
    let slash = memchr::memchr_iter(b'/', body).find(|slash| text[start + 2 + slash] == b'*')?;
    Some(start + 4 + slash)
}

/// The end of the string or character at `start`, if it has one.
pub fn quoted_end(text: &[u8], start: usize) -> Option<usize> {
    let mut place = start + 1;
    loop {
        place += memchr::memchr2(text[start], b'\\', text.get(place..)?)?;
        if text[place] != b'\\' {
            return Some(place + 1);
        }
        place += 2;
    }
}

/// The bytes that a string's inside stands for, appended to `out`.
pub fn unescape(mut text: &[u8], out: &mut Vec<u8>) -> Result<(), &'static str> {
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..backslash]);
        text = &text[backslash + 1..];
        let digits = |text: &[u8], most: usize, radix: u32| {
            let digits = text.iter().take(most).map_while(|&c| char::from(c).to_digit(radix));
            digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
        };
        let (value, length) = match byte_at(text, 0) {
            b'0'..=b'7' => digits(text, 3, 8),
            b'x' => match digits(&text[1..], 2, 16) {
                (_, 0) => return Err("`\\x` needs a hex digit after it"),
                (value, count) => (value, count + 1),
            },
            letter => match b"abtnvfr".iter().position(|&known| known == letter) {
                Some(index) => (7 + index as u32, 1),
                None => (letter.into(), text.len().min(1)),
            },
        };
        out.push(value as u8);
        text = &text[length..];
    }
    out.extend_from_slice(text);
    Ok(())
}

/// The start of some text, short enough for a message.
pub fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 80;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("{shown}{}", if text.len() > LONGEST { "…" } else { "" })
}
