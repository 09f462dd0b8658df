//! What `inspect` shows of a uImage or of a kernel that carries its DTB.

use serde_json::{json, Value};

use crate::appended::Fallback;
use crate::boot::Method;
use crate::content::kernel::{self, HEAD};
use crate::content::Board;
use crate::diagnostic::{printable, size, Result};
use crate::payload::compress::Container;
use crate::payload::Payload;
use crate::{dtb, uimage};

struct Listing {
    rows: Vec<(String, String)>,
    json: Value,
}

impl Listing {
    fn row(&mut self, label: &str, text: impl Into<String>) {
        self.rows.push((label.into(), text.into()));
    }

    /// A row, and the field of the same name.
    fn both(&mut self, label: &str, text: impl Into<String>, value: impl Into<Value>) {
        self.row(label, text);
        self.json[label] = value.into();
    }

    fn header(&mut self, header: &uimage::Header) {
        self.row("magic", format!("{:#010x}", header.magic));
        for (label, text) in header.labels() {
            self.both(label, &text, text.as_str());
        }
        for (label, address) in [("load", header.load), ("entry", header.entry)] {
            self.both(label, format!("{address:#010x}"), address);
        }
        self.both("timestamp", header.time.to_string(), header.time);
    }

    fn board(&mut self, board: Board) {
        let command_line = Some(board.command_line).filter(|line| !line.is_empty());
        for (label, text) in [("model", board.model), ("cmdline", command_line)] {
            self.json[label] = text.clone().into();
            if let Some(text) = text {
                self.row(label, text);
            }
        }
        self.both("compatible", board.compatible.join(" "), board.compatible);
    }
}

/// The text, and the fields of the JSON document.
pub fn describe(fallback: &Fallback, finds_version: bool) -> Result<(String, Value)> {
    let (format, title) = match fallback.uimage {
        Some(_) => ("uimage", "legacy uImage"),
        None => ("appended", "kernel with its DTB"),
    };
    let arch = fallback.arch().map(|arch| arch.name());
    let mut listing = Listing { rows: Vec::new(), json: json!({ "format": format, "arch": arch }) };
    if let Some(image) = &fallback.uimage {
        listing.header(&image.header);
    } else if let Some(arch) = arch {
        listing.row("arch", arch);
    }
    if let Some(parts) = fallback.carrier.as_ref().map(|carrier| &carrier.parts) {
        listing.json["method"] = parts.method.name().into();
        let how = match parts.method {
            Method::ZImage | Method::Raw => "appended",
            Method::Section => "in the section .appended_dtb",
            Method::Stub => "handed over by mkfit's stub",
        };
        listing.row("DTB", format!("{how}, at offset {:#x}", parts.dtb.offset));
    }
    if let Some(tree) = fallback.device_trees().first() {
        listing.board(Board::of(tree));
    }
    let parts = fallback.named_parts();
    if let Some((_, kernel)) = parts.iter().find(|(name, _)| name == "kernel" && finds_version) {
        let version = kernel::version(kernel)?;
        listing.json["kernel_version"] = version.clone().into();
        version.into_iter().for_each(|version| listing.row("version", format!("Linux {version}")));
    }
    for (name, part) in &parts {
        let kind = content(part)?.map_or(String::new(), |kind| format!(", {kind}"));
        listing.row(name, format!("{}{kind}", size(part.len())));
    }
    listing.json["parts"] =
        parts.iter().map(|(name, part)| json!({ "name": name, "size": part.len() })).collect();
    let mut text = format!("{}: {title}\n", printable(&fallback.path.to_string_lossy()));
    for (label, value) in listing.rows {
        text += format!("  {label:<12} {}", printable(&value)).trim_end();
        text.push('\n');
    }
    Ok((text, listing.json))
}

fn content(part: &Payload) -> Result<Option<&'static str>> {
    let head = part.read(0, HEAD)?;
    let kernel = kernel::identify(&head).map(|kernel| kernel.format.name());
    Ok(kernel
        .or(Container::sniff(&head).map(Container::name))
        .or(dtb::has_magic(&head).then_some("DTB")))
}
