//! Unpacking as U-Boot does: the first member or frame, and no more.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use liblzma::bufread::XzDecoder;
use liblzma::stream::Stream;

use super::{lz4, lzop, Container};
use crate::diagnostic::{rule, size, Error, Result};
use crate::payload::{Payload, Reader, Spool, CHUNK};

/// The largest dictionary or window, as a power of two. Only what the data fills becomes resident.
const MAX_WINDOW_BITS: u32 = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unpacked {
    /// How many bytes the sink was given.
    pub size: u64,
    pub flaw: Option<Flaw>,
}

/// `Display` gives a phrase to follow the data's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Corrupt or truncated.
    Damaged(String),
    SecondMember,
    /// Sound, and fully unpacked, but U-Boot cannot read it.
    Unreadable(String),
    TooLarge,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(cause) => write!(f, "is damaged: {cause}"),
            Self::SecondMember => {
                f.write_str("has a second member or frame, and U-Boot unpacks only the first")
            }
            Self::Unreadable(cause) => write!(f, "cannot be read by U-Boot: {cause}"),
            Self::TooLarge => f.write_str("unpacks to more than the limit"),
        }
    }
}

/// Why a decoder ended early.
pub(super) enum Stop {
    Flaw(Flaw),
    Failed(Error),
}

impl Stop {
    pub(super) fn damaged(cause: impl fmt::Display) -> Self {
        Self::Flaw(Flaw::Damaged(cause.to_string()))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Error>() {
            Ok(error) => Self::Failed(error),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::damaged("it is truncated")
            }
            Err(error) => Self::damaged(error),
        }
    }
}

/// Compressed bytes. Asking for more than there are is an error, which some decoders would hide.
pub(super) struct Source {
    reader: BufReader<Reader>,
    pub(super) left: u64,
    pub(super) starved: bool,
}

impl Source {
    pub(super) fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Allocates only if the bytes are there.
    pub(super) fn bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        if length as u64 > self.left {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; length];
        self.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.starved |= count == 0 && !buffer.is_empty();
        self.left -= count as u64;
        Ok(count)
    }
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.left -= count as u64;
        self.reader.consume(count);
    }
}

/// Counts what reaches the caller's sink.
pub(super) struct Meter<'a> {
    sink: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    size: u64,
    limit: u64,
    pub(super) unreadable: Option<&'static str>,
}

impl Meter<'_> {
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let count = (bytes.len() as u64).min(self.limit - self.size);
        self.size += count;
        (self.sink)(&bytes[..count as usize]).map_err(Stop::Failed)?;
        if count < bytes.len() as u64 {
            return Err(Stop::Flaw(Flaw::TooLarge));
        }
        Ok(())
    }

    pub(super) fn drain(&mut self, mut decoder: impl Read) -> Result<(), Stop> {
        let mut buffer = vec![0; self.limit.saturating_add(1).min(CHUNK as u64 / 4) as usize];
        loop {
            match decoder.read(&mut buffer)? {
                0 => return Ok(()),
                count => self.push(&buffer[..count])?,
            }
        }
    }
}

/// Streams the first member or frame into `sink`, up to `limit` bytes.
/// Bytes after it are no flaw, unless they begin another.
pub fn unpack(
    payload: &Payload,
    container: Container,
    limit: u64,
    sink: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<Unpacked> {
    unpack_member(payload, container, limit, sink).map(|(unpacked, _)| unpacked)
}

/// The first `length` unpacked bytes; fewer if the data is short or damaged.
pub fn unpack_head(payload: &Payload, container: Container, length: usize) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    unpack(payload, container, length as u64, &mut |bytes| {
        head.extend_from_slice(bytes);
        Ok(())
    })?;
    Ok(head)
}

/// All members, as the format's own tool gives them, spooled. Damage is an error about `subject`.
pub fn unpack_whole(
    payload: &Payload,
    container: Container,
    limit: u64,
    subject: &Path,
) -> Result<Payload> {
    let mut spool = Spool::new(subject);
    let (mut rest, mut room) = (payload.clone(), limit);
    loop {
        let (unpacked, after) =
            unpack_member(&rest, container, room, &mut |bytes| spool.push(bytes))?;
        match unpacked.flaw {
            Some(Flaw::TooLarge) => {
                let message = format!("{} unpacks to more than {}", subject.display(), size(limit));
                return Err(Error::new(&rule::LIMIT, subject, message));
            }
            Some(flaw @ Flaw::Damaged(_)) => {
                let message =
                    format!("the {} data of {} {flaw}", container.name(), subject.display());
                return Err(Error::new(&rule::MALFORMED, subject, message));
            }
            _ => {}
        }
        match after {
            Some(next) => (rest, room) = (next, room - unpacked.size),
            None => return spool.finish(),
        }
    }
}

/// Also gives the rest of the payload, if another member begins there.
fn unpack_member(
    payload: &Payload,
    container: Container,
    limit: u64,
    sink: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<(Unpacked, Option<Payload>)> {
    let capacity = payload.len().clamp(1, CHUNK as u64 / 4) as usize;
    let reader = BufReader::with_capacity(capacity, payload.reader());
    let mut source = Source { reader, left: payload.len(), starved: false };
    let mut meter = Meter { sink, size: 0, limit, unreadable: None };
    let (flaw, next) = match decode(container, &mut source, &mut meter) {
        Err(Stop::Failed(error)) => return Err(error),
        Err(Stop::Flaw(flaw)) => (Some(flaw), None),
        Ok(()) => {
            let rest = payload.slice(payload.len() - source.left, source.left);
            // Linux's build appends four bytes of size, which may look like anything.
            let more = rest.len() > 4
                && Container::sniff(&rest.read(0, Container::HEAD)?) == Some(container);
            let unreadable = meter.unreadable.map(|cause| Flaw::Unreadable(cause.into()));
            (unreadable.or(more.then_some(Flaw::SecondMember)), more.then_some(rest))
        }
    };
    Ok((Unpacked { size: meter.size, flaw }, next))
}

fn decode(container: Container, source: &mut Source, meter: &mut Meter) -> Result<(), Stop> {
    let memory = 2 << MAX_WINDOW_BITS;
    match container {
        Container::Gzip => meter.drain(flate2::bufread::GzDecoder::new(source)),
        Container::Bzip2 => meter.drain(::bzip2::bufread::BzDecoder::new(source)),
        Container::Lzma | Container::Xz => {
            let stream = match container {
                Container::Lzma => Stream::new_lzma_decoder(memory),
                _ => Stream::new_stream_decoder(memory, 0),
            };
            meter.drain(XzDecoder::new_stream(source, stream.map_err(Stop::damaged)?))
        }
        Container::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(source)?.single_frame();
            decoder.window_log_max(MAX_WINDOW_BITS)?;
            meter.drain(decoder)
        }
        Container::Lz4 => lz4::read(source, meter),
        Container::Lz4Legacy => lz4::read_legacy(source, meter),
        Container::Lzop => lzop::read(source, meter),
    }
}
