//! Finds FITs, uImages and DTBs in a flash dump.
//!
//! The dump passes once through a window that is searched for the two magic numbers. A hit counts
//! only if a header follows. The usual readers then open it where it lies, and its hashes or CRCs
//! are checked. What lies inside a sound image belongs to it. A damaged one may have been written
//! over by a newer image, so inside it only DTBs are passed over.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::path::Path;

use memchr::memmem::Finder;

use crate::content::Board;
use crate::diagnostic::progress::Task;
use crate::diagnostic::{Error, Report, Result, Rule};
use crate::fit::{has_traces, hashes, is_fit, Built, Fit};
use crate::payload::{Payload, CHUNK};
use crate::{dtb, uimage};

const MOST_HEADERS: usize = 100_000;
/// Damaged images may overlap, so together they could claim the same bytes without end.
const MOST_PASSES: u64 = 32;
/// How far into a FIT its first nodes are looked for.
const HEAD: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Fit,
    Uimage,
    Dtb,
}

#[derive(Clone, PartialEq, Eq)]
pub enum State {
    Whole,
    /// It reads well, but has no hashes for all of its data.
    Unchecked,
    Damaged(String),
    /// The dump ends before it does.
    Cut,
}

impl State {
    pub fn is_sound(&self) -> bool {
        matches!(self, Self::Whole | Self::Unchecked)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::Unchecked => "unchecked",
            Self::Damaged(_) => "damaged",
            Self::Cut => "cut",
        }
    }
}

pub struct Found {
    pub format: Format,
    pub offset: u64,
    /// By its own account, so perhaps more than the dump holds.
    pub size: u64,
    pub state: State,
    /// A FIT's description, a uImage's name or a DTB's model.
    pub title: Option<String>,
    /// The bytes that it uses, from its offset. External data may leave gaps for other things.
    uses: Vec<Range<u64>>,
}

impl Found {
    fn new(format: Format, size: u64, state: State) -> Self {
        let uses = std::iter::once(0..size).collect();
        Self { format, offset: 0, size, state, title: None, uses }
    }
}

/// The bytes that earlier finds use. It is asked about rising offsets only.
#[derive(Default)]
struct Claims {
    ahead: BinaryHeap<Reverse<(u64, u64)>>,
    until: u64,
}

impl Claims {
    fn add(&mut self, found: &Found) {
        let placed = |it: &Range<u64>| Reverse((found.offset + it.start, found.offset + it.end));
        self.ahead.extend(found.uses.iter().map(placed));
    }

    fn cover(&mut self, offset: u64) -> bool {
        while let Some(&Reverse((_, end))) = self.ahead.peek().filter(|it| it.0 .0 <= offset) {
            self.until = self.until.max(end);
            self.ahead.pop();
        }
        offset < self.until
    }
}

struct Scan<'a> {
    dump: &'a Payload,
    path: &'a Path,
    found: Vec<Found>,
    sound: Claims,
    /// Of the last image, if it is damaged.
    damaged: Claims,
    headers: usize,
    claimed: u64,
}

/// Finding nothing is an error in the report.
pub fn run(dump: &Payload, path: &Path, report: &mut Report) -> Result<Vec<Found>> {
    let (sound, damaged) = Default::default();
    let mut scan = Scan { dump, path, found: Vec::new(), sound, damaged, headers: 0, claimed: 0 };
    report.timed("scan", |_| for_each_magic(dump, |offset, head| scan.visit(offset, head)))?;
    if scan.found.is_empty() {
        let message = format!("{} holds no FIT, uImage or DTB", path.display());
        report.absorb::<()>(Err(Error::new(Rule::Malformed, path, message)));
    }
    Ok(scan.found)
}

/// Gives each offset at which a magic number stands, in order, with a header's worth of bytes.
fn for_each_magic(dump: &Payload, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
    let magics = [dtb::MAGIC, uimage::MAGIC].map(u32::to_be_bytes);
    let finders = magics.each_ref().map(Finder::new);
    let task = Task::start("scanning", dump.len());
    let (mut reader, mut window) = (dump.reader(), vec![0; CHUNK + uimage::HEADER_SIZE]);
    let (mut start, mut kept) = (0, 0);
    loop {
        let filled = kept + reader.fill(&mut window[kept..])?;
        let is_last = filled < window.len();
        // A header that begins near the end is seen whole in the next window.
        let own = if is_last { filled } else { CHUNK };
        let hits = finders.iter().flat_map(|finder| finder.find_iter(&window[..filled]));
        let mut hits: Vec<usize> = hits.filter(|&at| at < own).collect();
        hits.sort_unstable();
        for at in hits {
            visit(start + at as u64, &window[at..filled.min(at + uimage::HEADER_SIZE)])?;
        }
        if is_last {
            return Ok(());
        }
        window.copy_within(own.., 0);
        (start, kept) = (start + own as u64, filled - own);
        task.advance(own as u64);
    }
}

