//! The marks around a stream and its blocks.

/// The digit is the size of its blocks, in units of 100,000 bytes.
pub const HEADER: &[u8; 4] = b"BZh9";
pub const BLOCK_MARK: [u8; 6] = [0x31, 0x41, 0x59, 0x26, 0x53, 0x59];
pub const END_MARK: [u8; 6] = [0x17, 0x72, 0x45, 0x38, 0x50, 0x90];

pub fn has_magic(head: &[u8]) -> bool {
    let [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] = head else { return false };
    rest.starts_with(&BLOCK_MARK) || rest.starts_with(&END_MARK)
}

/// The stream's checksum, with one more block's in it.
pub fn with_block(stream_crc: u32, block_crc: u32) -> u32 {
    stream_crc.rotate_left(1) ^ block_crc
}
