//! Unpacking as U-Boot does: the first member or frame, and no more.

use std::path::Path;

use liblzma::bufread::XzDecoder;
use liblzma::stream::Stream;

use super::stream::{CountingSink, Flaw, Source, Stop};
use super::{bzip2, lz4, lzo, Container};
use crate::diagnostic::{size, Error, Result, Rule};
use crate::payload::{Payload, Spool};

/// The largest dictionary or window, as a power of two. Only what the data fills becomes resident.
const MAX_WINDOW_BITS: u32 = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unpacked {
    /// How many bytes the sink was given.
    pub size: u64,
    /// How many stored bytes the member took, if it was read to its end.
    pub stored: u64,
    pub flaw: Option<Flaw>,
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
                return Err(Error::new(Rule::Limit, subject, message));
            }
            Some(flaw @ Flaw::Damaged(_)) => {
                let message =
                    format!("the {} data of {} {flaw}", container.name(), subject.display());
                return Err(Error::new(Rule::BadCompressedData, subject, message));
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
    let (mut source, mut output) = (Source::new(payload), CountingSink::new(sink, limit));
    let decoded = match payload.plain() {
        Some(plain) if Container::of(payload)? == Some(container) => {
            output.drain(plain.reader()).map(|()| source.left = 0)
        }
        _ => decode(container, &mut source, &mut output),
    };
    let (flaw, next) = match decoded {
        Err(Stop::Failed(error)) => return Err(error),
        Err(Stop::Flaw(flaw)) => (Some(flaw), None),
        Ok(()) => {
            let rest = payload.slice(payload.len() - source.left, source.left);
            // Linux's build appends four bytes of size, which may look like anything.
            let more = rest.len() > 4 && Container::of(&rest)? == Some(container);
            let unreadable = output.unreadable.map(|cause| Flaw::Unreadable(cause.into()));
            (unreadable.or(more.then_some(Flaw::SecondMember)), more.then_some(rest))
        }
    };
    Ok((Unpacked { size: output.size, stored: payload.len() - source.left, flaw }, next))
}

fn decode(
    container: Container,
    source: &mut Source,
    output: &mut CountingSink,
) -> Result<(), Stop> {
    let memory = 2 << MAX_WINDOW_BITS;
    match container {
        Container::Gzip => output.drain(flate2::bufread::GzDecoder::new(source)),
        Container::Bzip2 => bzip2::read(source, output),
        Container::Lzma | Container::Xz => {
            let stream = match container {
                Container::Lzma => Stream::new_lzma_decoder(memory),
                _ => Stream::new_stream_decoder(memory, 0),
            };
            output.drain(XzDecoder::new_stream(source, stream.map_err(Stop::damaged)?))
        }
        Container::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(source)?.single_frame();
            decoder.window_log_max(MAX_WINDOW_BITS)?;
            output.drain(decoder)
        }
        Container::Lz4 => lz4::read(source, output),
        Container::Lz4Legacy => lz4::read_legacy(source, output),
        Container::Lzop => lzo::read(source, output),
    }
}
