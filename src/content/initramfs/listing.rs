//! Each file of an initramfs with a digest of its data, so that two can be compared.

use std::collections::{BTreeMap, HashMap};

use crate::payload::cpio::{Attributes, Entry, FileType, Identity};
use crate::payload::digest::{Algorithm, Hasher};

/// All that tells one file from another. Its time does not.
#[derive(Clone, PartialEq, Eq)]
pub struct File {
    pub attributes: Attributes,
    /// A link's target, or the SHA-256 of a file's data.
    pub content: Vec<u8>,
}

/// The files by their paths. A later archive's file replaces an earlier one's.
pub type Listing = BTreeMap<Vec<u8>, File>;

/// The entry whose data is coming by.
struct Current {
    path: Vec<u8>,
    file: File,
    identity: Option<Identity>,
    hasher: Option<Hasher>,
}

#[derive(Default)]
pub(super) struct Lister {
    files: Listing,
    current: Option<Current>,
    /// For each hard-linked file of this archive, its names, and the one entry that had its data.
    shared: HashMap<Identity, (Vec<Vec<u8>>, Option<File>)>,
}

impl Lister {
    pub fn add(&mut self, entry: &Entry) {
        self.close_entry();
        if entry.is_trailer() {
            return self.close_archive();
        }
        let name = entry.name.strip_suffix(b"/").unwrap_or(entry.name);
        let path = [b"/".as_slice(), if name == b"." { b"" } else { name }].concat();
        let (mut file, mut hasher) =
            (File { attributes: entry.attributes, content: Vec::new() }, None);
        if entry.file_type == FileType::Link {
            // Linux's own archiver ends the target with a zero.
            file.content = entry.head.iter().copied().take_while(|&byte| byte != 0).collect();
            file.attributes.size = file.content.len() as u32;
        } else {
            hasher.insert(Algorithm::Sha256.hasher()).update(entry.head);
        }
        self.current = Some(Current { path, file, identity: entry.identity, hasher });
    }

    pub fn add_data(&mut self, data: &[u8]) {
        if let Some(Current { hasher: Some(hasher), .. }) = &mut self.current {
            hasher.update(data);
        }
    }

    pub fn finish(mut self) -> Listing {
        self.close_entry();
        self.close_archive();
        self.files
    }

    fn close_entry(&mut self) {
        let Some(Current { path, mut file, identity, hasher }) = self.current.take() else {
            return;
        };
        file.content.extend(hasher.into_iter().flat_map(Hasher::finish));
        if let Some(identity) = identity {
            let (names, with_data) = self.shared.entry(identity).or_default();
            names.push(path.clone());
            if file.attributes.size > 0 {
                *with_data = Some(file.clone());
            }
        }
        self.files.insert(path, file);
    }

    fn close_archive(&mut self) {
        for (_, (names, with_data)) in self.shared.drain() {
            let Some(file) = with_data else { continue };
            self.files.extend(names.into_iter().map(|name| (name, file.clone())));
        }
    }
}
