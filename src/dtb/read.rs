//! Reads a blob into a tree, trusting none of it.

use std::borrow::Cow;
use std::path::Path;

use super::error::ReadError;
use super::format::{
    has_magic, padding, Header, BEGIN_NODE, END, END_NODE, HEADER_SIZE, MAX_IN_MEMORY, MAX_NAME,
    MAX_SIZE, NOP, OLDEST_COMPATIBLE, PROP, RESERVATION_SIZE, VERSION,
};
use crate::diagnostic::{size, Result, Rule};
use crate::payload::{read_file, Payload};
use crate::tree::{
    Name, NodeId, Origin, Property, Reservation, Stored, Tree, Value, MAX_DEPTH, MAX_NODES,
    MAX_PROPERTIES,
};

const WINDOW: usize = 4096;

/// Reads the DTB in a file.
pub fn open(path: &Path) -> Result<Tree> {
    read(&read_file(path, MAX_IN_MEMORY)?, path)
}

/// Reads a DTB; findings name `file`. Bytes past its total size are ignored.
pub fn read(bytes: &[u8], file: &Path) -> Result<Tree> {
    parse(bytes, file).map_err(|error| error.about(file, Rule::Malformed))
}

/// As `read`, for a caller that has its own words for a bad DTB.
pub fn parse(bytes: &[u8], file: &Path) -> Result<Tree, ReadError> {
    Parser::of_bytes(bytes, file)?.tree(None)
}

/// Checks all of a DTB, but keeps only the root, its memory nodes, and the children that `keep` names.
pub fn parse_root(bytes: &[u8], keep: fn(&[u8]) -> bool) -> Result<Tree, ReadError> {
    Parser::of_bytes(bytes, Path::new(""))?.tree(Some(keep))
}

pub struct ImageTree {
    pub tree: Tree,
    pub header: Header,
    /// How far the structure block's stated size runs past its end token.
    pub slack: u64,
}

/// Reads an image's tree: each `data` stays on disk, and each token keeps its `Stored`.
pub fn read_image(payload: &Payload, file: &Path) -> Result<ImageTree> {
    let window = Window { bytes: Vec::new().into(), start: 0, rest: Some(payload) };
    let read = Parser::new(window, payload.len(), file).and_then(|mut parser| {
        let tree = parser.tree(None)?;
        let states_size = parser.header.version >= VERSION;
        let slack = if states_size { parser.structure_end - parser.offset } else { 0 };
        Ok(ImageTree { tree, header: parser.header, slack })
    });
    read.map_err(|error| error.about(file, Rule::Malformed))
}

/// Which of the root's children to keep, by name; `None` for all.
type Keep = Option<fn(&[u8]) -> bool>;

/// The part of the blob that is in memory.
struct Window<'a> {
    bytes: Cow<'a, [u8]>,
    start: u64,
    rest: Option<&'a Payload>,
}

impl Window<'_> {
    /// `length` bytes at `offset`, or fewer at the end of the file.
    #[inline]
    fn get(&mut self, offset: u64, length: usize) -> Result<&[u8], ReadError> {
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

fn check_header(bytes: &[u8], length: u64) -> Result<Header, ReadError> {
    let mut header = Header::parse(bytes).ok_or_else(|| match bytes {
        [] => ReadError::Malformed("is empty".into()),
        _ if has_magic(bytes) => ReadError::Malformed("is truncated inside its header".into()),
        _ => ReadError::Malformed(
            "is not a device tree blob or a FIT: it does not begin with d00dfeed".into(),
        ),
    })?;
    let total = u64::from(header.total_size);
    if total > length {
        return Err(ReadError::Malformed(format!(
            "is truncated: its header promises {total} bytes, and there are {length}"
        )));
    }
    if total > MAX_SIZE {
        return Err(ReadError::TooLarge(
            "takes 2 GiB or more, which loaders cannot address".into(),
        ));
    }
    if header.version < OLDEST_COMPATIBLE || header.oldest_compatible > VERSION.min(header.version)
    {
        return Err(ReadError::Malformed(format!(
            "has format version {}, and only 16 and 17 are known",
            header.version
        )));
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
            return Err(ReadError::Malformed(format!(
                "is damaged: its {name} block is misaligned or lies outside it"
            )));
        }
    }
    Ok(header)
}

impl<'a> Parser<'a> {
    fn of_bytes(bytes: &'a [u8], file: &'a Path) -> Result<Self, ReadError> {
        Self::new(Window { bytes: bytes.into(), start: 0, rest: None }, bytes.len() as u64, file)
    }

