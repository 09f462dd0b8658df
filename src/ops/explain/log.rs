//! Reads a console log: the known messages in it, and what it shows of the boot that failed.
//!
//! A line is first reduced to its printable ASCII, which drops a terminal's escapes, line noise and
//! the zeros of UTF-16. Messages are looked for anywhere in it, so a timestamp does no harm.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::messages::{Kind, Message, MESSAGES};
use crate::boot::{Loader, Release};
use crate::diagnostic::decode;

/// A summary this many lines after another message is about the same failure.
const SAME_FAILURE: usize = 6;
/// How many wordings of one message are listed, such as with other addresses.
const MOST_WORDINGS: usize = 8;
const MOST_CONFIGURATIONS: usize = 64;
/// How much of a line is quoted, before the message and in all.
const QUOTED_BEFORE: usize = 40;
const QUOTED: usize = 160;

/// A message, as often as it stands in the log.
pub struct Sighting {
    pub message: &'static Message,
    /// Of the first time, from 1.
    pub line: usize,
    pub text: String,
    pub count: usize,
    /// The line from the message on, and so without any timestamp.
    wording: String,
}

/// What the console showed of a boot.
#[derive(Clone, Default)]
pub struct Boot {
    /// SPL or barebox, if U-Boot had not started after it.
    pub loader: Option<Loader>,
    pub release: Option<Release>,
    /// Where the image lay.
    pub address: Option<u64>,
    pub configurations: Vec<String>,
}

#[derive(Default)]
pub struct Log {
    pub sightings: Vec<Sighting>,
    /// As it stood at the last message, or else at the end.
    pub boot: Boot,
}

#[derive(Default)]
struct Reader {
    log: Log,
    boot: Boot,
    last_message: Option<usize>,
    /// The previous line, if it would be a message as the last one.
    last_words: Option<Sighting>,
}

pub fn read(bytes: &[u8]) -> Log {
    let (text, mut reader) = (decode(bytes), Reader::default());
    // A lone CR may only redraw a line, so it counts for line numbers only where there is no LF.
    let ending = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    for (line, number) in text.split(|&byte| byte == ending).zip(1..) {
        let parts = line.split(|&byte| byte == b'\r').map(legible);
        parts.filter(|part| !part.is_empty()).for_each(|part| reader.take(&part, number));
    }
    reader.end_boot();
    if reader.log.sightings.is_empty() {
        reader.log.boot = reader.boot;
    }
    reader.log
}

/// Noise may look like the start of any escape, so only `ESC [` sequences are taken out whole.
fn legible(line: &[u8]) -> String {
    let is_kept = |byte: &u8| byte.is_ascii_graphic() || b" \t\x1b".contains(byte);
    let text: String = line.iter().copied().filter(is_kept).map(char::from).collect();
    let mut pieces = text.split('\x1b');
    let first = pieces.next().unwrap_or_default();
    let after_escapes = pieces.map(|piece| match piece.strip_prefix('[') {
        Some(rest) => rest.split_once(|c| ('@'..='~').contains(&c)).map_or("", |(_, text)| text),
        None => piece,
    });
    [first].into_iter().chain(after_escapes).collect::<String>().trim().replace('\t', " ")
}

/// One text of a message: the parts between its wildcards, in lower case.
struct Pattern {
    parts: Vec<Finder<'static>>,
    message: &'static Message,
}

static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let texts = MESSAGES.iter().flat_map(|it| it.texts.iter().map(move |text| (text, it)));
    texts.map(|(text, message)| Pattern::new(text, message)).collect()
});

impl Pattern {
    fn new(text: &str, message: &'static Message) -> Self {
        let finder = |part: &str| Finder::new(&part.to_ascii_lowercase()).into_owned();
        Self { parts: text.split('*').map(finder).collect(), message }
    }

    /// Where it begins, in a line that is in lower case.
    fn find(&self, line: &[u8]) -> Option<usize> {
        let start = self.parts[0].find(line)?;
        let follow = |at, part: &Finder| Some(at + part.find(&line[at..])? + part.needle().len());
        self.parts.iter().try_fold(start, follow).and(Some(start))
    }
}