impl Scan<'_> {
    fn visit(&mut self, offset: u64, head: &[u8]) -> Result<()> {
        if self.sound.cover(offset) {
            return Ok(());
        }
        let rest = || self.dump.slice(offset, u64::MAX);
        let found = match (dtb::Header::parse(head), uimage::Header::parse(head)) {
            (Some(header), _) if header.is_believable() => of_tree(&rest(), header, self.path)?,
            (None, Some(header)) if header.is_believable() => {
                of_uimage(&rest(), header, self.path)?
            }
            _ => return Ok(()),
        };
        self.keep(Found { offset, ..found })
    }

    fn keep(&mut self, found: Found) -> Result<()> {
        self.headers += 1;
        if found.state != State::Cut {
            let used: u64 = found.uses.iter().map(|range| range.end - range.start).sum();
            self.claimed += used.min(self.dump.len() - found.offset);
        }
        let most_claimed = MOST_PASSES * self.dump.len();
        if self.headers > MOST_HEADERS || self.claimed > most_claimed {
            let message = format!("{} holds too many headers to follow", self.path.display());
            return Err(Error::new(Rule::Limit, self.path, message));
        }
        if found.format != Format::Dtb {
            self.damaged = Claims::default();
        } else if self.damaged.cover(found.offset) {
            return Ok(());
        }
        if found.state.is_sound() {
            self.sound.add(&found);
        } else if found.format != Format::Dtb {
            self.damaged.add(&found);
        }
        self.found.push(found);
        Ok(())
    }
}

/// What a reader's refusal says about the image. A failure to read the dump stays an error.
fn damage(error: Error, path: &Path) -> Result<State> {
    if error.is(Rule::Io) {
        return Err(error);
    }
    let message = error.findings.first().map_or("", |finding| finding.message());
    // The readers take the dump for the image.
    let subject = format!("{} ", path.display());
    Ok(State::Damaged(match message.split_once(&subject) {
        Some(("" | "the uImage ", problem)) => format!("it {problem}"),
        _ => message.into(),
    }))
}

fn state_after(checks: Report) -> State {
    checks.findings().first().map_or(State::Whole, |it| State::Damaged(it.message().into()))
}

fn of_uimage(rest: &Payload, header: uimage::Header, path: &Path) -> Result<Found> {
    let size = uimage::HEADER_SIZE as u64 + u64::from(header.size);
    let mut checks = Report::default();
    let state = match uimage::Image::read(rest, path) {
        _ if header.header_crc != header.true_crc() => {
            State::Damaged("its header CRC is wrong".into())
        }
        _ if size > rest.len() => State::Cut,
        Ok(image) => {
            image.map(|image| image.verify(&mut checks)).transpose()?;
            state_after(checks)
        }
        Err(error) => damage(error, path)?,
    };
    let title = Some(String::from_utf8_lossy(header.name()).into());
    Ok(Found { title, ..Found::new(Format::Uimage, size, state) })
}

fn of_tree(rest: &Payload, header: dtb::Header, path: &Path) -> Result<Found> {
    let size = u64::from(header.total_size);
    let unreadable = |state| {
        let format = if has_traces(&rest.read(0, HEAD.min(size as usize))?) {
            Format::Fit
        } else {
            Format::Dtb
        };
        Ok(Found::new(format, size, state))
    };
    if size > rest.len() {
        return unreadable(State::Cut);
    }
    // With zeros after the dump, the reader tells how far a cut image's external data would go.
    let mut endless = rest.clone();
    endless.append(Payload::zeros(dtb::MAX_SIZE));
    match Built::read(endless, path) {
        Err(error) => unreadable(damage(error, path)?),
        Ok(built) if is_fit(&built.tree) => of_fit(&built, rest),
        Ok(built) => {
            let Board { model, compatible, .. } = Board::of(&built.tree);
            let title = model.or(compatible.into_iter().next());
            Ok(Found { title, ..Found::new(Format::Dtb, size, State::Unchecked) })
        }
    }
}

fn of_fit(built: &Built, rest: &Payload) -> Result<Found> {
    let external = built.external.iter().map(|data| data.start..data.start + data.size);
    let tree = 0..u64::from(built.header.total_size);
    let uses: Vec<Range<u64>> = external.chain([tree]).collect();
    let end = uses.iter().map(|range| range.end).max().unwrap_or(0);
    let fit = Fit::new(&built.tree);
    let state = if end > rest.len() { State::Cut } else { check_hashes(&fit)? };
    Ok(Found {
        title: built.tree.root().string("description").map(Into::into),
        uses,
        ..Found::new(Format::Fit, padded(end, built, rest)?, state)
    })
}

fn check_hashes(fit: &Fit) -> Result<State> {
    let mut checks = Report::default();
    hashes::compare(fit, &hashes::compute(fit)?, &mut checks);
    let is_covered = fit.images.iter().all(|image| image.checked_hashes().next().is_some());
    Ok(match state_after(checks) {
        State::Whole if !is_covered => State::Unchecked,
        state => state,
    })
}

/// The last external payload is followed by zeros up to the alignment, as the others are.
fn padded(end: u64, built: &Built, rest: &Payload) -> Result<u64> {
    let layout = built.layout();
    if !layout.external {
        return Ok(end);
    }
    let base = layout.position.unwrap_or(built.tree_end());
    let padding = |unit: u64| (unit - end.saturating_sub(base) % unit) % unit;
    let mut unit = layout.alignment.unwrap_or(4);
    let after = rest.read(end, padding(unit) as usize)?;
    let zeros = after.iter().take_while(|&&byte| byte == 0).count() as u64;
    while padding(unit) > zeros {
        unit /= 2;
    }
    Ok(end + padding(unit))
}
