//! The lzop container. U-Boot skips exactly one checksum in each block, whatever the flags say.

use std::io;
use std::path::Path;

use adler2::adler32_slice;
use nom::bytes::complete::take;
use nom::number::complete::{be_u16, be_u32, be_u8};

use super::decode::decode;
use super::encode::encode;
use crate::diagnostic::Result;
use crate::payload::compress::blocks::{self, Block};
use crate::payload::compress::stream::{CountingSink, Source, Stop};
use crate::payload::fields::{parse, parse_at};
use crate::payload::Payload;

pub const MAGIC: [u8; 9] = *b"\x89LZO\0\r\n\x1a\n";
/// From this version on, the header has three more fields.
const LONG_HEADER: u16 = 0x0940;
/// The most that Linux's own reader takes, and lzop's default.
const BLOCK: usize = 256 << 10;
const MAX_BLOCK: usize = 64 << 20;

const ADLER_OF_PLAIN: u32 = 0x1;
const ADLER_OF_PACKED: u32 = 0x2;
const EXTRA_FIELD: u32 = 0x40;
const CRC_OF_PLAIN: u32 = 0x100;
const CRC_OF_PACKED: u32 = 0x200;
const FILTER: u32 = 0x800;
const MADE_ON_UNIX: u32 = 0x0300_0000;

pub fn write(payload: &Payload, subject: &Path) -> Result<Payload> {
    let (version, library, method_and_level, mode) = (0x1040u16, 0x20a0u16, [3, 9], 0o100644u32);
    let fields = [
        &version.to_be_bytes()[..],
        &library.to_be_bytes(),
        &LONG_HEADER.to_be_bytes(),
        &method_and_level,
        &(MADE_ON_UNIX | ADLER_OF_PLAIN).to_be_bytes(),
        &mode.to_be_bytes(),
        &[0; 9], // No time, and no name.
    ]
    .concat();
    let header = [&MAGIC[..], &fields, &adler32_slice(&fields).to_be_bytes()].concat();
    Ok(blocks::join(&header, blocks::encode(payload, (BLOCK, 0), subject, write_block)?, &[0; 4]))
}

fn write_block(Block { bytes, .. }: Block) -> io::Result<(Vec<u8>, ())> {
    let packed = encode(bytes);
    let body = if packed.len() < bytes.len() { &packed } else { bytes };
    let cells = [bytes.len() as u32, body.len() as u32, adler32_slice(bytes)].map(u32::to_be_bytes);
    Ok(([cells.as_flattened(), body].concat(), ()))
}

pub fn read(source: &mut Source, output: &mut CountingSink) -> Result<(), Stop> {
    let flags = read_header(source)?;
    loop {
        let size = cell(source)? as usize;
        if size == 0 {
            return Ok(());
        }
        let length = cell(source)? as usize;
        if size > MAX_BLOCK || length > size {
            return Err(Stop::damaged("a block has an impossible size"));
        }
        let mut checksum = |flag: u32| (flags & flag != 0).then(|| cell(source)).transpose();
        let mut sums = [checksum(ADLER_OF_PLAIN)?, checksum(CRC_OF_PLAIN)?, None, None];
        if length < size {
            (sums[2], sums[3]) = (checksum(ADLER_OF_PACKED)?, checksum(CRC_OF_PACKED)?);
        }
        if sums.iter().flatten().count() != 1 {
            output.unreadable = Some("its lzop blocks do not have exactly one checksum each");
        }
        let mut bytes = source.bytes(length)?;
        if length < size {
            bytes = decode(&bytes, size).ok_or_else(Stop::corrupt_block)?;
        }
        if sums[0].is_some_and(|sum| sum != adler32_slice(&bytes))
            || sums[1].is_some_and(|sum| sum != crc32fast::hash(&bytes))
        {
            return Err(Stop::wrong_checksum());
        }
        output.push(&bytes)?;
    }
}

/// Gives the flags.
fn read_header(source: &mut Source) -> Result<u32, Stop> {
    let truncated = || Stop::damaged("it is truncated");
    let start = source.bytes(MAGIC.len() + 2)?;
    let version = parse_at(&start, MAGIC.len(), be_u16).ok_or_else(truncated)?;
    // Versions and the method come before the flags; the file's mode and time come after.
    let (before, after): (usize, usize) = if version >= LONG_HEADER { (6, 12) } else { (3, 8) };
    let fields = source.bytes(before + 4 + after + 1)?;
    let (_, flags, _, name_length) =
        parse(&fields, (take(before), be_u32, take(after), be_u8)).ok_or_else(truncated)?;
    if flags & (FILTER | EXTRA_FIELD) != 0 {
        return Err(Stop::damaged("it uses an lzop filter or extra field, which no loader reads"));
    }
    let _name_and_checksum = source.bytes(usize::from(name_length) + 4)?;
    Ok(flags)
}

fn cell(source: &mut Source) -> io::Result<u32> {
    source.array().map(u32::from_be_bytes)
}
