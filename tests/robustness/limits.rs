//! Blobs and payloads past a limit. The limits of sources are tested with the compiler.

use crate::support::its::{self, made_up};
use crate::support::{Run, Scratch};

fn confined(scratch: &Scratch, words: &str) -> Run {
    scratch.shell(&format!("ulimit -v 1048576; timeout 120 mkfit {words} -j 2"))
}

/// A blob whose root holds these tokens, and whose only string is `p`.
fn blob(tokens: &[u32]) -> Vec<u8> {
    let size = 4 * (tokens.len() as u32 + 4);
    let header = [0xd00d_feed, 56 + size + 4, 56, 56 + size, 40, 17, 16, 0, 2, size, 0, 0, 0, 0];
    [&header[..], &[1, 0], tokens, &[2, 9, 0x7000_0000]]
        .concat()
        .into_iter()
        .flat_map(u32::to_be_bytes)
        .collect()
}

#[test]
fn a_blob_past_a_limit_is_refused() {
    let (scratch, name) = (Scratch::new(), 0x6e00_0000);
    let deep = [[1, name].repeat(100_000), vec![2; 100_000]].concat();
    for (tokens, limit) in [
        (deep, "256 levels"),
        ([1, name, 2].repeat(1_000_001), "1000000 nodes"),
        ([3, 0, 0].repeat(4_000_001), "4000000 properties"),
    ] {
        scratch.write("big.dtb", blob(&tokens));
        for command in ["verify", "decompile"] {
            confined(&scratch, &format!("{command} big.dtb")).refuses("limit").says(limit);
        }
    }
}

#[test]
fn an_image_past_what_uboot_can_address_is_refused() {
    let scratch = made_up("");
    scratch.shell("truncate -s 2G initramfs.cpio.gz").ok();
    for layout in ["", "--external"] {
        confined(&scratch, &format!("build image.its {layout}")).refuses("limit").says("2 GiB");
    }
    scratch.shell("truncate -s 5G initramfs.cpio.gz").ok();
    confined(&scratch, "build image.its").refuses("limit");
    confined(
        &scratch,
        "pack --kernel Image --dtb alpha.dtb --initramfs initramfs.cpio.gz -o image.itb",
    )
    .refuses("limit");
    assert!(!scratch.path("image.itb").exists());
}

#[test]
fn a_kernel_that_unpacks_without_end_is_refused() {
    let scratch = Scratch::with_payloads();
    // A zstd frame of 1 TiB, in blocks that each repeat one byte 128 Ki times.
    let blocks = [0x02, 0x00, 0x10, 0].repeat(8 << 20);
    scratch.write("bomb", [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x50][..], &blocks, &[1, 0, 0]].concat());
    scratch.write(
        "image.its",
        its::source(
            &its::kernel("bomb", 0x4020_0000).replace("none", "zstd"),
            "first { kernel = \"kernel\"; };",
        ),
    );
    confined(&scratch, "build image.its").refuses("bad-compressed-data").says("2 GiB or more");
    let many: String = (0..100)
        .map(|index| {
            its::image(
                &format!("i{index}"),
                "Image-160M.zst",
                "filesystem",
                "compression = \"zstd\";",
            )
        })
        .collect();
    scratch.write("image.its", its::source(&many, "first { loadables = \"i0\"; };"));
    confined(&scratch, "build image.its").refuses("limit").says("8 GiB");
}

#[test]
fn an_image_that_asks_for_endless_hashing_is_refused() {
    let scratch = Scratch::with_payloads();
    let nodes: String = (0..2000)
        .map(|index| {
            format!("signature-{index} {{ algo = \"sha256,rsa2048\"; key-name-hint = \"dev\"; }};")
        })
        .collect();
    scratch.write("large", vec![1; 1 << 20]);
    scratch.write(
        "image.its",
        its::two_boards(its::MADE_UP, &nodes) + "/ { filler = /incbin/(\"large\"); };",
    );
    scratch.mkfit("build image.its --sign-later").ok();
    confined(&scratch, "verify image.itb").refuses("limit").says("signatures together");
}

#[test]
fn ten_thousand_configurations_are_built_signed_and_read() {
    let scratch = Scratch::with_payloads();
    let (mut images, mut configurations) = (its::kernel("Image", 0x4040_0000), String::new());
    for board in 0..10_000 {
        images +=
            &its::image(&format!("fdt-{board}"), "alpha.dtb", "flat_dt", "load = <0x48000000>;");
        configurations += &format!("conf-{board} {{ kernel = \"kernel\"; fdt = \"fdt-{board}\"; compatible = \"test,{board}\"; }};\n");
    }
    scratch
        .write("image.its", its::source(&images, &configurations.replacen("conf-0", "first", 1)));
    crate::support::keys::add_rsa(&scratch);
    for command in [
        "build image.its",
        "sign image.itb -k keys --config conf-9999 --allow partly-signed",
        "verify image.itb --key dev.pub --config conf-9999",
        "inspect image.itb",
    ] {
        confined(&scratch, command).clean();
    }
}

#[test]
fn work_goes_on_with_the_threads_that_can_start() {
    let scratch = made_up("");
    scratch.shell("head -c 9M /dev/zero >>Image; mkfit build image.its -o expected.itb").ok();
    let commands =
        "mkfit build image.its; cmp image.itb expected.itb; mkfit verify image.itb -j 100
        mkfit compat mkimage -q -f image.its other.itb; mkfit compile alpha.dts beta.dts --out-dir boards
        mkfit pack --kernel Image --dtb alpha.dtb --load 0x40400000 --compress zstd -o packed.itb";
    // No thread can have so large a stack.
    for cap in ["ulimit -v 1048576", "export RUST_MIN_STACK=999999999999999"] {
        scratch
            .shell(&format!(
                "{cap}; export RAYON_NUM_THREADS=128 MALLOC_ARENA_MAX=1024; {commands}"
            ))
            .clean();
    }
}

#[test]
fn what_cannot_be_unpacked_is_refused_before_it_is_compressed() {
    let scratch = made_up("");
    scratch.shell("truncate -s 5G Image; mkdir root; truncate -s 3G root/init").ok();
    for parts in [
        "Image --compress lzma",
        "Image --compress lz4 --loader barebox",
        "zImage --initramfs root --compress-initramfs lzma",
    ] {
        let pack = format!("pack --dtb alpha.dtb --load 0x40400000 -o out --kernel {parts}");
        scratch.shell(&format!("ulimit -t 10; mkfit {pack}")).refuses("limit").says("2 GiB");
    }
}

#[test]
fn mkfit_writes_nothing_that_it_would_not_read() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("compile alpha.dts --pad 300000000").refuses("limit");
    for (length, code) in [(4096, 0), (4097, 1)] {
        for member in ["{ }", "= <1>"] {
            scratch
                .write("long.dts", format!("/dts-v1/; / {{ {} {member}; }};", "a".repeat(length)));
            scratch.mkfit("compile long.dts").exits(code);
            scratch.mkfit("compat dtc -q -o long.dtb long.dts").exits(code);
            scratch.mkfit("decompile long.dtb").ok();
        }
        let parts = vec!["boot.cmd"; length].join(":");
        scratch.mkfit(&format!("compat mkimage -T multi -C none -d {parts} many.img")).exits(code);
        scratch.mkfit("inspect many.img").ok();
    }
}
