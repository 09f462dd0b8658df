//! Reads a blob into a tree, trusting none of it.

use std::borrow::Cow;
use std::path::Path;

use super::format::{
    has_magic, padding, Header, BEGIN_NODE, END, END_NODE, HEADER_SIZE, MAX_SIZE, NOP,
    OLDEST_COMPATIBLE, PROP, RESERVATION_SIZE, VERSION,
};
use crate::diagnostic::{rule, size, Error, Result};
use crate::payload::{read_file, Payload};
use crate::tree::{
    Name, NodeId, Origin, Property, Reservation, Stored, Tree, Value, MAX_DEPTH, MAX_NODES,
    MAX_PROPERTIES,
};

/// The most that a DTB, or an image less its payloads, may take.
pub const MAX_IN_MEMORY: u64 = 256 << 20;
pub(super) const MAX_NAME: usize = 4096;
const WINDOW: usize = 4096;

/// Reads the DTB in a file.
pub fn open(path: &Path) -> Result<Tree> {
    read(&read_file(path, MAX_IN_MEMORY)?, path)
}

/// Reads a DTB; findings name `file`. Bytes past its total size are ignored.
pub fn read(bytes: &[u8], file: &Path) -> Result<Tree> {
    Parser::new(Window { bytes: bytes.into(), start: 0, rest: None }, bytes.len() as u64, file)?
        .tree(|_, _| true)
}

/// Checks all of a DTB, but keeps only the root and those of its children that `keep` names.
pub fn read_root(bytes: &[u8], file: &Path, keep: impl Fn(&[u8]) -> bool) -> Result<Tree> {
    Parser::new(Window { bytes: bytes.into(), start: 0, rest: None }, bytes.len() as u64, file)?
        .tree(|depth, name| depth > 1 || keep(name))
}

/// Reads an image's tree: each `data` stays on disk, and each token keeps its `Stored`.
pub fn read_image(payload: &Payload, file: &Path) -> Result<(Tree, Header)> {
    let parser = Parser::new(
        Window { bytes: Vec::new().into(), start: 0, rest: Some(payload) },
        payload.len(),
        file,
    )?;
    let header = parser.header;
    Ok((parser.tree(|_, _| true)?, header))
}

/// The part of the blob that is in memory.
struct Window<'a> {
    bytes: Cow<'a, [u8]>,
    start: u64,
    rest: Option<&'a Payload>,
}

impl Window<'_> {
    /// `length` bytes at `offset`, or fewer at the end of the file.
    #[inline]
    fn get(&mut self, offset: u64, length: usize) -> Result<&[u8]> {
        if let Some(payload) = self.rest {
            if offset < self.start || offset + length as u64 > self.start + self.bytes.len() as u64
            {
                (self.bytes, self.start) = (payload.read(offset, length + WINDOW)?.into(), offset);
            }
        }
        let bytes = self.bytes.get((offset - self.start) as usize..).unwrap_or_default();
        Ok(&bytes[..length.min(bytes.len())])
    }
}

struct Parser<'a> {
    window: Window<'a>,
    file: &'a Path,
    header: Header,
    strings: Vec<u8>,
    offset: u64,
    structure_end: u64,
    in_memory: u64,
}

#[cold]
fn malformed(file: &Path, problem: impl std::fmt::Display) -> Error {
    Error::new(&rule::MALFORMED, file, format!("{} {problem}", file.display()))
}

fn check_header(bytes: &[u8], length: u64, file: &Path) -> Result<Header> {
    let mut header = Header::parse(bytes).ok_or_else(|| match bytes {
        [] => malformed(file, "is empty"),
        _ if has_magic(bytes) => malformed(file, "is truncated inside its header"),
        _ => malformed(file, "is not a device tree blob or a FIT: it does not begin with d00dfeed"),
    })?;
    let total = u64::from(header.total_size);
    if total > length {
        return Err(malformed(
            file,
            format!("is truncated: its header promises {total} bytes, and there are {length}"),
        ));
    }
    if total > MAX_SIZE {
        return Err(Error::new(
            &rule::LIMIT,
            file,
            "the tree takes 2 GiB or more, which loaders cannot address",
        ));
    }
    if header.version < OLDEST_COMPATIBLE || header.oldest_compatible > VERSION.min(header.version)
    {
        return Err(malformed(
            file,
            format!("has format version {}, and only 16 and 17 are known", header.version),
        ));
    }
    if header.version < VERSION {
        header.structure_size = header.total_size.saturating_sub(header.structure_offset);
    }
    let blocks = [
        ("structure", header.structure_offset, header.structure_size, 4),
        ("strings", header.strings_offset, header.strings_size, 1),
        ("reservations", header.reservations_offset, RESERVATION_SIZE as u32, 4),
    ];
    for (name, offset, size, alignment) in blocks {
        if (offset as usize) < HEADER_SIZE
            || u64::from(offset) + u64::from(size) > total
            || offset % alignment != 0
        {
            return Err(malformed(
                file,
                format!("is damaged: its {name} block is misaligned or lies outside it"),
            ));
        }
    }
    Ok(header)
}

