//! A FIT as tables: a line for each image and each configuration, so that `grep` finds a board.

use crate::cli::table::Table;
use crate::diagnostic::{counted, printable, size};
use crate::ops::inspect::fit::{Choice, Description, HashInfo, ImageInfo, SignatureInfo};
use crate::ops::inspect::unknown::UnknownProperty;
use crate::payload::clock::{self, Zone};

/// Up to this many images, their hashes are also shown in full.
const FEW_IMAGES: usize = 12;
const SHORT_HASH: usize = 8;

pub fn whole(fit: &Description) -> String {
    let time = fit.timestamp.map(|time| clock::text(time, Zone::Utc, c", built %F %T UTC"));
    let time = time.unwrap_or_default();
    let heading = format!(
        "{}\nFIT, {}, {} data, {}, {}{time}\n",
        printable(fit.description.as_deref().unwrap_or("(no description)")),
        size(fit.size),
        if fit.external { "external" } else { "embedded" },
        counted(fit.images.len(), "image"),
        counted(fit.configurations.len(), "configuration"),
    );
    let parts =
        [heading, configurations(fit), images(&fit.images), unknown(fit), hashes(&fit.images)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn choice(choice: &Choice) -> String {
    let picks =
        choice.configuration.as_ref().map_or("no configuration".into(), |name| format!("`{name}`"));
    format!("{}\n", printable(&format!("U-Boot picks {picks}: {}", choice.reason)))
}

fn or_blank(text: &Option<String>) -> String {
    text.clone().unwrap_or_default()
}

fn signatures(signatures: &[SignatureInfo]) -> String {
    let one = |signature: &SignatureInfo| {
        format!(
            "{}:{}{}",
            or_blank(&signature.algo),
            or_blank(&signature.key),
            if signature.signed { "" } else { " (unsigned)" }
        )
    };
    signatures.iter().map(one).collect::<Vec<_>>().join(" ")
}

fn configurations(fit: &Description) -> String {
    let mut table = Table::new([
        "Configuration",
        "Kernel",
        "Ramdisk",
        "Device trees",
        "Others",
        "Signature",
        "Board",
    ]);
    for configuration in &fit.configurations {
        let names = |wanted: &dyn Fn(&str) -> bool| {
            let lists = configuration
                .images
                .iter()
                .filter(|(role, _)| wanted(role))
                .filter_map(|(_, names)| names.as_array());
            lists.flatten().filter_map(|name| name.as_str()).collect::<Vec<_>>().join(" ")
        };
        let mark =
            if fit.default.as_ref() == Some(&configuration.name) { " (default)" } else { "" };
        table.row([
            format!("{}{mark}", configuration.name),
            names(&|role| role == "kernel"),
            names(&|role| role == "ramdisk"),
            names(&|role| role == "fdt"),
            names(&|role| !["kernel", "ramdisk", "fdt"].contains(&role)),
            signatures(&configuration.signatures),
            or_blank(&configuration.model.clone().or(configuration.description.clone())),
        ]);
    }
    table.render()
}

fn images(images: &[ImageInfo]) -> String {
    let mut table = Table::new([
        "Image",
        "Type",
        "Arch",
        "Size",
        "Stored as",
        "Load",
        "Entry",
        "Linux",
        "Hash",
        "Signature",
        "Model or description",
    ]);
    for image in images {
        let address = |address: Option<u64>| {
            address.map(|address| format!("{address:#010x}")).unwrap_or_default()
        };
        let unpacked = image
            .unpacked_size
            .filter(|&unpacked| unpacked != image.size && image.cipher.is_none())
            .map(|unpacked| format!("of {}", size(unpacked)));
        let stored = [
            image.compression.clone().filter(|name| !name.eq_ignore_ascii_case("none")),
            unpacked,
            image.cipher.clone(),
        ];
        let short_hashes = if image.hashes.is_empty() {
            "none".into()
        } else if images.len() > FEW_IMAGES {
            image.hashes.iter().map(short_hash).collect::<Vec<_>>().join(" ")
        } else {
            String::new()
        };
        table.row([
            image.name.clone(),
            or_blank(&image.kind),
            or_blank(&image.arch),
            size(image.size),
            stored.into_iter().flatten().collect::<Vec<_>>().join(" "),
            address(image.load),
            address(image.entry),
            or_blank(&image.kernel_version),
            short_hashes,
            signatures(&image.signatures),
            or_blank(&image.model.clone().or(image.description.clone())),
        ]);
    }
    table.render()
}

fn unknown(fit: &Description) -> String {
    let mut table = Table::new(["Properties that mkfit does not know", ""]);
    for UnknownProperty { node, name, value } in &fit.unknown_properties {
        let equals = if value.is_empty() { "" } else { " = " };
        table.row([node.clone(), format!("{name}{equals}{value}")]);
    }
    table.render()
}

fn short_hash(hash: &HashInfo) -> String {
    format!("{}:{:.SHORT_HASH$}", or_blank(&hash.algo), or_blank(&hash.value))
}

fn hashes(images: &[ImageInfo]) -> String {
    if images.len() > FEW_IMAGES {
        return String::new();
    }
    let mut table = Table::new(["Hashes", "", ""]);
    for image in images {
        for hash in image.hashes.iter().filter(|hash| hash.value.is_some()) {
            table.row([image.name.clone(), or_blank(&hash.algo), or_blank(&hash.value)]);
        }
    }
    table.render()
}
