//! Compressing into one member or frame, with bytes that do not depend on the thread count.

use std::io::{self, Write};
use std::path::Path;

use liblzma::stream::{LzmaOptions, Stream};
use liblzma::write::XzEncoder;
use zstd::zstd_safe::CParameter;

use super::{bzip2, gzip, lz4, lzo, Compression};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{size, Error, IoContext, Result, Rule};
use crate::payload::threads;
use crate::payload::{Payload, Spool, MAX_LOADABLE};

/// Smaller payloads are quick to unpack again, and those in memory would add up.
const WORTH_KEEPING: u64 = 1 << 20;
const LZMA_PRESET: u32 = 6;
const LZMA_DICTIONARY: u64 = 8 << 20;
/// Where a `.lzma` header holds the unpacked size.
const LZMA_SIZE_FIELD: (u64, u64) = (5, 13);
const ZSTD_LEVEL: i32 = 9;
const ZSTD_JOB: u32 = 4 << 20;
const MOST_ZSTD_WORKERS: u64 = 8;

/// `subject` is the file to name in an error.
pub fn compress(payload: &Payload, compression: Compression, subject: &Path) -> Result<Payload> {
    if compression != Compression::None {
        refuse_too_large(payload, subject)?;
    }
    let packed = match compression {
        Compression::None => return Ok(payload.clone()),
        Compression::Gzip => gzip::write(payload, subject),
        Compression::Bzip2 => bzip2::write(payload, subject),
        Compression::Lzo => lzo::write(payload, subject),
        Compression::Lz4 => lz4::write(payload, subject),
        Compression::Zstd => write_zstd(payload, subject).reading(subject)?.finish(),
        Compression::Lzma => write_sized_lzma(payload, subject),
    };
    packed.map(|it| if payload.len() < WORTH_KEEPING { it } else { it.compressed_from(payload) })
}

pub fn compress_as_legacy_lz4(payload: &Payload, subject: &Path) -> Result<Payload> {
    refuse_too_large(payload, subject)?;
    lz4::write_legacy(payload, subject)
}

/// Before the work, which would take minutes.
fn refuse_too_large(payload: &Payload, subject: &Path) -> Result<()> {
    if payload.len() > MAX_LOADABLE {
        let (name, size) = (subject.display(), size(payload.len()));
        let message = format!("{name} takes {size}, and loaders cannot unpack 2 GiB or more");
        return Err(Error::new(Rule::Limit, subject, message));
    }
    Ok(())
}

/// liblzma leaves the size unknown, which old loaders take for too large.
fn write_sized_lzma(payload: &Payload, subject: &Path) -> Result<Payload> {
    let stream = write_lzma(payload, subject).reading(subject)?.finish()?;
    let mut sized = stream.slice(0, LZMA_SIZE_FIELD.0);
    sized.append(&payload.len().to_le_bytes()[..]);
    sized.append(stream.slice(LZMA_SIZE_FIELD.1, u64::MAX));
    Ok(if payload.is_empty() { stream } else { sized })
}

/// The format is one adaptive stream, so it takes one core.
fn write_lzma(payload: &Payload, subject: &Path) -> io::Result<Spool> {
    let mut options = LzmaOptions::new_preset(LZMA_PRESET)?;
    options.dict_size(payload.len().clamp(4096, LZMA_DICTIONARY).next_power_of_two() as u32);
    let mut encoder =
        XzEncoder::new_stream(Spool::new(subject), Stream::new_lzma_encoder(&options)?);
    feed(payload, &mut encoder, subject)?;
    encoder.finish()
}

/// Any number of workers from one up gives the same bytes. zstd fails if it cannot start them all.
fn write_zstd(payload: &Payload, subject: &Path) -> io::Result<Spool> {
    let with = |workers| write_zstd_with(workers, payload, subject);
    let jobs = payload.len().div_ceil(ZSTD_JOB.into()).min(MOST_ZSTD_WORKERS) as usize;
    if jobs < 2 {
        return with(0);
    }
    with(threads::allowed().min(jobs)).or_else(|_| with(1)).or_else(|_| with(0))
}

fn write_zstd_with(workers: usize, payload: &Payload, subject: &Path) -> io::Result<Spool> {
    let mut encoder = zstd::Encoder::new(Spool::new(subject), ZSTD_LEVEL)?;
    encoder.set_pledged_src_size(Some(payload.len()))?;
    encoder.include_checksum(true)?;
    if workers > 0 {
        encoder.multithread(workers as u32)?;
        encoder.set_parameter(CParameter::JobSize(ZSTD_JOB))?;
    }
    feed(payload, &mut encoder, subject)?;
    encoder.finish()
}

fn feed(payload: &Payload, encoder: &mut impl Write, subject: &Path) -> Result<()> {
    let task = Task::start("compressing", payload.len());
    payload.for_each_chunk(|chunk| {
        task.advance(chunk.len() as u64);
        encoder.write_all(chunk).reading(subject)
    })
}
