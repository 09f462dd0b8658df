//! The one place where a file's bytes become text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Follows a byte order mark, and drops it. Other bytes pass unchanged, even if they are not
/// UTF-8, since dtc copies them into a DTB as they are.
pub fn decode(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
        .read_to_end(&mut text)
        .expect("reading from memory cannot fail");
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_followed_and_other_bytes_pass() {
        for marked in [&b"\xef\xbb\xbfa\xc3\xa9"[..], b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
            assert_eq!(decode(marked), "aé".as_bytes());
        }
        assert_eq!(decode(b"\xef\xbb\xbfJ\xf6rg"), b"J\xf6rg");
        for unmarked in [&b""[..], b"a", b"J\xf6rg"] {
            assert_eq!(decode(unmarked), unmarked);
        }
    }
}
