//! RSA's PSS padding (RFC 8017, 9.1), for a modulus of whole bytes.

use rand_chacha::rand_core::{RngCore, SeedableRng};
use rand_chacha::ChaCha20Rng;

use crate::payload::digest::Algorithm;

const TRAILER: u8 = 0xbc;

/// A salt need not be secret or random (8.1), so it follows from the digest.
pub fn salt(hash: Algorithm, digest: &[u8]) -> Option<Vec<u8>> {
    let mut salt = vec![0; hash.length()];
    ChaCha20Rng::from_seed(Algorithm::Sha256.digest(digest).try_into().ok()?).fill_bytes(&mut salt);
    Some(salt)
}

pub fn encode(length: usize, hash: Algorithm, digest: &[u8]) -> Option<Vec<u8>> {
    let salt = salt(hash, digest)?;
    let seed = seed(hash, digest, &salt);
    let zeros = vec![0; length.checked_sub(salt.len() + seed.len() + 2)?];
    let plain = [&zeros[..], &[1], &salt].concat();
    Some([mask(&plain, hash, &seed), seed, vec![TRAILER]].concat())
}

/// For a salt of any length: mkimage's differs between releases.
pub fn encodes(block: &[u8], hash: Algorithm, digest: &[u8]) -> bool {
    let Some(block) = block.strip_suffix(&[TRAILER]).filter(|block| block[0] & 0x80 == 0) else {
        return false;
    };
    let (masked, own_seed) = block.split_at(block.len() - hash.length());
    let plain = mask(masked, hash, own_seed);
    match plain.iter().position(|&byte| byte != 0) {
        Some(start) if plain[start] == 1 => seed(hash, digest, &plain[start + 1..]) == own_seed,
        _ => false,
    }
}

fn seed(hash: Algorithm, digest: &[u8], salt: &[u8]) -> Vec<u8> {
    hash.digest(&[&[0; 8], digest, salt].concat())
}

/// Puts the mask on, or takes it off.
fn mask(bytes: &[u8], hash: Algorithm, seed: &[u8]) -> Vec<u8> {
    let mask = (0u32..).flat_map(|counter| hash.digest(&[seed, &counter.to_be_bytes()].concat()));
    let mut masked: Vec<u8> = bytes.iter().zip(mask).map(|(byte, mask)| byte ^ mask).collect();
    masked[0] &= 0x7f;
    masked
}
