//! PEM as people really store it: any line ends, text around it, several blocks, or bare DER.

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use crate::payload::cipher;
use crate::payload::digest::Algorithm;

const DER_SEQUENCE: u8 = 0x30;
const TRIPLE_DES: &str = "DES-EDE3-CBC,";

pub struct Block {
    pub der: Zeroizing<Vec<u8>>,
    /// The `DEK-Info` header of OpenSSL's older way to encrypt a key.
    pub legacy_cipher: Option<String>,
}

/// Labels are ignored, since each reader knows its own structure.
pub fn blocks(file: &[u8]) -> Vec<Block> {
    let text = Zeroizing::new(crate::diagnostic::decode(file));
    // A key that was pasted from a page or a mail may have picked up no-break spaces.
    let ascii = text.iter().filter(|byte| byte.is_ascii()).map(|&byte| char::from(byte));
    let text: Zeroizing<String> = Zeroizing::new(ascii.collect());
    let mut blocks: Vec<Block> = text.split("-----BEGIN ").skip(1).filter_map(block).collect();
    if blocks.is_empty() && file.first() == Some(&DER_SEQUENCE) {
        blocks.push(Block { der: Zeroizing::new(file.to_vec()), legacy_cipher: None });
    }
    blocks
}

fn block(text: &str) -> Option<Block> {
    let body = text.split_once("-----")?.1.split_once("-----END")?.0;
    let lines = || body.split(['\r', '\n']).map(str::trim);
    let legacy_cipher =
        lines().find_map(|line| line.strip_prefix("DEK-Info:")).map(|info| info.trim().into());
    let base64: Zeroizing<String> = Zeroizing::new(
        lines().filter(|line| !line.contains(':')).flat_map(str::split_whitespace).collect(),
    );
    Some(Block { der: Zeroizing::new(Base64::decode_vec(&base64).ok()?), legacy_cipher })
}

/// The key length of a `DEK-Info` cipher that we can decrypt.
pub fn legacy_key_length(info: &str) -> Option<usize> {
    if info.starts_with(TRIPLE_DES) {
        return Some(24);
    }
    cipher::key_length(&format!("aes{}", info.strip_prefix("AES-")?.split_once("-CBC,")?.0))
}

pub fn decrypt_legacy(der: &[u8], info: &str, passphrase: &str) -> Option<Zeroizing<Vec<u8>>> {
    let iv = hex::decode(info.split_once(',')?.1).ok()?;
    let secret = Zeroizing::new([passphrase.as_bytes(), iv.get(..8)?].concat());
    let mut key = Zeroizing::new(Algorithm::Md5.digest(&secret));
    let second_half = Algorithm::Md5.digest(&Zeroizing::new([key.as_slice(), &secret].concat()));
    key.extend(second_half);
    let mut bytes = Zeroizing::new(der.to_vec());
    let key = &key[..legacy_key_length(info)?];
    let plain = if info.starts_with(TRIPLE_DES) {
        cipher::decrypt_with::<des::TdesEde3>(&mut bytes, key, &iv)
    } else {
        cipher::decrypt(&mut bytes, key, &iv)
    };
    plain.map(|plain| Zeroizing::new(plain.to_vec()))
}