impl<'a> Parser<'a> {
    fn new(mut window: Window<'a>, length: u64, file: &'a Path) -> Result<Self> {
        let header = check_header(window.get(0, HEADER_SIZE)?, length, file)?;
        let offset = u64::from(header.structure_offset);
        let structure_end = offset + u64::from(header.structure_size);
        let mut parser =
            Self { window, file, header, strings: Vec::new(), offset, structure_end, in_memory: 0 };
        parser.claim(header.strings_size.into())?;
        parser.strings =
            parser.window.get(header.strings_offset.into(), header.strings_size as usize)?.to_vec();
        Ok(parser)
    }

    fn is_image(&self) -> bool {
        self.window.rest.is_some()
    }

    #[cold]
    fn damaged(&self, problem: &str) -> Error {
        malformed(self.file, format!("is damaged near byte {:#x}: {problem}", self.offset))
    }

    #[cold]
    fn past_limit(&self, what: String) -> Error {
        Error::new(&rule::LIMIT, self.file, format!("{} has more than {what}", self.file.display()))
    }

    fn claim(&mut self, bytes: u64) -> Result<()> {
        self.in_memory += bytes;
        if self.in_memory > MAX_IN_MEMORY {
            return Err(self.past_limit(format!(
                "{} of names and values besides its payloads",
                size(MAX_IN_MEMORY)
            )));
        }
        Ok(())
    }

