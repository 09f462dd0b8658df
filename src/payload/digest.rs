//! The hashes that an image can carry.

use sha2::digest::DynDigest;
use sha2::Digest;

use super::Payload;
use crate::diagnostic::Result;

static CRC16: crc::Crc<u16, crc::Table<16>> =
    crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_XMODEM);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    Crc16,
    Crc32,
    Md5,
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    pub const ALL: [Self; 7] =
        [Self::Crc16, Self::Crc32, Self::Md5, Self::Sha1, Self::Sha256, Self::Sha384, Self::Sha512];

    /// U-Boot matches these names exactly, letter case included.
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|algorithm| algorithm.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["crc16-ccitt", "crc32", "md5", "sha1", "sha256", "sha384", "sha512"][self as usize]
    }

    /// The digest's length in bytes.
    pub fn length(self) -> usize {
        [2, 4, 16, 20, 32, 48, 64][self as usize]
    }

    /// Whether someone can make two payloads with one digest.
    pub fn is_forgeable(self) -> bool {
        self <= Self::Sha1
    }

    pub fn hasher(self) -> Hasher {
        match self {
            Self::Crc16 => Hasher::Crc16(CRC16.digest()),
            Self::Crc32 => Hasher::Crc32(crc32fast::Hasher::new()),
            Self::Md5 => Hasher::Block(Box::new(md5::Md5::new())),
            Self::Sha1 => Hasher::Block(Box::new(sha1::Sha1::new())),
            Self::Sha256 => {
                Hasher::Ring(Box::new(ring::digest::Context::new(&ring::digest::SHA256)))
            }
            Self::Sha384 => {
                Hasher::Ring(Box::new(ring::digest::Context::new(&ring::digest::SHA384)))
            }
            Self::Sha512 => {
                Hasher::Ring(Box::new(ring::digest::Context::new(&ring::digest::SHA512)))
            }
        }
    }

    pub fn digest(self, bytes: &[u8]) -> Vec<u8> {
        let mut hasher = self.hasher();
        hasher.update(bytes);
        hasher.finish()
    }

    pub fn digest_payload(self, payload: &Payload) -> Result<Vec<u8>> {
        let mut hasher = self.hasher();
        payload.for_each_chunk(|chunk| {
            hasher.update(chunk);
            Ok(())
        })?;
        Ok(hasher.finish())
    }
}

pub enum Hasher {
    Crc16(crc::Digest<'static, u16, crc::Table<16>>),
    Crc32(crc32fast::Hasher),
    Block(Box<dyn DynDigest + Send>),
    /// Its assembly uses the SHA instructions of both x86 and ARM, and vectors where there are none.
    Ring(Box<ring::digest::Context>),
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Crc16(state) => state.update(bytes),
            Self::Crc32(state) => state.update(bytes),
            Self::Block(state) => state.update(bytes),
            Self::Ring(state) => state.update(bytes),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        match self {
            Self::Crc16(state) => state.finalize().to_be_bytes().into(),
            Self::Crc32(state) => state.finalize().to_be_bytes().into(),
            Self::Block(state) => state.finalize().into(),
            Self::Ring(state) => state.finish().as_ref().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_match_the_published_check_values() {
        let starts =
            ["31c3", "cbf43926", "25f9e794", "f7c3bc1d", "15e2b0d3", "eb455d56", "d9e6762d"];
        for (algorithm, start) in Algorithm::ALL.into_iter().zip(starts) {
            let digest = algorithm.digest(b"123456789");
            assert_eq!(digest.len(), algorithm.length());
            assert!(hex::encode(digest).starts_with(start), "{algorithm:?}");
        }
    }
}
