//! Archives a folder. Only names, contents, links and modes reach the bytes: no owner or time does.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{CHARACTER_DEVICE, FILE, FOLDER, MAGIC, TRAILER, TYPE_BITS};
use crate::diagnostic::progress::Task;
use crate::diagnostic::{size, Error, IoContext, Result, Rule};
use crate::payload::{Payload, Spool, MAX_LOADABLE};

const CONSOLE: (u32, u32) = (5, 1);

#[derive(Default)]
struct Entry {
    mode: u32,
    device: (u32, u32),
    content: Content,
    /// What the names of one hard-linked file share.
    identity: Option<(u64, u64)>,
    inode: u32,
    /// How many links lead to it.
    names: u32,
}

#[derive(Default)]
enum Content {
    #[default]
    None,
    /// With its size.
    File(PathBuf, u64),
    Link(PathBuf),
}

/// In byte order a folder comes before all that is in it.
type Entries = BTreeMap<Vec<u8>, Entry>;

/// The folder itself has no entry, so its mode does not become that of `/`. Each folder and
/// file that is read is added to `inputs`.
pub fn archive(folder: &Path, inputs: &mut Vec<PathBuf>) -> Result<Payload> {
    let mut entries = list(folder)?;
    // A link may lead nowhere, which make could not bear; its folder's time stands for it.
    let is_read = |entry: &Entry| matches!(entry.mode & TYPE_BITS, FILE | FOLDER);
    let names = entries.iter().filter(|(_, entry)| is_read(entry)).map(|(name, _)| name);
    inputs.extend(names.map(|name| folder.join(OsStr::from_bytes(name))));
    if entries.contains_key(TRAILER) {
        let message = "a file named TRAILER!!! would end the archive";
        return Err(Error::new(Rule::Unsupported, folder, message));
    }
    add_console(&mut entries);
    number(&mut entries);
    refuse_too_large(&entries, folder)?;
    let task = Task::start("archiving", entries.len() as u64);
    let mut spool = Spool::new(folder);
    for (name, entry) in &entries {
        let data = match &entry.content {
            Content::File(path, _) => Payload::open(path)?,
            Content::Link(target) => target.as_os_str().as_bytes().into(),
            Content::None => Payload::default(),
        };
        write_entry(&mut spool, name, entry, &data)?;
        task.advance(1);
    }
    let trailer = Entry { names: 1, ..Entry::default() };
    write_entry(&mut spool, TRAILER, &trailer, &Payload::default())?;
    spool.finish()
}

/// The names of one hard-linked file get the same inode, and only the last keeps its data.
fn number(entries: &mut Entries) {
    let mut links: HashMap<(u64, u64), Vec<u32>> = HashMap::new();
    for (place, entry) in (1..).zip(entries.values()) {
        if let Some(identity) = entry.identity {
            links.entry(identity).or_default().push(place);
        }
    }
    for (place, entry) in (1..).zip(entries.values_mut()) {
        let alone = [place];
        let places = entry.identity.map_or(&alone[..], |identity| &links[&identity]);
        entry.inode = places[0];
        entry.names = if entry.mode & TYPE_BITS == FOLDER { 2 } else { places.len() as u32 };
        if places.last() != Some(&place) {
            entry.content = Content::None;
        }
    }
}

/// Before the files are copied, which might fill the disk.
fn refuse_too_large(entries: &Entries, folder: &Path) -> Result<()> {
    let total = entries.values().fold(0u64, |total, entry| match entry.content {
        Content::File(_, length) => total.saturating_add(length),
        _ => total,
    });
    if total > MAX_LOADABLE {
        let (name, size) = (folder.display(), size(total));
        let message = format!("{name} holds {size}, and an initramfs must be below 2 GiB");
        return Err(Error::new(Rule::Limit, folder, message));
    }
    Ok(())
}

fn list(folder: &Path) -> Result<Entries> {
    let mut entries = Entries::new();
    let mut pending = vec![(folder.to_path_buf(), PathBuf::new())];
    while let Some((folder, inside)) = pending.pop() {
        for item in fs::read_dir(&folder).reading(&folder)? {
            let item = item.reading(&folder)?;
            let (path, name) = (item.path(), inside.join(item.file_name()));
            let metadata = item.metadata().reading(&path)?;
            entries.insert(name.as_os_str().as_bytes().into(), entry(&path, &metadata)?);
            if metadata.is_dir() {
                pending.push((path, name));
            }
        }
    }
    Ok(entries)
}

fn entry(path: &Path, metadata: &Metadata) -> Result<Entry> {
    let device = metadata.rdev() as libc::dev_t;
    let mut entry = Entry {
        mode: metadata.mode(),
        device: (libc::major(device) as _, libc::minor(device) as _),
        ..Entry::default()
    };
    if metadata.is_symlink() {
        entry.content = Content::Link(fs::read_link(path).reading(path)?);
        entry.mode |= 0o777;
    } else if metadata.is_file() {
        entry.identity = (metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()));
        if metadata.len() > 0 {
            entry.content = Content::File(path.into(), metadata.len());
        }
    }
    Ok(entry)
}

/// Linux opens it for `/init` before anything is mounted, and only root could make it on disk.
fn add_console(entries: &mut Entries) {
    let folder = Entry { mode: FOLDER | 0o755, ..Entry::default() };
    let has_folder = entries.entry(b"dev".into()).or_insert(folder).mode & TYPE_BITS == FOLDER;
    let is_placeholder =
        |entry: &Entry| entry.mode & TYPE_BITS == FILE && matches!(entry.content, Content::None);
    if has_folder && entries.get(&b"dev/console"[..]).is_none_or(is_placeholder) {
        let console = Entry { mode: CHARACTER_DEVICE | 0o600, device: CONSOLE, ..Entry::default() };
        entries.insert(b"dev/console".into(), console);
    }
}

fn write_entry(spool: &mut Spool, name: &[u8], entry: &Entry, data: &Payload) -> Result<()> {
    let Entry { inode, mode, names, device: (major, minor), .. } = *entry;
    let (size, name_size) = (data.len() as u32, name.len() as u32 + 1);
    let fields = [inode, mode, 0, 0, names, 0, size, 0, 0, major, minor, name_size, 0];
    let fields = hex::encode_upper(fields.map(u32::to_be_bytes).as_flattened());
    let mut header = [MAGIC, fields.as_bytes(), name, &[0]].concat();
    header.resize(header.len().next_multiple_of(4), 0);
    spool.push(&header)?;
    data.for_each_chunk(|chunk| spool.push(chunk))?;
    spool.push(&[0; 3][..size.wrapping_neg() as usize % 4])
}
