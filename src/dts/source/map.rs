//! The way back from an offset in the parser's text to the user's line.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::File;
use crate::diagnostic::Location;
use crate::dts::chars::{byte_at, excerpt, is_word, quoted_end, run_end, unescape};
use crate::dts::spot::Spot;
use crate::tree::Locate;

/// A trail is cut here; a chain of macros can be as long as its file.
const LONGEST_TRAIL: usize = 16;

/// One reading of a file. The first is the source itself.
pub struct Inclusion {
    pub file: Arc<File>,
    pub from: Option<Spot>,
    /// Whether its offsets count in the file's joined text.
    pub preprocessed: bool,
}

/// `# 12 "board.dts"`: the line after it is that line of that file.
pub struct LineMarker {
    line: u32,
    file: Option<PathBuf>,
}

impl LineMarker {
    /// Reads `12 "board.dts"`, and says where that ends.
    pub fn parse(text: &[u8], start: usize) -> Option<(Self, usize)> {
        let blanks = |place| run_end(text, place, |byte| byte == b' ' || byte == b'\t');
        let digits = blanks(start)..run_end(text, blanks(start), |byte| byte.is_ascii_digit());
        let line = std::str::from_utf8(&text[digits.clone()]).ok()?.parse().ok()?;
        let quote = blanks(digits.end);
        if byte_at(text, quote) != b'"' {
            return Some((Self { line, file: None }, quote));
        }
        let (end, mut name) = (quoted_end(text, quote)?, Vec::new());
        unescape(&text[quote + 1..end - 1], &mut name).ok()?;
        let flags = run_end(text, end, |byte| b" \t0123456789".contains(&byte));
        Some((Self { line, file: Some(OsStr::from_bytes(&name).into()) }, flags))
    }

    pub fn names_file(&self) -> bool {
        self.file.is_some()
    }
}

/// From `start` on, the parser's text is a copy of what stands at `spot`.
struct Segment {
    start: u32,
    spot: Spot,
    expansion: u32,
}

/// One use of a macro: where its name stands, and the use that it came out of.
#[derive(Clone, Copy)]
struct Expansion {
    name: Spot,
    outer: u32,
    /// The name of the outermost use, which is in the user's own text.
    root: Spot,
}

/// Expansions count from 1; 0 stands for plain text.
#[derive(Default)]
pub struct SourceMap {
    pub inclusions: Vec<Inclusion>,
    segments: Vec<Segment>,
    expansions: Vec<Expansion>,
    markers: BTreeMap<Spot, LineMarker>,
}

impl SourceMap {
    pub fn file(&self, inclusion: u32) -> &Arc<File> {
        &self.inclusions[inclusion as usize].file
    }

    /// Notes where the text from `start` on comes from. Starts must rise.
    #[inline]
    pub fn note(&mut self, start: u32, spot: Spot, expansion: u32) {
        let continues = self.segments.last().is_some_and(|last| {
            (last.expansion, last.spot.inclusion) == (expansion, spot.inclusion)
                && last.spot.offset + (start - last.start) == spot.offset
        });
        if !continues {
            self.segments.push(Segment { start, spot, expansion });
        }
    }

    #[inline]
    pub fn expansion(&mut self, name: Spot, outer: u32) -> u32 {
        self.expansions.push(Expansion { name, outer, root: self.in_user_text(name, outer) });
        self.expansions.len() as u32
    }

    /// `spot` is the end of the marker's line.
    pub fn mark(&mut self, spot: Spot, mut marker: LineMarker) {
        if marker.file.is_none() {
            marker.file = self.marker_before(spot).and_then(|(_, last)| last.file.clone());
        }
        self.markers.insert(spot, marker);
    }

    fn marker_before(&self, spot: Spot) -> Option<(&Spot, &LineMarker)> {
        self.markers.range(Spot { offset: 0, ..spot }..spot).next_back()
    }

    /// Where the user's text has the token, or the macro that it came out of.
    pub fn in_user_text(&self, spot: Spot, expansion: u32) -> Spot {
        expansion.checked_sub(1).map_or(spot, |index| self.expansions[index as usize].root)
    }

    fn trace(&self, offset: u32) -> Option<(Spot, u32)> {
        let index = self.segments.partition_point(|segment| segment.start <= offset);
        let Segment { start, spot, expansion } = self.segments[index.checked_sub(1)?];
        Some((Spot { offset: spot.offset + (offset - start), ..spot }, expansion))
    }

    /// The place in the user's text for an offset in the parser's.
    pub fn spot(&self, offset: u32) -> Spot {
        self.trace(offset).map_or(Spot::default(), |(spot, within)| self.in_user_text(spot, within))
    }

    pub fn is_preprocessed(&self, offset: u32) -> bool {
        self.inclusions[self.spot(offset).inclusion as usize].preprocessed
    }

    fn offset_in_file(&self, spot: Spot) -> usize {
        match &self.inclusions[spot.inclusion as usize] {
            Inclusion { file, preprocessed: true, .. } => file.scan().unjoin(spot.offset),
            _ => spot.offset as usize,
        }
    }

    /// The file and the line, as line markers tell them; no file if it is the one being read.
    pub fn presumed(&self, spot: Spot) -> (Option<&Path>, u32) {
        let line = |spot: Spot| self.file(spot.inclusion).line_of(self.offset_in_file(spot)).0;
        match self.marker_before(spot) {
            Some((&end, marker)) => {
                let below = (line(spot) - line(end)).saturating_sub(1);
                (marker.file.as_deref(), marker.line.saturating_add(below))
            }
            None => (None, line(spot)),
        }
    }

    fn place(&self, spot: Spot) -> Location {
        let file = self.file(spot.inclusion);
        let mut position = file.position(self.offset_in_file(spot));
        let presumed;
        (presumed, position.line) = self.presumed(spot);
        let file = presumed.map_or_else(|| file.plain_path(), Path::to_path_buf);
        Location { file, position: Some(position), trail: Vec::new() }
    }

    /// The user's line, with the macros and includes that lead to `spot`.
    pub fn locate_spot(&self, mut spot: Spot, mut expansion: u32) -> Location {
        let root = self.in_user_text(spot, expansion);
        let mut location = self.place(root);
        while expansion != 0 && location.trail.len() < LONGEST_TRAIL {
            let Expansion { name, outer, .. } = self.expansions[expansion as usize - 1];
            let text = self.file(name.inclusion).joined_text();
            let start = text.len().min(name.offset as usize);
            let word = excerpt(&text[start..run_end(text, start, is_word)]);
            location.trail.push((format!("from the macro `{word}`, at"), self.place(spot)));
            (spot, expansion) = (name, outer);
        }
        let includer = |spot: &Spot| self.inclusions[spot.inclusion as usize].from;
        for from in std::iter::successors(includer(&root), includer) {
            // Without its text, an include takes one line of a finding instead of five.
            let mut place = self.place(from);
            if let Some(position) = &mut place.position {
                position.text.clear();
            }
            location.trail.push(("included from".into(), place));
        }
        location
    }
}

impl Locate for SourceMap {
    fn locate(&self, offset: u32) -> Location {
        match self.trace(offset) {
            Some((spot, expansion)) => self.locate_spot(spot, expansion),
            None => Location::file(&self.file(0).path),
        }
    }
}

impl fmt::Debug for SourceMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.inclusions.iter().map(|reading| &reading.file.path)).finish()
    }
}
