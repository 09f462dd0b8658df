//! Runs a `nom` parser on a binary header. A header is there or it is not, so no error is kept.

use nom::Parser;

/// What `parser` reads at the start of `bytes`.
pub fn parse<'a, T>(
    bytes: &'a [u8],
    mut parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Option<T> {
    parser.parse_complete(bytes).ok().map(|(_, value)| value)
}

/// What `parser` reads from `offset` on.
pub fn parse_at<'a, T>(
    bytes: &'a [u8],
    offset: usize,
    parser: impl Parser<&'a [u8], Output = T, Error = ()>,
) -> Option<T> {
    parse(bytes.get(offset..)?, parser)
}
