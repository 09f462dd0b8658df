//! What `diff` and `inspect` say about kernels, ramdisks and a vendor's properties.

use crate::rows;
use crate::support::its::{change, made_up, patch};
use crate::support::{corpus, Scratch};

const OLD: &str = "6.12.0-example";
const NEW: &str = "6.13.7-example";

/// Packs `old.itb`, then changes the kernel and the root folder, and packs `new.itb`.
fn two_releases(options: &str) -> Scratch {
    let scratch = Scratch::with_payloads();
    let pack = |name: &str| {
        let inputs =
            "--kernel Image --dtb alpha.dtb --initramfs initramfs.cpio.gz root --load 0x40400000";
        scratch.mkfit(&format!("pack {inputs} {options} -o {name}")).ok();
    };
    let mut library = vec![7; 600_000];
    for name in ["kept", "gone", "mode"] {
        scratch.write(format!("root/etc/{name}"), name);
    }
    scratch.write("root/lib/big.so", &library);
    scratch.link("root/etc/link", "kept");
    pack("old.itb");
    library[599_999] = 8;
    scratch.write("root/lib/big.so", &library);
    scratch
        .shell("cd root/etc; mv gone new; chmod +x mode; ln -sf new link; touch -d 2001-01-01 kept")
        .ok();
    patch(&scratch, "Image", OLD.as_bytes(), NEW.as_bytes());
    pack("new.itb");
    scratch
}

#[test]
fn diff_names_the_kernels_versions_and_the_files_that_changed() {
    for options in ["", "--compress lzma --external"] {
        let scratch = two_releases(options);
        let document = scratch.mkfit("diff old.itb new.itb --format json").exits(1).json();
        assert_eq!(rows(&document["kernels"], &["before", "after"]), [format!("{OLD} {NEW}")]);
        assert_eq!(
            rows(&document["files"], &["change", "path"]),
            [
                "removed /etc/gone",
                "changed /etc/link",
                "changed /etc/mode",
                "added /etc/new",
                "changed /lib/big.so"
            ]
        );
        scratch
            .mkfit("diff old.itb new.itb")
            .says(&format!("Linux {OLD} became Linux {NEW}"))
            .says("+ a link to new")
            .says("mode 0755");
    }
}

#[test]
fn a_renamed_kernel_is_still_compared() {
    let scratch = made_up("");
    scratch.mkfit("build image.its -o old.itb").clean();
    patch(&scratch, "Image", OLD.as_bytes(), NEW.as_bytes());
    let source = scratch.text("image.its").replace("kernel {", "linux {");
    scratch.write("image.its", source.replace("kernel = \"kernel\"", "kernel = \"linux\""));
    scratch.mkfit("build image.its -o new.itb").clean();
    scratch.mkfit("diff old.itb new.itb").exits(1).says(&format!("in linux: Linux {OLD} became"));
}

#[test]
fn diff_compares_uimages_part_by_part() {
    let scratch = two_releases("");
    for (name, options) in [
        ("old", "--dtb alpha.dtb --load 0x40400000"),
        ("new", "--dtb beta.dtb --load 0x40600000 --name Two"),
    ] {
        scratch.mkfit(&format!("extract {name}.itb -o {name}")).ok();
        let inputs = format!("--kernel {name}/kernel --initramfs {name}/ramdisk");
        scratch.mkfit(&format!("append {inputs} {options} --multi -o {name}.img")).ok();
    }
    scratch
        .mkfit("diff old.img new.img")
        .exits(1)
        .says("changed /: load\n      - <0x40400000>\n      + <0x40600000>")
        .says("+ \"Two\"")
        .says("changed in fdt: /: model")
        .says(&format!("became Linux {NEW}"))
        .says("added   in ramdisk: /etc/new");
    scratch.mkfit("diff old.img old.itb").refuses("malformed").says("old.itb is a FIT");

    let append = "append --kernel zImage --dtb arm32.dtb --uimage --load 0x80008000";
    scratch.shell(&format!("mkfit {append} -o a; mkfit {append} --timestamp 5 -o b")).ok();
    assert_eq!(scratch.mkfit("diff a b").clean().stdout, "note: the build times differ\n");
    scratch.mkfit("diff uImage b").exits(1).says("added   /fdt");
}