    /// Moves past `length` bytes of the structure block, and returns where they start.
    #[inline]
    fn advance(&mut self, length: u64) -> Result<u64> {
        if self.offset + length > self.structure_end {
            return Err(self.damaged("a token runs past the end of the structure block"));
        }
        self.offset += length;
        Ok(self.offset - length)
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&[u8]> {
        let start = self.advance(length as u64)?;
        self.window.get(start, length)
    }

    #[inline]
    fn cell(&mut self) -> Result<u32> {
        Ok(self.take(4)?.try_into().map_or(0, u32::from_be_bytes))
    }

    fn stored(
        &mut self,
        length: u64,
        name_offset: u32,
        nops_before: u32,
    ) -> Result<Option<Box<Stored>>> {
        if !self.is_image() {
            return self.advance(padding(length) as u64).map(|_| None);
        }
        let mut stored = Stored { name_offset, nops_before, ..Stored::default() };
        stored.padding[..padding(length)].copy_from_slice(self.take(padding(length))?);
        Ok(Some(Box::new(stored)))
    }

    fn reservations(&mut self) -> Result<Vec<Reservation>> {
        let mut reservations = Vec::new();
        let end = u64::from(self.header.total_size) - RESERVATION_SIZE as u64;
        for offset in (u64::from(self.header.reservations_offset)..=end).step_by(RESERVATION_SIZE) {
            self.claim(RESERVATION_SIZE as u64)?;
            let entry = self
                .window
                .get(offset, RESERVATION_SIZE)?
                .try_into()
                .map_or(0, u128::from_be_bytes);
            // As in libfdt, a size of 0 ends the list.
            match (entry as u64, (entry >> 64) as u64) {
                (0, _) => return Ok(reservations),
                (size, address) => reservations.push(Reservation { address, size }),
            }
        }
        Err(self.damaged("its list of reservations has no end"))
    }

    fn node_name(&mut self) -> Result<Name> {
        let bytes = self.window.get(self.offset, MAX_NAME + 1)?;
        let Some(name) = text_until_nul(bytes).map(Name::from) else {
            return Err(self.damaged("a node's name has no end, is too long or is not text"));
        };
        self.advance(name.len() as u64 + 1)?;
        self.claim(name.len() as u64)?;
        Ok(name)
    }

    /// Reads a property, or only checks it unless `wanted`.
    fn property(&mut self, origin: Origin, nops: u32, wanted: bool) -> Result<Option<Property>> {
        let (length, name_offset) = (u64::from(self.cell()?), self.cell()?);
        let bytes = self.strings.get(name_offset as usize..).filter(|bytes| !bytes.is_empty());
        if !wanted && bytes.is_some() {
            return self.advance(length.next_multiple_of(4)).map(|_| None);
        }
        let Some(name) = bytes.and_then(text_until_nul).map(Name::from) else {
            return Err(self.damaged(
                "a property's name lies outside the strings block, is too long or is not text",
            ));
        };
        let start = self.advance(length)?;
        self.claim(name.len() as u64)?;
        let value = match self.window.rest {
            Some(payload) if name == "data" => Value::from(payload.slice(start, length)),
            _ => {
                self.claim(length)?;
                self.window.get(start, length as usize)?.into()
            }
        };
        Ok(Some(Property { name, value, origin, stored: self.stored(length, name_offset, nops)? }))
    }

    /// `keep` is asked, with the depth and the name, for each child of a kept node.
    fn tree(mut self, keep: impl Fn(usize, &[u8]) -> bool) -> Result<Tree> {
        let mut tree = Tree::new(self.file);
        tree.boot_cpu = self.header.boot_cpu;
        tree.reservations = self.reservations()?;
        // `None` stands for a node that is checked but not kept.
        let mut open: Vec<Option<NodeId>> = Vec::new();
        let (mut nops, mut properties, mut after_child) = (0, 0, false);
        loop {
            let origin = Origin::at(self.offset as u32);
            match (self.cell()?, open.last().copied()) {
                (NOP, _) => {
                    self.claim(4)?;
                    nops += 1;
                    continue;
                }
                (BEGIN_NODE, parent) => {
                    let name = self.node_name()?;
                    let stored = self.stored(name.len() as u64 + 1, 0, nops)?;
                    if open.len() > MAX_DEPTH {
                        return Err(self.past_limit(format!("{MAX_DEPTH} levels of nodes")));
                    } else if tree.node_count() >= MAX_NODES {
                        return Err(self.past_limit(format!("{MAX_NODES} nodes")));
                    }
                    let node = match parent {
                        None if name.is_empty() => Some(NodeId::ROOT),
                        None => return Err(self.damaged("the root node has a name")),
                        Some(parent) => parent
                            .filter(|_| keep(open.len(), name.as_bytes()))
                            .map(|parent| tree.add_child(parent, name, origin)),
                    };
                    if let Some(node) = node {
                        tree[node].stored = stored;
                    }
                    open.push(node);
                    after_child = false;
                }
                (PROP, Some(_)) if after_child => {
                    return Err(self.damaged(
                        "a property follows a child node, where loaders do not look for it",
                    ))
                }
                (PROP, Some(node)) => {
                    if let (Some(property), Some(node)) =
                        (self.property(origin, nops, node.is_some())?, node)
                    {
                        tree[node].properties.push(property);
                    }
                    properties += 1;
                    if properties > MAX_PROPERTIES {
                        return Err(self.past_limit(format!("{MAX_PROPERTIES} properties")));
                    }
                }
                (END_NODE, Some(node)) => {
                    if let Some(stored) = node.and_then(|node| tree[node].stored.as_mut()) {
                        stored.nops_at_end = nops;
                    }
                    open.pop();
                    after_child = true;
                    if open.is_empty() {
                        return self.finish(tree);
                    }
                }
                (PROP | END_NODE | END, _) => {
                    return Err(self.damaged("the beginnings and ends of its nodes do not pair up"))
                }
                (token, _) => return Err(self.damaged(&format!("{token:#x} is not a token"))),
            }
            nops = 0;
        }
    }

    fn finish(mut self, mut tree: Tree) -> Result<Tree> {
        let mut token = self.cell()?;
        // The specification lets NOPs stand here, but U-Boot refuses them in an image.
        while token == NOP && !self.is_image() {
            token = self.cell()?;
        }
        match token {
            END if self.is_image() => tree.strings = self.strings,
            END => {}
            BEGIN_NODE => return Err(self.damaged("it has a second root node")),
            _ => return Err(self.damaged("something follows the root node")),
        }
        Ok(tree)
    }
}

fn text_until_nul(bytes: &[u8]) -> Option<&str> {
    let end = memchr::memchr(0, bytes).filter(|&end| end <= MAX_NAME)?;
    std::str::from_utf8(&bytes[..end]).ok()
}
