//! Collections whose items stay encoded until they are used. One board needs few of them.
//!
//! The items' bytes lie in one buffer, which the library owns and hands to each call.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::schema::Word;

const ENTRIES_PER_BUCKET: usize = 8;

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Table<T> {
    /// Where each item's bytes begin.
    starts: Vec<usize>,
    #[serde(skip)]
    decoded: OnceLock<Vec<OnceLock<Box<T>>>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), decoded: OnceLock::new() }
    }
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    pub fn of(items: &[T], encoded: &mut Vec<u8>) -> Self {
        let mut table = Self::default();
        items.iter().for_each(|item| table.push(item, encoded));
        table
    }

    pub fn push(&mut self, item: &T, encoded: &mut Vec<u8>) {
        self.starts.push(encoded.len());
        *encoded =
            postcard::to_extend(item, std::mem::take(encoded)).expect("a vector takes any length");
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn get(&self, place: usize, encoded: &[u8]) -> &T {
        let slots =
            self.decoded.get_or_init(|| self.starts.iter().map(|_| OnceLock::new()).collect());
        slots[place].get_or_init(|| {
            postcard::from_bytes(&encoded[self.starts[place]..]).expect("this build encoded it")
        })
    }
}

/// A hash table, of which a look-up decodes one bucket.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Dictionary<T>(Table<Vec<(Box<str>, T)>>);

fn bucket_of(key: &str, count: usize) -> usize {
    Word::hash(key) as usize % count
}

impl<T: Serialize + DeserializeOwned> Dictionary<T> {
    pub fn of(entries: FxHashMap<Box<str>, T>, encoded: &mut Vec<u8>) -> Self {
        let count = entries.len() / ENTRIES_PER_BUCKET + 1;
        let mut buckets: Vec<_> = (0..count).map(|_| Vec::new()).collect();
        for (key, value) in entries {
            buckets[bucket_of(&key, count)].push((key, value));
        }
        Self(Table::of(&buckets, encoded))
    }

    pub fn get(&self, key: &str, encoded: &[u8]) -> Option<&T> {
        let bucket = self.0.get(bucket_of(key, self.0.count()), encoded);
        bucket.iter().find(|(own, _)| **own == *key).map(|(_, value)| value)
    }

    pub fn keys<'a>(&'a self, encoded: &'a [u8]) -> impl Iterator<Item = &'a str> {
        (0..self.0.count()).flat_map(|place| self.0.get(place, encoded)).map(|(key, _)| &**key)
    }
}
