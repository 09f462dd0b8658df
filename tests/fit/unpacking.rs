//! How far payloads are unpacked, and what is found in a ramdisk.

use std::io::Write;

use flate2::write::GzEncoder;
use flate2::Compression;

use crate::support::its::made_up;
use crate::support::{Run, Scratch};

const RAMDISK: &str = "initramfs.cpio.gz";

/// Stored, not shrunk, so that its size on disk is known.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A newc archive of files, each with its mode and size.
fn archive(files: &[(&str, u32, usize)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(name, mode, size) in files.iter().chain(&[("TRAILER!!!", 0, 0)]) {
        let fields =
            [1, 0o100_000 | mode, 0, 0, 1, 0, size as u32, 0, 0, 0, 0, name.len() as u32 + 1, 0];
        bytes.extend(
            format!("070701{}{name}\0", fields.map(|field| format!("{field:08X}")).concat())
                .bytes(),
        );
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.resize(bytes.len() + size, b'x');
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}

/// An image whose ramdisk of this many MiB lacks its last bytes.
fn with_cut_ramdisk(mib: usize) -> Scratch {
    let (scratch, packed) = (made_up(""), gzip(&archive(&[("init", 0o755, mib << 20)])));
    scratch.write(RAMDISK, &packed[..packed.len() - 100]);
    scratch
}

#[test]
fn build_and_sign_read_only_the_head_of_a_large_ramdisk() {
    with_cut_ramdisk(7).mkfit("build image.its").refuses("unreadable-initramfs");
    let scratch = with_cut_ramdisk(9);
    let unchecked = &scratch.mkfit("build image.its --format json").clean().json()["unchecked"];
    assert_eq!(unchecked[0]["subject"], "image `ramdisk`");
    crate::support::keys::add_rsa(&scratch);
    scratch.mkfit("sign image.itb --key keys/dev.key").clean();
    scratch.mkfit("verify image.itb --unpack auto").clean().says("Not checked: image `ramdisk`");
    for command in [
        "build image.its --unpack all",
        "sign image.itb --key keys/dev.key --unpack all",
        "check image.its",
        "verify image.itb",
        "pack --kernel Image --initramfs initramfs.cpio.gz -o out",
        "append --kernel Image --dtb alpha.dtb --initramfs initramfs.cpio.gz --load 0x40400000 -o out",
    ] {
        scratch.mkfit(command).refuses("unreadable-initramfs");
    }
}

#[test]
fn the_stand_in_and_inspect_read_only_heads_and_trailers() {
    let scratch = with_cut_ramdisk(1);
    let mut kernel = scratch.read("Image");
    kernel.resize(100_000, 1);
    let mut packed = gzip(&kernel);
    packed[90_000] ^= 1;
    scratch.write("Image", packed);
    scratch.write("image.its", scratch.text("image.its").replacen("\"none\"", "\"gzip\"", 1));
    scratch.mkfit("compat mkimage -f image.its out.itb").clean();
    scratch.mkfit("check image.its --unpack none").clean();
    let strict = scratch.shell("MKFIT_STRICT=1 mkfit compat mkimage -f image.its out.itb");
    strict.refuses("bad-compressed-data").refuses("unreadable-initramfs");
    let size = |options| {
        scratch.mkfit(&format!("inspect out.itb --format json {options}")).json()["images"][0]
            ["unpacked_size"]
            .as_u64()
    };
    assert_eq!((size(""), size("--unpack all")), (Some(100_000), None));
}

fn check_ramdisk(parts: &[&[u8]]) -> Run {
    let scratch = made_up("");
    scratch.write(RAMDISK, parts.concat());
    scratch.mkfit("check image.its")
}

#[test]
fn a_ramdisk_is_read_as_linux_reads_it() {
    let (early, root) = (archive(&[("microcode", 0o644, 999)]), archive(&[("init", 0o755, 99)]));
    let packed = gzip(&root);
    check_ramdisk(&[&early, &[0; 512], &packed, &[0; 9000]]).clean();
    check_ramdisk(&[&gzip(&root[..50]), &gzip(&root[50..])]).clean();
    check_ramdisk(&[&packed, b"kernel.quiet\n\0\0\0\x10\0\0\0\0\0\0\0#BOOTCONFIG\n"]).clean();
    check_ramdisk(&[&gzip(b"hsqs, the start of a file system\0")]).clean();

    check_ramdisk(&[&early]).warns("initramfs-without-init");
    check_ramdisk(&[&packed, &gzip(&archive(&[("./init", 0o644, 1)]))])
        .warns("initramfs-without-init");
    check_ramdisk(&[&packed, b"something else"]).warns("unreadable-initramfs");
    check_ramdisk(&[&root[..150]]).refuses("unreadable-initramfs").says("`init`");
    check_ramdisk(&[&gzip(&root[..150])]).refuses("unreadable-initramfs").says("`init`");
    check_ramdisk(&[&early, &packed[..100]]).refuses("unreadable-initramfs").says("from byte 1244");
}
