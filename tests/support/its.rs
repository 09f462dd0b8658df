//! Small image sources, and reading built images with a reader that is not ours.

use std::collections::BTreeMap;

use super::blob::{nodes, Node};
use super::{corpus, Scratch};

/// An image node; `rest` holds its other properties, and any children before its hash.
pub fn image(name: &str, file: &str, kind: &str, rest: &str) -> String {
    let compression = if rest.contains("compression") { "" } else { "compression = \"none\";" };
    format!(
        "\t\t{name} {{\n\t\t\tdata = /incbin/(\"{file}\"); type = \"{kind}\"; arch = \"arm64\"; {compression}\n\t\t\t{rest}\n\t\t\thash-1 {{ algo = \"sha256\"; }};\n\t\t}};\n"
    )
}

pub fn kernel(file: &str, load: u64) -> String {
    image(
        "kernel",
        file,
        "kernel",
        &format!("os = \"linux\"; load = <{load:#x}>; entry = <{load:#x}>;"),
    )
}

pub fn source(images: &str, configurations: &str) -> String {
    format!("/dts-v1/;\n/ {{\n\tdescription = \"Test\";\n\t#address-cells = <1>;\n\timages {{\n{images}\t}};\n\tconfigurations {{\n\t\tdefault = \"first\";\n\t\t{configurations}\n\t}};\n}};\n")
}

/// A kernel, a ramdisk and two boards; `extra` goes into both configurations.
pub fn two_boards(files: [&str; 4], extra: &str) -> String {
    let images = [
        kernel(files[0], 0x4040_0000),
        image("ramdisk", files[1], "ramdisk", "os = \"linux\";"),
        image("fdt-a", files[2], "flat_dt", ""),
        image("fdt-b", files[3], "flat_dt", ""),
    ];
    let configuration = |name, fdt| {
        format!(
            "{name} {{ kernel = \"kernel\"; fdt = \"{fdt}\"; ramdisk = \"ramdisk\"; {extra} }};\n"
        )
    };
    source(&images.concat(), &(configuration("first", "fdt-a") + &configuration("second", "fdt-b")))
}

pub const MADE_UP: [&str; 4] = ["Image", "initramfs.cpio.gz", "alpha.dtb", "beta.dtb"];
pub const REAL: [&str; 4] = ["linux", "initrd.gz", "virt.dtb", "other.dtb"];

/// The made-up payloads, with an `image.its` for them.
pub fn made_up(extra: &str) -> Scratch {
    let scratch = Scratch::with_payloads();
    scratch.write("image.its", two_boards(MADE_UP, extra));
    scratch
}

/// Adds to the node of `image.its` at this path.
pub fn change(scratch: &Scratch, path: &str, members: &str) {
    let source = scratch.text("image.its");
    scratch.write("image.its", format!("{source}&{{{path}}} {{ {members} }};\n"));
}

/// Writes a `.config` of this release for an arm64 board with FITs, and these further options.
pub fn uboot_config(scratch: &Scratch, release: &str, options: &str) {
    let line =
        |option: &str| format!("CONFIG_{option}{}\n", if option.contains('=') { "" } else { "=y" });
    let lines: String =
        format!("ARM64 FIT SHA256 GZIP CMD_BOOTI {options}").split_whitespace().map(line).collect();
    scratch
        .write(".config", format!("#\n# Generated\n# U-Boot {release} Configuration\n#\n{lines}"));
}

/// Debian's arm64 kernel and initramfs, QEMU's `control.dtb`, and an `image.its` that boots on it.
pub fn real(extra: &str) -> Scratch {
    let (scratch, folder) =
        (Scratch::new(), corpus("netboot", "arm64").join("text/debian-installer/arm64"));
    scratch.link("linux", folder.join("linux"));
    scratch.link("initrd.gz", folder.join("initrd.gz"));
    scratch.boot("control-dtb -o control.dtb").ok();
    scratch.shell("dtc -q -I dtb -O dtb -o virt.dtb control.dtb; cp virt.dtb other.dtb; fdtput -ts other.dtb / model Other; fdtput -ts other.dtb / compatible test,other").ok();
    scratch.write("image.its", two_boards(REAL, extra));
    scratch
}

/// Every node and property by path, whatever the order.
pub fn flatten(blob: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for Node { path, properties } in nodes(blob) {
        all.insert(format!("{path}/"), Vec::new());
        for (name, value) in properties {
            all.insert(format!("{path}:{name}"), blob[value].to_vec());
        }
    }
    all
}

pub fn find(haystack: &[u8], needle: &[u8]) -> usize {
    memchr::memmem::find(haystack, needle).expect("the bytes are there")
}

/// Replaces the first occurrence with bytes of the same length.
pub fn patch(scratch: &Scratch, file: &str, old: &[u8], new: &[u8]) {
    let mut bytes = scratch.read(file);
    let place = find(&bytes, old);
    bytes[place..place + old.len()].copy_from_slice(new);
    scratch.write(file, bytes);
}

/// Flips a bit in the middle of one file's copy inside an image.
pub fn damage(scratch: &Scratch, image: &str, payload: &str) {
    let (mut bytes, payload) = (scratch.read(image), scratch.read(payload));
    let place = find(&bytes, &payload[..payload.len().min(4096)]) + payload.len() / 2;
    bytes[place] ^= 1;
    scratch.write(image, bytes);
}
