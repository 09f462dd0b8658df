//! The strings block, with dtc's sharing of tails.

use rustc_hash::FxHashMap;

/// Finds tails through a trie of reversed names, so the cost is linear in their bytes.
pub(super) struct Strings {
    block: Vec<u8>,
    /// Whole names seen before, which skip the trie.
    known: FxHashMap<Box<[u8]>, u32>,
    trie: Vec<Tail>,
}

/// One tail; its children are the tails that are one byte longer.
struct Tail {
    byte: u8,
    /// Where it first occurs in the block.
    offset: u32,
    first_child: u32,
    next_sibling: u32,
}

/// The root is nobody's child or sibling, so its index can mean "none".
const NONE: u32 = 0;

impl Strings {
    /// Starts from an existing block, which is only ever appended to.
    pub(super) fn new(seed: &[u8]) -> Self {
        let mut trie = Vec::with_capacity(4096);
        trie.push(Tail { byte: 0, offset: u32::MAX, first_child: NONE, next_sibling: NONE });
        let known = FxHashMap::with_capacity_and_hasher(256, Default::default());
        let mut strings = Self { block: seed.to_vec(), known, trie };
        let mut offset = 0;
        for string in seed.split_inclusive(|&byte| byte == 0) {
            if let Some(name) =
                string.strip_suffix(&[0]).filter(|name| name.len() <= super::format::MAX_NAME)
            {
                strings.index(name, offset);
            }
            offset += string.len() as u32;
        }
        strings
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.block
    }

    pub(super) fn intern(&mut self, name: &str) -> u32 {
        let name = name.as_bytes();
        if let Some(&offset) = self.known.get(name) {
            return offset;
        }
        let end = self.block.len() as u32;
        let offset = self.index(name, end);
        if offset == end {
            self.block.extend_from_slice(name);
            self.block.push(0);
        }
        self.known.insert(name.into(), offset);
        offset
    }

    /// The offset of a name that was interned.
    pub(super) fn offset(&self, name: &str) -> u32 {
        self.known[name.as_bytes()]
    }

    /// Records the new tails of a name that lies at `start`, and returns where it first occurs.
    fn index(&mut self, name: &[u8], start: u32) -> u32 {
        self.trie[0].offset = self.trie[0].offset.min(start + name.len() as u32);
        let mut tail = 0;
        for (place, &byte) in name.iter().enumerate().rev() {
            let mut child = self.trie[tail].first_child;
            while child != NONE && self.trie[child as usize].byte != byte {
                child = self.trie[child as usize].next_sibling;
            }
            if child == NONE {
                child = self.trie.len() as u32;
                let next_sibling = std::mem::replace(&mut self.trie[tail].first_child, child);
                self.trie.push(Tail {
                    byte,
                    offset: start + place as u32,
                    first_child: NONE,
                    next_sibling,
                });
            }
            tail = child as usize;
        }
        self.trie[tail].offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_points_into_the_first_name_that_has_it() {
        let mut strings = Strings::new(b"reg\0");
        let offsets = ["#size-cells", "#address-cells", "cells", "reg", "vreg"]
            .map(|name| strings.intern(name));
        assert_eq!(offsets, [4, 16, 10, 0, 31]);
        assert_eq!(strings.bytes(), b"reg\0#size-cells\0#address-cells\0vreg\0");
    }
}
