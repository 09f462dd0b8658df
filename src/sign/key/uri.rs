//! PKCS#11 URIs (RFC 7512).

use zeroize::Zeroizing;

pub struct Uri(Vec<(String, Zeroizing<Vec<u8>>)>);

impl Uri {
    /// Path and query attributes are taken alike, since recipes mix them up.
    pub fn parse(uri: &str) -> Self {
        let attributes = uri.split_once(':').map_or(uri, |(_, rest)| rest).split([';', '?', '&']);
        Self(
            attributes
                .filter_map(|pair| pair.split_once('='))
                .map(|(name, value)| (name.into(), decode(value)))
                .collect(),
        )
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.as_slice())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.bytes(name)?).ok()
    }

    pub fn names_a_key(&self) -> bool {
        self.bytes("object").or(self.bytes("id")).is_some()
    }
}

fn decode(value: &str) -> Zeroizing<Vec<u8>> {
    let mut parts = value.split('%');
    let mut bytes = Zeroizing::new(parts.next().unwrap_or_default().as_bytes().to_vec());
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    bytes
}
