//! AES in CBC mode with PKCS#7 padding, as U-Boot decrypts it.

use std::path::Path;

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockCipher, BlockDecryptMut, BlockEncryptMut, KeyInit, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use ring::hmac;

use super::{Payload, Spool, CHUNK};
use crate::diagnostic::Result;

pub const BLOCK: usize = 16;
/// Each cipher's name in an image, and its key's length.
pub const CIPHERS: [(&str, usize); 3] = [("aes128", 16), ("aes192", 24), ("aes256", 32)];

pub fn key_length(name: &str) -> Option<usize> {
    CIPHERS.iter().find(|cipher| cipher.0 == name).map(|cipher| cipher.1)
}

/// An IV that repeats only with the same key and content, and that nobody without the key can predict.
pub fn derive_iv(key: &[u8], payload: &Payload) -> Result<Vec<u8>> {
    let subkey = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), b"mkfit iv");
    let mut mac = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, subkey.as_ref()));
    payload.for_each_chunk(|chunk| {
        mac.update(chunk);
        Ok(())
    })?;
    Ok(mac.sign().as_ref()[..BLOCK].to_vec())
}

/// The key has one of the lengths in `CIPHERS`, and the IV is one block.
pub fn encrypt(payload: &Payload, key: &[u8], iv: &[u8], subject: &Path) -> Result<Payload> {
    match key.len() {
        16 => encrypt_with::<Aes128>(payload, key, iv, subject),
        24 => encrypt_with::<Aes192>(payload, key, iv, subject),
        _ => encrypt_with::<Aes256>(payload, key, iv, subject),
    }
}

fn encrypt_with<C: BlockCipher + BlockEncryptMut + KeyInit>(
    payload: &Payload,
    key: &[u8],
    iv: &[u8],
    subject: &Path,
) -> Result<Payload> {
    let mut cipher = cbc::Encryptor::<C>::new(key.into(), iv.into());
    let fill = BLOCK - payload.len() as usize % BLOCK;
    let mut padded = payload.clone();
    padded.append(vec![fill as u8; fill]);
    let (mut reader, mut buffer, mut spool) =
        (padded.reader(), vec![0; CHUNK], Spool::new(subject));
    while let count @ 1.. = reader.fill(&mut buffer)? {
        buffer[..count]
            .chunks_exact_mut(BLOCK)
            .for_each(|block| cipher.encrypt_block_mut(block.into()));
        spool.push(&buffer[..count])?;
    }
    spool.finish()
}

/// Decrypts something small in place; `None` if its padding shows the key to be wrong.
pub fn decrypt<'a>(bytes: &'a mut [u8], key: &[u8], iv: &[u8]) -> Option<&'a [u8]> {
    match key.len() {
        16 => decrypt_with::<Aes128>(bytes, key, iv),
        24 => decrypt_with::<Aes192>(bytes, key, iv),
        _ => decrypt_with::<Aes256>(bytes, key, iv),
    }
}

pub fn decrypt_with<'a, C: BlockCipher + BlockDecryptMut + KeyInit>(
    bytes: &'a mut [u8],
    key: &[u8],
    iv: &[u8],
) -> Option<&'a [u8]> {
    cbc::Decryptor::<C>::new_from_slices(key, iv).ok()?.decrypt_padded_mut::<Pkcs7>(bytes).ok()
}
