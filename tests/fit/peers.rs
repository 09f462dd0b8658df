//! Beside Debian's mkimage, and on a real U-Boot.

use crate::build::with_whole_grammar;
use crate::support::corpus;
use crate::support::its::{self, flatten, made_up, real};

const LAYOUTS: [(&str, &str); 4] = [
    ("", ""),
    ("--external", "-E"),
    ("--align 0x1000", "-E -B 1000"),
    ("--position 0x4000", "-E -p 0x4000"),
];

#[test]
#[ignore = "needs mkimage"]
fn our_tree_holds_what_mkimages_does() {
    for scratch in [made_up(""), with_whole_grammar()] {
        // With no DTB to align, the payloads lie where mkimage puts them.
        scratch.shell("truncate -s %8 alpha.dtb").ok();
        for (ours, theirs) in LAYOUTS {
            scratch.mkfit(&format!("build image.its -o ours.itb {ours}")).clean();
            scratch.run("mkimage", &format!("{theirs} -f image.its theirs.itb")).ok();
            assert_eq!(
                flatten(&scratch.read("ours.itb")),
                flatten(&scratch.read("theirs.itb")),
                "{ours}"
            );
            scratch.mkfit("diff ours.itb theirs.itb").clean();
        }
    }
}

#[test]
#[ignore = "needs mkimage"]
fn dumpimage_extracts_from_ours_and_we_from_theirs() {
    let scratch = made_up("");
    for (ours, theirs) in LAYOUTS {
        scratch.mkfit(&format!("build image.its -o ours.itb {ours}")).clean();
        scratch.run("mkimage", &format!("{theirs} -f image.its theirs.itb")).ok();
        scratch.mkfit("verify theirs.itb --allow misaligned-dtb").clean();
        scratch.mkfit("extract theirs.itb -o out").clean();
        for (index, (name, file)) in
            ["kernel", "ramdisk", "fdt-a", "fdt-b"].into_iter().zip(its::MADE_UP).enumerate()
        {
            scratch.shell(&format!("dumpimage -T flat_dt -p {index} -o dumped ours.itb; cmp dumped {file}; cmp out/{name} {file}")).ok();
        }
        scratch
            .shell(&format!(
                "mkimage {theirs} -f out/image.its again.itb; mkfit diff again.itb theirs.itb"
            ))
            .ok();
    }
}

#[test]
#[ignore = "needs make and ninja"]
fn make_and_ninja_read_the_depfile() {
    let scratch = made_up("");
    scratch.write("odd $ #name.dtb", scratch.read("beta.dtb"));
    scratch.write("image.its", scratch.text("image.its").replace("beta.dtb", "odd $ #name.dtb"));
    scratch
        .write("Makefile", "image.itb:\n\tmkfit build image.its --depfile deps\n-include deps\n");
    scratch.write("build.ninja", "rule fit\n  command = mkfit build $in --depfile deps\n  depfile = deps\nbuild image.itb: fit image.its\n");
    scratch.shell("make; make -q; sleep 0.05; touch odd*; if make -q; then exit 1; fi").ok();
    scratch
        .shell("ninja; ninja -n | grep 'no work'; sleep 0.05; touch odd*; ninja -n | grep mkfit")
        .ok();
}

#[test]
#[ignore = "needs QEMU"]
fn uboot_checks_the_hashes_and_boots_to_userspace() {
    let scratch = real("");
    let boards =
        std::fs::read_dir(corpus("netboot", "armhf").join("text/debian-installer/armhf/dtbs"))
            .unwrap();
    let boards: Vec<_> = boards
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "dtb"))
        .collect();
    assert!(boards.len() > 800);
    let (mut images, mut configurations) = (String::new(), String::new());
    for (index, board) in boards.iter().enumerate() {
        images += &its::image(&format!("fdt-{index}"), board.to_str().unwrap(), "flat_dt", "");
        configurations +=
            &format!("conf-{index} {{ kernel = \"kernel\"; fdt = \"fdt-{index}\"; }};");
    }
    let hashes: String = ["crc16-ccitt", "crc32", "md5", "sha1", "sha384", "sha512"]
        .map(|algo| format!("hash-{algo} {{ algo = \"{algo}\"; }};"))
        .concat();
    let more = format!("/ {{ images {{ fdt-a {{ {hashes} }}; {images} }}; configurations {{ {configurations} }}; }};");
    scratch.write("image.its", scratch.text("image.its") + &more);
    for layout in ["", "--align 0x1000"] {
        scratch.mkfit(&format!("build image.its {layout}")).ok();
        scratch.boot("arm64 image.itb --config first --timeout 120 --expect 'sha256+ crc16-ccitt+ crc32+ md5+ sha1+ sha384+ sha512+ OK'").ok();
    }
}

