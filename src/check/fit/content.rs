//! Looks inside each payload, once, for all the rules.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

pub use super::board::Board;
use crate::boot::kernel::{self, Footprint, Format, Kernel};
use crate::boot::ImageType;
use crate::diagnostic::{rule, Error, Result};
use crate::dtb::{self, Header};
use crate::fit::format::PLAIN_SIZE;
use crate::fit::{Fit, Image};
use crate::payload::compress::{unpack, unpack_head, Compression, Container, Flaw};
use crate::payload::{is_lfs_pointer, Payload};
use crate::tree::{NodeId, Tree};
use crate::uimage;

/// Linux takes 2 MiB at most. A larger tree is not looked into, to keep memory bounded.
const LARGEST_DTB: usize = 8 << 20;
const MOST_UNPACKED: u64 = 8 << 30;

pub type Contents = HashMap<NodeId, Content>;

pub struct Content {
    /// The container that the stored bytes are in, whatever the node says.
    pub container: Option<Container>,
    pub flaw: Option<Flaw>,
    /// What U-Boot has after it has unpacked as the node says.
    pub kind: Kind,
    /// The size of that, where it is known.
    pub size: Option<u64>,
    /// What a zImage unpacks itself to.
    pub zimage: Option<Footprint>,
}

pub enum Kind {
    Empty,
    LfsPointer,
    /// What a failed download leaves.
    WebPage,
    Kernel(Kernel),
    Legacy,
    DeviceTree(Box<Board>),
    /// It begins as a DTB; the text says what is wrong with it.
    BrokenTree(String),
    /// Still compressed.
    Packed(Container),
    Text,
    Other,
    /// Encrypted, missing, or not to be unpacked as the node says.
    Hidden,
}

impl Content {
    pub fn board(&self) -> Option<&Board> {
        match &self.kind {
            Kind::DeviceTree(board) => Some(board),
            _ => None,
        }
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        match &self.kind {
            Kind::Kernel(kernel) => Some(kernel),
            _ => None,
        }
    }
}

pub fn examine_all(fit: &Fit) -> Result<Contents> {
    let total = AtomicU64::new(0);
    let count = |bytes: usize| {
        if total.fetch_add(bytes as u64, Ordering::Relaxed) > MOST_UNPACKED {
            return Err(Error::new(
                &rule::LIMIT,
                &fit.tree.file(),
                "its payloads together unpack to more than 8 GiB",
            ));
        }
        Ok(())
    };
    fit.images.par_iter().map(|&image| Ok((image.id, examine(image, count)?))).collect()
}

/// The compression that U-Boot undoes, which for a ramdisk is none.
fn undone(image: Image) -> Option<Compression> {
    image.packing().filter(|_| image.kind() != Some(ImageType::Ramdisk))
}

/// `count` hears of all that is unpacked.
fn examine(image: Image, count: impl Fn(usize) -> Result<()>) -> Result<Content> {
    let hidden =
        Content { container: None, flaw: None, kind: Kind::Hidden, size: None, zimage: None };
    let Some(data) = image.data() else { return Ok(hidden) };
    if let Some(size) = image.node.value(PLAIN_SIZE) {
        return Ok(Content {
            size: size.as_number().filter(|_| undone(image).is_none()),
            ..hidden
        });
    }
    let is_small_tree = image.kind() == Some(ImageType::FlatDt) && data.len() <= LARGEST_DTB as u64;
    let head = data.read(0, if is_small_tree { LARGEST_DTB } else { kernel::HEAD })?;
    let container = Container::sniff(&head);
    let Some(compression) = undone(image).filter(|_| !head.is_empty() && !is_lfs_pointer(&head))
    else {
        let kind = classify(&head, data.len(), image.name);
        let is_zimage = matches!(kind, Kind::Kernel(Kernel { format: Format::ZImage, .. }));
        let zimage = if is_zimage { kernel::zimage_footprint(&data)? } else { None };
        return Ok(Content { container, flaw: None, kind, size: Some(data.len()), zimage });
    };
    // LZMA has no magic, so a stream with unusual settings gets the benefit of the doubt.
    let guess = (compression == Compression::Lzma
        && matches!(classify(&head, data.len(), image.name), Kind::Other))
    .then_some(Container::Lzma);
    let Some(readable) =
        container.or(guess).filter(|container| container.compression() == Some(compression))
    else {
        return Ok(Content { container, ..hidden });
    };
    let mut head = Vec::new();
    let unpacked = unpack(&data, readable, dtb::MAX_SIZE, &mut |chunk| {
        let wanted = if dtb::has_magic(if head.is_empty() { chunk } else { &head }) {
            LARGEST_DTB
        } else {
            kernel::HEAD
        };
        head.extend_from_slice(&chunk[..wanted.saturating_sub(head.len()).min(chunk.len())]);
        count(chunk.len())
    })?;
    Ok(match unpacked.flaw {
        Some(_) if container.is_none() => hidden,
        Some(flaw) => Content { container, flaw: Some(flaw), ..hidden },
        None => Content {
            container: Some(readable),
            flaw: None,
            kind: classify(&head, unpacked.size, image.name),
            size: Some(unpacked.size),
            zimage: None,
        },
    })
}

fn classify(head: &[u8], size: u64, name: &str) -> Kind {
    let start = &head[..head.len().min(kernel::HEAD)];
    if size == 0 {
        Kind::Empty
    } else if is_lfs_pointer(head) {
        Kind::LfsPointer
    } else if [&b"<!doctype html"[..], b"<html"].iter().any(|tag| {
        start.trim_ascii_start().get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag))
    }) {
        Kind::WebPage
    } else if dtb::has_magic(head) {
        match Header::parse(head).map(|header| u64::from(header.total_size)) {
            Some(total) if total > size => Kind::BrokenTree(format!(
                "is truncated: its header promises {total} bytes, and there are {size}"
            )),
            Some(total) if total > head.len() as u64 => Kind::DeviceTree(Box::default()),
            _ => Board::read(head, Path::new(name)).map_or_else(
                |error| {
                    Kind::BrokenTree(
                        error.findings[0].message.trim_start_matches(name).trim().into(),
                    )
                },
                |board| Kind::DeviceTree(board.into()),
            ),
        }
    } else if uimage::has_magic(head) {
        Kind::Legacy
    } else if let Some(kernel) = kernel::identify(start) {
        Kind::Kernel(kernel)
    } else if let Some(container) = Container::sniff(head) {
        Kind::Packed(container)
    } else if start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
        && start.contains(&b'\n')
    {
        Kind::Text
    } else {
        Kind::Other
    }
}

/// The whole tree in a DTB image, if it is a sound one. Findings name it `FIT#image`.
pub fn load_tree(fit: &Fit, image: Image) -> Result<Option<Tree>> {
    let Some(data) = image.data().filter(|_| !image.is_encrypted()) else { return Ok(None) };
    let bytes = read_unpacked(&data, undone(image).is_some())?;
    let mut name = fit.tree.file().into_os_string();
    name.push(format!("#{}", image.name));
    let source = data.files().next().filter(|file| *file != fit.tree.file());
    Ok(dtb::read(&bytes, source.unwrap_or(Path::new(&name))).ok())
}

fn read_unpacked(data: &Payload, packed: bool) -> Result<Vec<u8>> {
    match Container::sniff(&data.read(0, Container::HEAD)?).filter(|_| packed) {
        Some(container) => unpack_head(data, container, LARGEST_DTB),
        None => data.read(0, LARGEST_DTB),
    }
}
