//! An image's listing, as `mkimage -l` prints it. Scripts parse this, so every space counts.

use crate::boot::Role;
use crate::content::{Arch, ImageType, Os};
use crate::diagnostic::printable;
use crate::fit::format::{
    ALGO, HASH, KEY_NAME_HINT, PADDING, REQUIRED, SIGNATURE, TIMESTAMP, VALUE,
};
use crate::fit::{Configuration, Fit, Image};
use crate::payload::clock::{self, Zone, CTIME};
use crate::payload::compress::Compression;
use crate::payload::Payload;
use crate::tree::{Node, NodeId, Tree};
use crate::uimage::{Header, HEADER_SIZE};

const UNAVAILABLE: &str = "unavailable";
const LABEL_WIDTH: usize = 14;
/// What a `firmware_ivt` header counts beyond the block that is to be signed.
const UNSIGNED_TAIL: u32 = 0x2040;

#[derive(Default)]
struct Listing {
    bytes: Vec<u8>,
    indent: &'static str,
}

pub fn of_fit(tree: &Tree) -> Vec<u8> {
    let (fit, mut listing) = (Fit::new(tree), Listing::default());
    listing.line("FIT description: ", first(tree.root(), "description").unwrap_or(b"unavailable"));
    listing.line("Created:         ", time_of(tree.root()));
    if fit.images_node.is_none() {
        listing.line("Can't find images parent node '/images' (FDT_ERR_NOTFOUND)", "");
        return listing.bytes;
    }
    listing.indent = "  ";
    for (index, &image) in fit.images.iter().enumerate() {
        listing.image(tree, index, image);
    }
    if let Some(name) = fit.default_name() {
        listing.line(" Default Configuration: ", format!("'{name}'"));
    }
    for (index, &configuration) in fit.configurations.iter().enumerate() {
        listing.configuration(tree, index, configuration);
    }
    listing.bytes
}

pub fn of_extracted(tree: &Tree, index: usize, image: Image) -> Vec<u8> {
    let mut listing = Listing { bytes: b"Extracted:\n".into(), indent: "  " };
    listing.image(tree, index, image);
    listing.bytes
}

pub fn of_legacy(header: &Header, parts: &[Payload]) -> Vec<u8> {
    let mut listing = Listing::default();
    listing.field("Image Name", header.name());
    listing.field("Created", local_time(header.time));
    let (arch, os, kind) = (arch(header.arch()), os(header.os()), kind(header.kind()));
    let compression = compression(header.compression());
    listing.field("Image Type", format!("{arch} {os} {kind} ({compression})"));
    listing.field("Data Size", size(header.size.into()));
    listing.field("Load Address", format!("{:08x}", header.load));
    listing.field("Entry Point", format!("{:08x}", header.entry));
    match header.kind() {
        Some(ImageType::Multi | ImageType::Script) => {
            listing.line("Contents:", "");
            for (index, part) in parts.iter().enumerate() {
                listing.line(&format!("   Image {index}: "), size(part.len()));
            }
        }
        Some(ImageType::FirmwareIvt) => {
            let start = header.load.wrapping_sub(HEADER_SIZE as u32);
            let length = header.size.wrapping_add(HEADER_SIZE as u32).wrapping_sub(UNSIGNED_TAIL);
            listing.field("HAB Blocks", format!("{start:#010x}   0x0000   {length:#010x}"));
        }
        _ => {}
    }
    listing.bytes
}

impl Listing {
    fn line(&mut self, start: &str, value: impl AsRef<[u8]>) {
        self.bytes.extend(start.as_bytes());
        for chunk in value.as_ref().utf8_chunks() {
            let words: Vec<_> = chunk.valid().split('\t').map(printable).collect();
            self.bytes.extend(words.join("\t").as_bytes());
            // A name cut inside a character goes back into `-n` as it is; 8-bit controls do not pass.
            match chunk.invalid() {
                control @ [0x80..=0x9f] => self.bytes.extend(control.escape_ascii()),
                other => self.bytes.extend(other),
            }
        }
        self.bytes.push(b'\n');
    }

    fn field(&mut self, label: &str, value: impl AsRef<[u8]>) {
        let label = if label.is_empty() { String::new() } else { format!("{label}:") };
        self.line(&format!("{}{label:LABEL_WIDTH$}", self.indent), value);
    }

    fn field_or_unavailable(&mut self, label: &str, value: Option<impl AsRef<[u8]>>) {
        self.field(label, value.as_ref().map_or(UNAVAILABLE.as_bytes(), AsRef::as_ref));
    }