#[test]
#[ignore = "needs QEMU"]
fn uboot_really_fails_on_what_the_rules_refuse() {
    let scratch = real("");
    scratch.shell("head -c 6M linux | tee short | gzip -1 >short.gz; lz4 -q -l short legacy.lz4; lz4 -q -BD -B4 short linked.lz4; xz -0 -k short
                   zstd -q short; head -c 1M short | gzip -1 | cat - short.gz >two.gz; cp short huge; truncate -s 65M huge; dtc -q -I dtb -O dts -o virt.dts virt.dtb
                   mkimage -A arm64 -C none -a 40400000 -d short uImage; echo '/dts-v1/; /plugin/; &{/} { added; };' | dtc -o added.dtbo
                   cp /usr/share/doc/u-boot-qemu/configs/config.qemu_arm64.gz .").ok();
    let good = scratch.text("image.its");
    let stored = "\"linux\"); type = \"kernel\"; arch = \"arm64\"; compression = \"none\"";
    let kernel =
        |file: &str, compression: &str| stored.replace("linux", file).replace("none", compression);
    let abort = "Synchronous Abort";
    let mistakes = [
        (
            "missing-property",
            "description = \"Test\";",
            String::new(),
            "Bad FIT kernel image format",
        ),
        ("missing-property", "load = <0x40400000>;", String::new(), "Can't get image load address"),
        ("missing-property", "entry = <0x40400000>;", String::new(), "Can't get entry point"),
        (
            "missing-property",
            "compression = \"none\";",
            String::new(),
            "Can't get image compression",
        ),
        ("missing-property", "os = \"linux\";\n", "\n".into(), "No Unknown OS AArch64 RAMDisk"),
        ("unknown-value", "\"linux\"; load", "\"linus\"; load".into(), "Kernel Image Image"),
        ("wrong-value-type", "<0x40400000>", "\"0x40400000\"".into(), "FAIL"),
        ("unit-address", "kernel {", "kernel@1 {".into(), "Bad FIT kernel image format"),
        (
            "missing-image",
            "kernel = \"kernel\"",
            "kernel = \"gone\"".into(),
            "Could not find subimage node",
        ),
        (
            "wrong-image-type",
            "type = \"ramdisk\"",
            "type = \"filesystem\"".into(),
            "Ramdisk image is corrupt or invalid",
        ),
        ("wrong-compression", stored, kernel("linux", "gzip"), "Bad gzipped data"),
        ("wrong-compression", stored, kernel("short.gz", "none"), abort),
        ("wrong-compression", stored, kernel("legacy.lz4", "lz4"), "uncompress error -93"),
        ("wrong-compression", stored, kernel("short.xz", "lzma"), "uncompress error"),
        ("bad-compressed-data", stored, kernel("linked.lz4", "lz4"), "uncompress error -93"),
        ("bad-compressed-data", stored, kernel("two.gz", "gzip"), abort),
        ("wrong-format", stored, kernel("uImage", "none"), "FAIL"),
        ("wrong-architecture", "\"arm64\"", "\"x86\"".into(), "U-Boot started again"),
        ("bad-dtb", "virt.dtb", "virt.dts".into(), "Subimage data is not a FDT"),
        ("entry-outside", "entry = <0x40400000>", "entry = <0x50000000>".into(), abort),
        (
            "load-overlap",
            "type = \"flat_dt\";",
            "type = \"flat_dt\"; load = <0x40800000>;".into(),
            "image is not a fdt",
        ),
        (
            "overwrites-fit",
            "0x40400000>; entry = <0x40400000",
            "0x60200000>; entry = <0x60200000".into(),
            "overwritten",
        ),
        ("kernel-too-large", stored, kernel("huge", "none"), "uncompress error -28"),
        ("uboot-lacks", stored, kernel("short.zst", "zstd"), "Unimplemented compression type 6"),
    ];
    // The console is what counts here, so a small initramfs will do.
    scratch.shell("rm initrd.gz").ok();
    scratch.link("initrd.gz", crate::support::payload("initramfs.cpio.gz"));
    for (rule, old, new, console) in mistakes {
        assert!(good.contains(old), "{old}");
        scratch.write("image.its", good.replacen(old, &new, 1));
        let build = "build image.its --uboot-config config.qemu_arm64.gz --fit-address 0x60000000";
        scratch.mkfit(build).refuses(rule);
        scratch.mkfit(&format!("{build} --allow {rule}")).ok();
        scratch
            .boot("arm64 image.itb --config first --timeout 15 --bare --expect 'Linux version'")
            .exits(1)
            .says("## Loading kernel from FIT")
            .says(console);
    }
}

#[test]
#[ignore = "needs Debian's kernels"]
fn real_kernels_tell_their_length_and_where_they_unpack() {
    let scratch = real("");
    scratch
        .shell("head -c 3M linux >cut; mv cut linux; mkfit build image.its")
        .warns("truncated-kernel");

    let debian = corpus("netboot", "armhf").join("text/debian-installer/armhf");
    scratch.link("zImage", debian.join("vmlinuz"));
    scratch.link("bone.dtb", debian.join("dtbs/am335x-boneblack.dtb"));
    let pack = "pack --kernel zImage --dtb bone.dtb --load 0x80008000 -o bone.itb --allow kernel-too-large --dtb-load";
    scratch.mkfit(&format!("{pack} 0x80800000")).warns("load-overlap").says("unpacks itself");
    scratch.mkfit(&format!("{pack} 0x88000000")).ok().omits("warning");
}