fn recognise(line: &str, number: usize) -> Option<Sighting> {
    let lower = line.as_bytes().to_ascii_lowercase();
    let (start, message) = PATTERNS.iter().find_map(|it| Some((it.find(&lower)?, it.message)))?;
    let from = |start: usize| line[start..line.len().min(start + QUOTED)].to_string();
    let text = from(start.saturating_sub(QUOTED_BEFORE));
    Some(Sighting { message, line: number, text, count: 1, wording: from(start) })
}

impl Reader {
    fn take(&mut self, line: &str, number: usize) {
        if let Some((loader, release)) = banner(line) {
            // U-Boot proper is what SPL was meant to start.
            if (self.boot.loader, loader) != (Some(Loader::Spl), None) {
                self.end_boot();
            }
            self.boot = Boot { loader, release, ..Boot::default() };
        }
        self.boot.follow(line);
        self.last_words = None;
        let Some(sighting) = recognise(line, number) else { return };
        let is_explained = self.last_message.is_some_and(|last| number - last <= SAME_FAILURE);
        match sighting.message.kind {
            Kind::LastWords => self.last_words = Some(sighting),
            Kind::Summary if is_explained => self.last_message = Some(number),
            Kind::Summary | Kind::Plain => self.keep(sighting),
        }
    }

    fn end_boot(&mut self) {
        if let Some(sighting) = self.last_words.take() {
            self.keep(sighting);
        }
    }

    fn keep(&mut self, new: Sighting) {
        (self.last_message, self.log.boot) = (Some(new.line), self.boot.clone());
        let alike =
            self.log.sightings.iter_mut().filter(|it| std::ptr::eq(it.message, new.message));
        let twin =
            alike.zip(1..).find(|(it, nth)| it.wording == new.wording || *nth == MOST_WORDINGS);
        match twin {
            Some((twin, _)) => twin.count += 1,
            None => self.log.sightings.push(new),
        }
    }
}

/// The line with which a loader starts, such as `U-Boot SPL 2025.01-3 (Apr 08 2025 - …)`.
fn banner(line: &str) -> Option<(Option<Loader>, Option<Release>)> {
    let starts = [
        ("U-Boot SPL ", Some(Loader::Spl)),
        ("U-Boot ", None),
        ("barebox ", Some(Loader::Barebox)),
    ];
    starts.into_iter().find_map(|(start, loader)| {
        let release = Release::parse(line.split_once(start)?.1)?;
        Some((loader, (loader != Some(Loader::Barebox)).then_some(release)))
    })
}

impl Boot {
    fn follow(&mut self, line: &str) {
        let between = |start: &str, end: &str| Some(line.split_once(start)?.1.split_once(end)?.0);
        if line.contains("ing kernel ") && line.contains(" Image at ") {
            let address =
                between(" Image at ", " ").and_then(|it| u64::from_str_radix(it, 16).ok());
            *self = Self { address, release: self.release, ..Self::default() };
        } else if let Some(name) = between("Using '", "' configuration") {
            let is_new = !self.configurations.iter().any(|known| known == name);
            if is_new && self.configurations.len() < MOST_CONFIGURATIONS {
                self.configurations.push(name.into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Rule;

    #[test]
    fn what_a_rules_page_quotes_leads_back_to_the_rule() {
        for &rule in Rule::ALL {
            let Some(text) = rule.console() else { continue };
            let rules = recognise(text, 1).map_or(&[][..], |it| it.message.rules);
            assert!(rules.contains(&rule), "`{text}` does not name {}", rule.name());
        }
    }

    #[test]
    fn no_message_hides_a_later_one() {
        for message in MESSAGES {
            for text in message.texts {
                let found = recognise(&text.replace('*', "x"), 1).unwrap().message;
                assert!(std::ptr::eq(found, message), "{text}");
            }
        }
    }
}