    fn image(&mut self, tree: &Tree, index: usize, image: Image) {
        use ImageType::{Firmware, FlatDt, Fpga, Kernel, Ramdisk, Standalone};
        self.line(&format!(" Image {index} "), format!("({})", image.name));
        self.field_or_unavailable("Description", first(image.node, "description"));
        if tree.root().cell(TIMESTAMP).is_some() {
            self.field("Created", time_of(tree.root()));
        }
        self.field("Type", kind(image.kind()));
        let stated = image.node.has("compression");
        let packing = if stated { image.compression() } else { Some(Compression::None) };
        self.field("Compression", compression(packing));
        self.field_or_unavailable("Data Size", image.data().map(|data| size(data.len())));
        let is = |kinds: &[ImageType]| image.kind().is_some_and(|kind| kinds.contains(&kind));
        if is(&[Kernel, Standalone, Ramdisk, Firmware, FlatDt]) {
            self.field("Architecture", arch(image.arch()));
        }
        if is(&[Kernel, Ramdisk, Firmware]) {
            self.field("OS", os(image.os()));
        }
        if is(&[Kernel, Standalone, Ramdisk, Firmware, Fpga, FlatDt]) {
            let load = self.address(image.node, "load");
            if load.is_some() || !is(&[FlatDt]) {
                self.field_or_unavailable("Load Address", load);
            }
        }
        if is(&[Kernel, Standalone, Ramdisk]) {
            let entry = self.address(image.node, "entry");
            self.field_or_unavailable("Entry Point", entry);
        }
        self.hashes_and_signatures(tree, image.id);
    }

    fn address(&mut self, node: &Node, property: &str) -> Option<String> {
        let value = node.value(property)?;
        if value.len() > 8 {
            self.line(&format!("Unsupported {property} address size"), "");
        }
        value.as_number().map(|address| format!("{address:#010x}"))
    }

    fn configuration(&mut self, tree: &Tree, index: usize, configuration: Configuration) {
        let node = configuration.node;
        self.line(&format!(" Configuration {index} "), format!("({})", configuration.name));
        self.field_or_unavailable("Description", first(node, "description"));
        self.field_or_unavailable("Kernel", first(node, Role::Kernel.property()));
        let lists = [
            ("Init Ramdisk", Role::Ramdisk.property(), 1),
            ("Firmware", Role::Firmware.property(), 1),
            ("FDT", Role::Fdt.property(), usize::MAX),
            ("Compatible", "compatible", usize::MAX),
            ("FPGA", Role::Fpga.property(), 1),
            ("Loadables", Role::Loadable.property(), usize::MAX),
        ];
        for (label, property, most) in lists {
            for (place, entry) in node.strings(property).take(most).enumerate() {
                self.field(if place == 0 { label } else { "" }, entry);
            }
        }
        self.hashes_and_signatures(tree, configuration.id);
    }

    /// Both kinds are listed alike, in file order and whatever their encoding, so no view is used.
    fn hashes_and_signatures(&mut self, tree: &Tree, owner: NodeId) {
        for node in tree[owner].children().iter().map(|&child| &tree[child]) {
            let word = match &node.name {
                name if name.starts_with(HASH) => "Hash",
                name if name.starts_with(SIGNATURE) => "Sign",
                _ => continue,
            };
            let Some(algo) = first(node, ALGO) else {
                self.field(&format!("{word} algo"), "invalid/unsupported");
                continue;
            };
            let key = first(node, KEY_NAME_HINT);
            let hint = key.map(|key| [b":", key].concat()).unwrap_or_default();
            let required = if node.has(REQUIRED) { " (required)" } else { "" };
            self.field(&format!("{word} algo"), [algo, &hint, required.as_bytes()].concat());
            if let Some(padding) = first(node, PADDING) {
                self.field(&format!("{word} padding"), padding);
            }
            let value = node.value(VALUE).map(|value| hex::encode(value.bytes()));
            self.field_or_unavailable(&format!("{word} value"), value);
            if key.is_some() {
                self.field("Timestamp", time_of(node));
            }
        }
    }
}

/// A property's first string, in whatever encoding.
fn first<'a>(node: &'a Node, property: &str) -> Option<&'a [u8]> {
    node.value(property)?.bytes().split(|&byte| byte == 0).next()
}

fn arch(arch: Option<Arch>) -> &'static str {
    arch.map_or("Unknown Architecture", Arch::title)
}

fn os(os: Option<Os>) -> &'static str {
    os.map_or("Unknown OS", Os::title)
}

fn kind(kind: Option<ImageType>) -> &'static str {
    kind.map_or("Unknown Image", ImageType::title)
}

pub fn compression(compression: Option<Compression>) -> String {
    match compression {
        None => "Unknown Compression".into(),
        Some(Compression::None) => "uncompressed".into(),
        Some(other) => format!("{} compressed", other.name()),
    }
}

fn size(bytes: u64) -> String {
    let kibibytes = bytes as f64 / 1024.0;
    format!("{bytes} Bytes = {kibibytes:.2} KiB = {:.2} MiB", kibibytes / 1024.0)
}

fn time_of(node: &Node) -> String {
    node.cell(TIMESTAMP).map_or(UNAVAILABLE.into(), local_time)
}

fn local_time(seconds: u32) -> String {
    clock::text(seconds, Zone::Local, CTIME)
}