#[test]
#[ignore = "needs cpio and mkimage"]
fn hard_links_and_the_archives_form_do_not_count() {
    let scratch = Scratch::new();
    let script = "mkdir root; cd root; echo one >a; echo one >b
        pack() { find . | cpio -o -H $1 | $2 >../c; mkimage -A arm -T ramdisk -C none -d ../c ../$3; }
        pack newc cat copies; ln -f a b; pack crc gzip links; echo two >a; pack newc gzip changed
        pack odc cat unreadable";
    scratch.shell(script).ok();
    scratch.mkfit("diff copies links").says("holds the same files");
    let document = scratch.mkfit("diff links changed --format json").json();
    assert_eq!(rows(&document["files"], &["path"]), ["/a", "/b"]);
    scratch.mkfit("diff links unreadable").exits(1).says("are not compared");
}

#[test]
fn inspect_shows_the_kernels_version_in_any_compression() {
    let scratch = Scratch::with_payloads();
    // A driver's words come before the banner, and the banner lies across two chunks.
    let mut kernel = scratch.read("Image")[..64].to_vec();
    kernel.extend(b"Linux version %s (\0Linux version 2 of a protocol\0");
    kernel.resize((256 << 10) - 20, 0);
    kernel.extend(format!("Linux version {NEW} (someone) #1\n").bytes());
    kernel[16..24].copy_from_slice(&(1u64 << 20).to_le_bytes());
    scratch.write("Image", kernel);
    for compression in ["none", "gzip", "bzip2", "lzma", "lzo", "lz4", "zstd"] {
        let inputs =
            format!("--kernel Image --dtb alpha.dtb --load 0x40400000 --compress {compression}");
        scratch.mkfit(&format!("pack {inputs} -o image.itb")).ok();
        scratch.mkfit(&format!("append {inputs} --multi -o multi")).ok();
        for name in ["image.itb", "multi"] {
            scratch.mkfit(&format!("inspect {name}")).clean().says(NEW);
            scratch.mkfit(&format!("inspect {name} --unpack none")).clean().omits(NEW);
        }
    }
}

#[test]
#[ignore = "needs mkimage and Debian's kernels"]
fn real_kernels_show_their_versions() {
    let scratch = Scratch::new();
    scratch.link("arm64", corpus("netboot", "arm64").join("text/debian-installer/arm64/linux"));
    scratch.link("armmp", corpus("netboot", "armhf").join("text/debian-installer/armhf/vmlinuz"));
    for name in ["arm64", "armmp"] {
        scratch.run("mkimage", &format!("-A arm -T kernel -C none -d {name} uImage")).ok();
        let document = scratch.mkfit("inspect uImage --format json").clean().json();
        let version = document["kernel_version"].as_str().unwrap();
        assert!(version.starts_with("6.") && version.ends_with(name), "{version}");
    }
}

#[test]
fn inspect_shows_the_properties_that_it_does_not_know() {
    let scratch = made_up("");
    scratch.write("dev.key", crate::support::keys::p256());
    let unknown = || {
        scratch.mkfit("build image.its --key dev.key --external").ok();
        let document = scratch.mkfit("inspect image.itb --format json").clean().json();
        rows(&document["unknown_properties"], &["node", "name", "value"])
    };
    assert!(unknown().is_empty());
    change(&scratch, "/", r#"acme { board = "one"; };"#);
    change(&scratch, "/images/kernel", "acme,locked;");
    change(&scratch, "/configurations/first", "rollback-index = <7>;");
    assert_eq!(
        unknown(),
        [
            "/acme board \"one\"",
            "/images/kernel acme,locked ",
            "/configurations/first rollback-index <7>"
        ]
    );
    scratch.mkfit("inspect image.itb").says("rollback-index = <7>");
    scratch.mkfit("inspect image.itb --config second").omits("rollback-index");
}
