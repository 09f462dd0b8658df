//! Keys made from fixed seeds, so that none is stored in the repository.

use std::sync::LazyLock;

use pkcs8::{EncodePrivateKey, EncodePublicKey, LineEnding};
use rand_chacha::rand_core::SeedableRng;
use rand_chacha::ChaCha20Rng;

use super::Scratch;

static RSA: LazyLock<[rsa::RsaPrivateKey; 2]> = LazyLock::new(|| {
    [1, 2].map(|seed| rsa::RsaPrivateKey::new(&mut ChaCha20Rng::seed_from_u64(seed), 2048).unwrap())
});

pub fn rsa(which: usize) -> &'static rsa::RsaPrivateKey {
    &RSA[which]
}

pub fn p256() -> String {
    p256::SecretKey::random(&mut ChaCha20Rng::seed_from_u64(3))
        .to_sec1_pem(LineEnding::LF)
        .unwrap()
        .to_string()
}

pub fn p384() -> String {
    p384::SecretKey::random(&mut ChaCha20Rng::seed_from_u64(4))
        .to_pkcs8_pem(LineEnding::LF)
        .unwrap()
        .to_string()
}

/// Writes `keys/dev.key` and `others/other.key`, with `dev.pub` and `other.pub`.
pub fn add_rsa(scratch: &Scratch) {
    for (key, (folder, name)) in RSA.iter().zip([("keys", "dev"), ("others", "other")]) {
        scratch.write(format!("{folder}/{name}.key"), key.to_pkcs8_pem(LineEnding::LF).unwrap());
        scratch.write(
            format!("{name}.pub"),
            key.to_public_key().to_public_key_pem(LineEnding::LF).unwrap(),
        );
    }
}