    fn new(mut window: Window<'a>, length: u64, file: &'a Path) -> Result<Self, ReadError> {
        let header = check_header(window.get(0, HEADER_SIZE)?, length)?;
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
    fn damaged(&self, problem: &str) -> ReadError {
        ReadError::Malformed(format!("is damaged near byte {:#x}: {problem}", self.offset))
    }

    #[cold]
    fn past_limit(&self, what: String) -> ReadError {
        ReadError::TooLarge(format!("has more than {what}"))
    }

    fn claim(&mut self, bytes: u64) -> Result<(), ReadError> {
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
    fn advance(&mut self, length: u64) -> Result<u64, ReadError> {
        if self.offset + length > self.structure_end {
            return Err(self.damaged("a token runs past the end of the structure block"));
        }
        self.offset += length;
        Ok(self.offset - length)
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&[u8], ReadError> {
        let start = self.advance(length as u64)?;
        self.window.get(start, length)
    }

    #[inline]
    fn cell(&mut self) -> Result<u32, ReadError> {
        Ok(self.take(4)?.try_into().map_or(0, u32::from_be_bytes))
    }

    fn stored(
        &mut self,
        length: u64,
        name_offset: u32,
        nops_before: u32,
    ) -> Result<Option<Box<Stored>>, ReadError> {
        if !self.is_image() {
            return self.advance(padding(length) as u64).map(|_| None);
        }
        let mut stored = Stored { name_offset, nops_before, ..Stored::default() };
        stored.padding[..padding(length)].copy_from_slice(self.take(padding(length))?);
        Ok(Some(Box::new(stored)))
    }

    fn reservations(&mut self) -> Result<Vec<Reservation>, ReadError> {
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

    fn node_name(&mut self) -> Result<Name, ReadError> {
        let bytes = self.window.get(self.offset, MAX_NAME + 1)?;
        let Some(name) = text_until_nul(bytes).map(Name::from) else {
            return Err(self.damaged("a node's name has no end, is too long or is not text"));
        };
        self.advance(name.len() as u64 + 1)?;
        self.claim(name.len() as u64)?;
        Ok(name)
    }

    /// Reads a property, or only checks it unless `wanted`.
    fn property(
        &mut self,
        origin: Origin,
        nops: u32,
        wanted: bool,
    ) -> Result<Option<Property>, ReadError> {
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

    /// Reads the beginning of a node inside those that are `open`, and adds it if it is to be kept.
    fn node(
        &mut self,
        tree: &mut Tree,
        open: &[Option<NodeId>],
        origin: Origin,
        nops: u32,
        keep: Keep,
    ) -> Result<Option<NodeId>, ReadError> {
        let name = self.node_name()?;
        let stored = self.stored(name.len() as u64 + 1, 0, nops)?;
        if open.len() > MAX_DEPTH {
            return Err(self.past_limit(format!("{MAX_DEPTH} levels of nodes")));
        } else if tree.node_count() >= MAX_NODES {
            return Err(self.past_limit(format!("{MAX_NODES} nodes")));
        }
        let node = match open.last() {
            None if name.is_empty() => NodeId::ROOT,
            None => return Err(self.damaged("the root node has a name")),
            Some(&Some(parent)) if open.len() > 1 || self.is_kept(&name, keep)? => {
                tree.add_child(parent, name, origin)
            }
            Some(_) => return Ok(None),
        };
        tree[node].stored = stored;
        Ok(Some(node))
    }

    /// For a child of the root, whose properties come next. Linux finds RAM by `device_type`.
    fn is_kept(&mut self, name: &str, keep: Keep) -> Result<bool, ReadError> {
        if keep.is_none_or(|keep| keep(name.as_bytes())) {
            return Ok(true);
        }
        let (start, mut is_memory) = (self.offset, false);
        while !is_memory {
            match self.cell()? {
                PROP => {}
                NOP => continue,
                _ => break,
            }
            let (length, name_offset) = (u64::from(self.cell()?), self.cell()? as usize);
            let value = self.advance(length.next_multiple_of(4))?;
            let name = self.strings.get(name_offset..).unwrap_or_default();
            is_memory =
                name.starts_with(b"device_type\0") && self.window.get(value, 7)? == b"memory\0";
        }
        self.offset = start;
        Ok(is_memory)
    }

    fn tree(&mut self, keep: Keep) -> Result<Tree, ReadError> {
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
                (BEGIN_NODE, _) => {
                    open.push(self.node(&mut tree, &open, origin, nops, keep)?);
                    after_child = false;
                }
                (PROP, Some(_)) if after_child => {
                    let problem =
                        "a property follows a child node, where loaders do not look for it";
                    return Err(self.damaged(problem));
                }
                (PROP, Some(node)) => {
                    let property = self.property(origin, nops, node.is_some())?;
                    if let (Some(property), Some(node)) = (property, node) {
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

    fn finish(&mut self, mut tree: Tree) -> Result<Tree, ReadError> {
        let mut token = self.cell()?;
        // The specification lets NOPs stand here, but U-Boot refuses them in an image.
        while token == NOP && !self.is_image() {
            token = self.cell()?;
        }
        match token {
            END if self.is_image() => tree.strings = std::mem::take(&mut self.strings),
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
