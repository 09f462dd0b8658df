//! Compares two payloads that play the same part.

use std::collections::BTreeSet;
use std::path::Path;

use super::differences::{Differences, FileChange, KernelChange};
use crate::content::initramfs::{self, File};
use crate::content::{kernel, read_tree, ImageType};
use crate::diagnostic::Result;
use crate::fit::format::DATA;
use crate::payload::digest::Algorithm;
use crate::payload::{threads, Payload};
use crate::tree::compare::Change;

pub struct Pair {
    pub name: String,
    /// `None` if there is no looking inside, as when it is encrypted.
    pub kind: Option<ImageType>,
    pub data: [Payload; 2],
    /// Whether each is labelled as compressed.
    pub is_packed: [bool; 2],
}

impl Pair {
    /// `None` if the bytes are the same, and no changes if they only spell the same device tree anew.
    pub fn compare(&self, node: String) -> Result<Option<Differences>> {
        if self.data[0].same_bytes(&self.data[1])? {
            return Ok(None);
        }
        let mut differences = Differences::default();
        let inside = match self.trees()? {
            Some(inside) if inside.changes.is_empty() => {
                let note = format!("`{}` has other bytes, but is the same device tree", self.name);
                return Ok(Some(Differences::noting(note)));
            }
            Some(inside) => inside,
            None => self.contents()?,
        };
        let [before, after] = self.both(describe)?.map(Some);
        let change = Change { path: node, property: Some(DATA.into()), before, after };
        differences.changes.push((None, change));
        differences.add(inside);
        Ok(Some(differences))
    }

    /// What differs in a kernel or a ramdisk.
    pub fn contents(&self) -> Result<Differences> {
        match self.kind {
            Some(ImageType::Kernel | ImageType::KernelNoload) => self.kernels(),
            Some(ImageType::Ramdisk) => self.files(),
            _ => Ok(Differences::default()),
        }
    }

    fn both<T: Send>(&self, read: fn(&Payload) -> Result<T>) -> Result<[T; 2]> {
        let (before, after) = threads::join(|| read(&self.data[0]), || read(&self.data[1]));
        Ok([before?, after?])
    }

    fn trees(&self) -> Result<Option<Differences>> {
        if self.kind != Some(ImageType::FlatDt) {
            return Ok(None);
        }
        let read =
            |side: usize| read_tree(&self.data[side], self.is_packed[side], Path::new(&self.name));
        let compare = |(before, after)| Differences::of_trees(Some(&self.name), &before, &after);
        Ok(read(0)?.zip(read(1)?).map(compare))
    }

    fn kernels(&self) -> Result<Differences> {
        let [before, after] = self.both(kernel::version)?;
        let mut differences = Differences::default();
        if before.is_some() || after.is_some() {
            differences.kernels.push(KernelChange { image: self.name.clone(), before, after });
        }
        Ok(differences)
    }

    fn files(&self) -> Result<Differences> {
        let name = &self.name;
        let [Some(old), Some(new)] = self.both(initramfs::list)? else {
            let note = format!("the files in `{name}` are not compared, since one side is no initramfs that mkfit can read whole");
            return Ok(Differences::noting(note));
        };
        let paths: BTreeSet<&Vec<u8>> = old.keys().chain(new.keys()).collect();
        let change = |path: &Vec<u8>| FileChange {
            image: name.clone(),
            path: String::from_utf8_lossy(path).into(),
            before: old.get(path).map(describe_file),
            after: new.get(path).map(describe_file),
        };
        let changed = paths.into_iter().filter(|&path| old.get(path) != new.get(path));
        let files: Vec<FileChange> = changed.map(change).collect();
        if files.is_empty() {
            return Ok(Differences::noting(format!("`{name}` holds the same files as before")));
        }
        Ok(Differences { files, ..Differences::default() })
    }
}

fn describe(data: &Payload) -> Result<String> {
    Ok(size_and_digest(data.len(), &Algorithm::Sha256.digest_payload(data)?))
}

fn size_and_digest(size: u64, sha256: &[u8]) -> String {
    format!("{size} bytes, sha256 {}", hex::encode(&sha256[..8]))
}

fn describe_file(File { attributes, content }: &File) -> String {
    let ([user, group], [major, minor]) = (attributes.owner, attributes.device);
    let what = match attributes.mode & libc::S_IFMT {
        libc::S_IFREG => size_and_digest(attributes.size.into(), content),
        libc::S_IFLNK => format!("a link to {}", String::from_utf8_lossy(content)),
        libc::S_IFDIR => "a folder".into(),
        libc::S_IFCHR => format!("character device {major}:{minor}"),
        libc::S_IFBLK => format!("block device {major}:{minor}"),
        libc::S_IFIFO => "a pipe".into(),
        _ => "a special file".into(),
    };
    format!("{what}, mode {:04o}, owner {user}:{group}", attributes.mode & 0o7777)
}
