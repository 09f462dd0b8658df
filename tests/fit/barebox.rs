//! Each verdict here is that of barebox 2026.06's sandbox, asked with `bootm -v -d`.

use crate::support::its::{change, flatten, made_up};
use crate::support::{keys, Run, Scratch};

const KERNEL: &str = "/images/kernel";
const SIGNED: &str = "--key keys/dev.key";
const HASH_RENAMED: &str = r#"/delete-node/ hash-1; hash { algo = "sha256"; };"#;

fn build(path: &str, members: &str, flags: &str) -> Run {
    let scratch = made_up("");
    keys::add_rsa(&scratch);
    scratch.write("p256.pem", keys::p256());
    scratch.write("p384.pem", keys::p384());
    change(&scratch, path, members);
    scratch.mkfit(&format!("build image.its --loader barebox {flags}"))
}

fn stored(file: &str, compression: &str) -> String {
    format!(r#"data = /incbin/("{file}"); compression = "{compression}";"#)
}

#[test]
fn what_barebox_takes_is_quiet() {
    for property in ["load", "entry", "arch", "os", "compression"] {
        build(KERNEL, &format!("/delete-property/ {property};"), "").clean();
    }
    for (file, compression) in [
        ("Image.gz", "gzip"),
        ("Image.xz", "xz"),
        ("Image.zst", "zstd"),
        ("Image-legacy.lz4", "lz4"),
    ] {
        build(KERNEL, &stored(file, compression), "").clean();
    }
    for compression in ["bzip2", "lzo"] {
        build(KERNEL, &format!(r#"compression = "{compression}"; mkfit,compress;"#), "").clean();
    }
    build(KERNEL, r#"hash-1 { algo = "sha512"; };"#, "").clean();
    build("/configurations/first", r#"cmdline = "quiet";"#, "").clean();
    build(KERNEL, "", SIGNED).clean();
    build(KERNEL, "", "--key p256.pem").clean();
}

#[test]
fn what_barebox_refuses_is_an_error() {
    for (path, members, flags) in [
        (KERNEL, &stored("Image.lzma", "lzma")[..], ""),
        (KERNEL, &stored("Image.lz4", "lz4"), ""),
        (KERNEL, "", "--external"),
        (KERNEL, r#"hash-1 { algo = "crc16-ccitt"; };"#, ""),
        (KERNEL, HASH_RENAMED, SIGNED),
        (KERNEL, "", "--key keys/dev.key --pss"),
        (KERNEL, "", "--key keys/dev.key --algo sha384,rsa2048"),
        (KERNEL, "", "--key keys/dev.key --algo sha512,rsa2048"),
        (KERNEL, "", "--key p384.pem"),
        ("/configurations/first", r#"cmdline = "quiet";"#, SIGNED),
    ] {
        build(path, members, flags).refuses("barebox-lacks");
    }
    build(KERNEL, "/delete-property/ type;", "").refuses("missing-property");
    build(KERNEL, "", "--reserve 64K@0x40410000").refuses("in-reserved-memory").says("BSS");
}

#[test]
fn what_depends_on_its_settings_is_a_warning() {
    build("/configurations/first", r#"signature { algo = "crc32"; };"#, "").warns("barebox-lacks");
    build(KERNEL, HASH_RENAMED, "").warns("barebox-lacks").says("`hash-1`");
    build(KERNEL, r#"hash-1 { algo = "crc32"; };"#, "").warns("barebox-lacks");
}

#[test]
fn pack_makes_what_barebox_takes() {
    let scratch = Scratch::with_payloads();
    keys::add_rsa(&scratch);
    let pack = |kernel: &str| {
        let parts = "--dtb alpha.dtb --overlay rtc.dtbo --cmdline quiet --key keys/dev.key";
        let run =
            scratch.mkfit(&format!("pack {parts} --loader barebox -o image.itb --kernel {kernel}"));
        run.ok().omits("warning");
        scratch.mkfit("verify image.itb --loader barebox --key dev.pub").clean();
        flatten(&scratch.read("image.itb"))
    };
    let tree = pack("Image.xz");
    assert_eq!(tree["/images/kernel:data"], scratch.read("Image.xz"));
    assert_eq!(tree["/images/kernel:type"], b"kernel\0");
    assert!(!tree.contains_key("/images/kernel:load"));
    assert!(!tree.contains_key("/configurations/conf-alpha:cmdline"));
    assert_eq!(pack("Image.lzma")["/images/kernel:compression"], b"gzip\0");
    let legacy_magic = &scratch.read("Image-legacy.lz4")[..4];
    assert!(pack("Image --compress lz4")["/images/kernel:data"].starts_with(legacy_magic));
}

#[test]
fn a_dtb_in_a_format_that_only_barebox_reads_is_checked_too() {
    let scratch = Scratch::with_payloads();
    scratch.write("odd.dts", scratch.text("alpha.dts") + "/ { cpus { #size-cells = <7>; }; };");
    let findings = ["none", "lz4"].map(|compression| {
        let pack = "pack --kernel Image --dtb odd.dts --loader barebox -o image.itb --compress";
        scratch.mkfit(&format!("{pack} {compression}")).ok();
        let check = scratch.mkfit("check image.itb --loader barebox --format json").json();
        check["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["rule"].clone())
            .collect::<Vec<_>>()
    });
    assert!(!findings[0].is_empty() && findings[0] == findings[1], "{findings:?}");
}

#[test]
fn u_boots_limit_on_an_unpacked_dtb_is_not_bareboxs() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("compile alpha.dts -p 1048576 -o padded.dtb").ok();
    let pack =
        "pack --kernel Image --load 0x40400000 --dtb padded.dtb --compress gzip -o image.itb";
    scratch.mkfit(&format!("{pack} --loader barebox")).clean();
    scratch.mkfit("verify image.itb").refuses("bad-compressed-data");
}
