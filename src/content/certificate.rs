//! The X.509 certificate that TI's boards expect before each payload, and strip.

use nom::bytes::complete::tag;
use nom::combinator::eof;
use nom::multi::length_data;
use nom::number::complete::{be_u16, be_u8};
use nom::{IResult, Parser};

use crate::diagnostic::Result;
use crate::payload::fields::parse;
use crate::payload::Payload;

const SEQUENCE: u8 = 0x30;
const BIT_STRING: u8 = 0x03;
/// Says that a length has one more byte, or two.
const ONE_BYTE: u8 = 0x81;
const TWO_BYTES: u8 = 0x82;

/// The length of the certificate that stands before a payload. Certificates alone are a payload
/// themselves.
pub(super) fn before_payload(stored: &Payload) -> Result<Option<u64>> {
    let Some(length) = length_at(stored, 0)? else { return Ok(None) };
    let has_payload = length < stored.len() && length_at(stored, length)?.is_none();
    Ok(has_payload.then_some(length))
}

/// Goes by the outline alone, as vendors' certificates bend the rules inside it.
fn length_at(stored: &Payload, offset: u64) -> Result<Option<u64>> {
    let head = stored.read(offset, 4)?;
    let opening = (tag(&[SEQUENCE, TWO_BYTES][..]), be_u16);
    let Some((_, length)) = parse(&head, opening) else { return Ok(None) };
    let body = stored.read(offset + 4, length.into())?;
    let outline = parse(&body, (element, element, element, eof));
    let is_certificate = matches!(outline, Some((SEQUENCE, SEQUENCE, BIT_STRING, _)));
    Ok(is_certificate.then_some(4 + u64::from(length)))
}

/// Passes over one DER element, and gives its tag.
fn element(input: &[u8]) -> IResult<&[u8], u8, ()> {
    let (rest, kind) = be_u8(input)?;
    let (rest, _) = match rest {
        [TWO_BYTES, rest @ ..] => length_data(be_u16).parse_complete(rest)?,
        [ONE_BYTE, rest @ ..] => length_data(be_u8).parse_complete(rest)?,
        _ => length_data(be_u8).parse_complete(rest)?,
    };
    Ok((rest, kind))
}
