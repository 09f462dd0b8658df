//! One source file, in memory.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use crate::diagnostic::{decode, Position};
use crate::dts::chars::{byte_at, is_word, line_end, run_end};
use crate::dts::lex::scan::Scan;

/// A generated source can be one endless line, which no finding should copy.
const LONGEST_LINE: usize = 4096;

pub struct File {
    pub path: PathBuf,
    pub text: Vec<u8>,
    scan: OnceLock<Scan>,
    line_starts: OnceLock<Vec<u32>>,
    real_path: OnceLock<PathBuf>,
}

impl File {
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        Self {
            path: path.into(),
            text: with_line_feeds(decode(bytes)),
            scan: OnceLock::new(),
            line_starts: OnceLock::new(),
            real_path: OnceLock::new(),
        }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// What the preprocessor needs, worked out once however many boards include the file.
    pub fn scan(&self) -> &Scan {
        self.scan.get_or_init(|| Scan::of(&self.text))
    }

    /// The text that the offsets of `scan` count in.
    pub fn joined_text(&self) -> &[u8] {
        self.scan().joined.as_deref().unwrap_or(&self.text)
    }

    pub fn real_path(&self) -> &Path {
        self.real_path.get_or_init(|| self.path.canonicalize().unwrap_or(self.path.clone()))
    }

    /// The path without detours, so that boards that share an include name it alike.
    pub fn plain_path(&self) -> PathBuf {
        let detour = |part: Component| {
            part == Component::ParentDir || part.as_os_str() == "include-prefixes"
        };
        if !self.path.components().skip_while(|&part| part == Component::ParentDir).any(detour) {
            return self.path.clone();
        }
        let here = if self.path.is_relative() { std::env::current_dir().ok() } else { None };
        let real = self.real_path();
        here.and_then(|here| real.strip_prefix(here).ok()).unwrap_or(real).into()
    }

    /// The line's number, from 1, and where it starts.
    pub fn line_of(&self, offset: usize) -> (u32, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', &self.text);
            [0].into_iter().chain(ends.map(|end| end as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        (line as u32, starts[line - 1] as usize)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let (line, start) = self.line_of(offset);
        let text = &self.text[..self.text.len().min(start + LONGEST_LINE)];
        if offset > text.len() {
            return Position {
                line,
                column: (offset - start) as u32 + 1,
                length: 1,
                text: String::new(),
            };
        }
        let in_name = |byte| is_word(byte) || b",.+@-".contains(&byte);
        let end = match byte_at(text, offset) {
            b'&' | b'#' => run_end(text, offset + 1, in_name),
            byte if is_word(byte) => run_end(text, offset, in_name),
            _ => offset + 1,
        };
        let lossy = |range: std::ops::Range<usize>| String::from_utf8_lossy(&text[range]);
        Position {
            line,
            column: lossy(start..offset).chars().count() as u32 + 1,
            length: (end - offset) as u32,
            text: lossy(start..line_end(text, start)).trim_end_matches('\r').into(),
        }
    }
}

/// Turns each CR that ends a line by itself into LF.
fn with_line_feeds(mut bytes: Vec<u8>) -> Vec<u8> {
    if memchr::memchr(b'\r', &bytes).is_some() {
        let has_line_feeds = bytes.contains(&b'\n');
        let mut quoted = false;
        for place in 0..bytes.len() {
            match bytes[place] {
                b'"' => quoted = !quoted,
                b'\n' => quoted = false,
                // Among other line ends, a CR in a string is data.
                b'\r' if byte_at(&bytes, place + 1) != b'\n' && !(quoted && has_line_feeds) => {
                    bytes[place] = b'\n';
                }
                _ => {}
            }
        }
    }
    bytes
}
