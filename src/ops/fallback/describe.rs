//! What `inspect` shows of a uImage or of a kernel that carries its DTB.

use serde_json::{json, Value};

use super::Fallback;
use crate::append::{board, Method};
use crate::boot::kernel::{self, HEAD};
use crate::diagnostic::{printable, size, Result};
use crate::dtb;
use crate::payload::compress::Container;
use crate::payload::Payload;

impl Fallback {
    /// The text, and the fields of the JSON document.
    pub fn describe(&self) -> Result<(String, Value)> {
        let mut rows: Vec<(String, String)> = Vec::new();
        let mut row = |label: &str, value: String| rows.push((label.into(), value));
        let format = if self.uimage.is_some() { "uimage" } else { "appended" };
        let mut json = json!({ "format": format, "arch": self.arch().map(|arch| arch.name()) });
        if let Some(header) = self.uimage.as_ref().map(|image| image.header) {
            let named =
                |name: Option<&str>, number: u8| name.map_or(number.to_string(), Into::into);
            row("magic", format!("{:#010x}", header.magic));
            for (label, text) in [
                ("name", String::from_utf8_lossy(header.name()).into_owned()),
                ("type", named(header.kind().map(|kind| kind.name()), header.kind)),
                ("os", named(header.os().map(|os| os.name()), header.os)),
                ("arch", named(header.arch().map(|arch| arch.name()), header.arch)),
                (
                    "compression",
                    named(header.compression().map(|kind| kind.name()), header.compression),
                ),
            ] {
                json[label] = text.clone().into();
                row(label, text);
            }
            for (label, address) in [("load", header.load), ("entry", header.entry)] {
                json[label] = address.into();
                row(label, format!("{address:#010x}"));
            }
            json["timestamp"] = header.time.into();
            row("timestamp", header.time.to_string());
        } else if let Some(arch) = self.arch() {
            row("arch", arch.name().into());
        }
        if let Some((_, parts)) = &self.carrier {
            json["method"] = parts.method.name().into();
            let how = match parts.method {
                Method::ZImage | Method::Raw => "appended",
                Method::Section => "in the section .appended_dtb",
                Method::Stub => "handed over by mkfit's stub",
            };
            row("DTB", format!("{how}, at offset {:#x}", parts.dtb.0));
        }
        if let Some(tree) = self.device_trees().first() {
            let compatible: Vec<&str> = tree.root().strings("compatible").collect();
            for (label, text) in
                [("model", tree.root().string("model")), ("cmdline", board::command_line(tree))]
            {
                json[label] = text.into();
                text.into_iter().for_each(|text| row(label, text.into()));
            }
            row("compatible", compatible.join(" "));
            json["compatible"] = compatible.into();
        }
        let parts = self.parts();
        for (name, part) in &parts {
            let kind = content(part)?.map_or(String::new(), |kind| format!(", {kind}"));
            row(name, format!("{}{kind}", size(part.len())));
        }
        json["parts"] =
            parts.iter().map(|(name, part)| json!({ "name": name, "size": part.len() })).collect();
        let title = if self.uimage.is_some() { "legacy uImage" } else { "kernel with its DTB" };
        let mut text = format!("{}: {title}\n", printable(&self.path.to_string_lossy()));
        for (label, value) in rows {
            text += format!("  {label:<12} {}", printable(&value)).trim_end();
            text.push('\n');
        }
        Ok((text, json))
    }
}

fn content(part: &Payload) -> Result<Option<&'static str>> {
    let head = part.read(0, HEAD)?;
    let kernel = kernel::identify(&head).map(|kernel| kernel.format.name());
    Ok(kernel
        .or(Container::sniff(&head).map(Container::name))
        .or(dtb::has_magic(&head).then_some("DTB")))
}
