//! What `pack` reads from its inputs, and the tree that it makes of them.

use crate::made_up::*;
use crate::support::{Run, Scratch};

const KERNEL: &str = "/images/kernel";

fn pack(scratch: &Scratch, flags: &str) -> Run {
    scratch.mkfit(&format!("pack {flags} -o out.itb"))
}

fn bzimage() -> Vec<u8> {
    let mut file = vec![0x90; 0x2000];
    file[0x1f1] = 3;
    file[0x1fe..0x208].copy_from_slice(b"\x55\xaa\xeb\x6aHdrS\x0f\x02");
    file[0x258..0x264].copy_from_slice(&[0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0x10, 0]);
    file
}

#[test]
fn architecture_compression_and_addresses_come_from_the_kernel() {
    let scratch = Scratch::with_payloads();
    scratch.write("riscv", riscv_image(&[0x6f]));
    scratch.write("mips.gz", gzip(&mips_elf(0x1000, 0, None)));
    scratch.write("powerpc", powerpc_elf(&[], 0));
    scratch.write("bzImage", bzimage());
    let packed = scratch.read("Image.gz");
    let mut zboot = [&b"MZ\0\0zimg\x80\0\0\0"[..], &(packed.len() as u32).to_le_bytes()].concat();
    zboot.resize(0x80, 0);
    scratch.write("vmlinuz.efi", [zboot, packed, vec![1; 50]].concat());
    let wrapped_at = cell(&scratch.read("uImage"), 16) as u64;
    for (kernel, wanted, load, entry) in [
        ("Image", "arm64 kernel_noload none", 0, 0),
        ("Image.gz", "arm64 kernel_noload gzip", 0, 0),
        ("Image.zst --load 0x40400000", "arm64 kernel zstd", 0x4040_0000, 0x4040_0000),
        ("Image.xz --load 0x880200000", "arm64 kernel lzma", 0x8_8020_0000, 0x8_8020_0000),
        ("Image-legacy.lz4", "arm64 kernel_noload none", 0, 0),
        ("Image-legacy.lz4 --load 0x40400000", "arm64 kernel lz4", 0x4040_0000, 0x4040_0000),
        ("Image.gz --compress none", "arm64 kernel_noload none", 0, 0),
        ("vmlinuz.efi", "arm64 kernel_noload none", 0, 0),
        ("vmlinuz.efi --load 0x40400000", "arm64 kernel gzip", 0x4040_0000, 0x4040_0000),
        ("vmlinux", "arm64 kernel_noload none", 0, 0),
        ("zImage", "arm kernel_noload none", 0, 0),
        ("uImage", "arm kernel none", wrapped_at, wrapped_at),
        ("riscv", "riscv kernel_noload none", 0, 0),
        ("mips.gz", "mips kernel gzip", 0x8010_0000, 0x8010_0400),
        ("powerpc", "powerpc kernel none", 0, 0),
        ("bl31.bin --arch mips --load 0x80060000", "mips kernel none", 0x8006_0000, 0x8006_0000),
        ("bzImage", "x86 kernel none", 0x100_0000, 0x100_0000),
    ] {
        pack(&scratch, &format!("--kernel {kernel}")).ok();
        let image = scratch.read("out.itb");
        let found =
            ["arch", "type", "compression"].map(|name| text(&image, KERNEL, name)).join(" ");
        let addresses = (number(&image, KERNEL, "load"), number(&image, KERNEL, "entry"));
        assert_eq!((found.as_str(), addresses), (wanted, (load, entry)), "{kernel}");
    }
    let image = scratch.read("out.itb");
    assert_eq!(property(&image, "/images/setup", "data").unwrap(), &bzimage()[..0x800]);
}

#[test]
fn a_kernel_is_stored_as_bootm_needs_it() {
    let scratch = Scratch::with_payloads();
    scratch.write("appended", [scratch.read("zImage"), scratch.read("alpha.dtb")].concat());
    for (kernel, dtb, wanted) in [
        ("Image.gz", "alpha.dtb", "Image.gz"),
        ("vmlinux", "alpha.dtb", "Image"),
        ("uImage", "arm32.dtb", "zImage"),
        ("appended", "arm32.dtb", "zImage"),
    ] {
        pack(&scratch, &format!("--kernel {kernel} --dtb {dtb}")).ok();
        assert_eq!(
            property(&scratch.read("out.itb"), KERNEL, "data").unwrap(),
            scratch.read(wanted),
            "{kernel}"
        );
    }
    let plain = scratch.read("Image");
    scratch.write("two.gz", [gzip(&plain[..4096]), gzip(&plain[4096..])].concat());
    pack(&scratch, "--kernel two.gz --load 0x40400000").exits(1);
    pack(&scratch, "--kernel two.gz --load 0x40400000 --compress gzip").ok();
    assert_eq!(gunzip(property(&scratch.read("out.itb"), KERNEL, "data").unwrap()), plain);
}

#[test]
fn no_address_is_guessed() {
    let scratch = Scratch::with_payloads();
    pack(&scratch, "--kernel bl31.bin").exits(2).says("--arch");
    pack(&scratch, "--kernel bl31.bin --arch mips").exits(2).says("--load");
    pack(&scratch, "--kernel Image --arch arm").exits(2).says("arm64");
    pack(&scratch, "--kernel Image --dtb alpha.dtb --overlay rtc.dtbo").exits(2).says("--dtb-load");
    assert!(!scratch.path("out.itb").exists());
    pack(&scratch, "--kernel Image --dtb alpha.dtb").clean();
    pack(&scratch, "--kernel Image --dtb alpha.dtb --compress gzip")
        .warns("compressed-noload")
        .says("before 2024.04");
}

#[test]
fn overlays_are_never_compressed() {
    let scratch = Scratch::with_payloads();
    let places = "--load 0x40400000 --dtb-load 0x48000000 --compress gzip --emit-its out.its";
    pack(
        &scratch,
        &format!("--kernel Image --dtb alpha.dtb eeprom.dtso --overlay rtc.dtbo {places}"),
    )
    .clean();
    let image = scratch.read("out.itb");
    let stored = |name| text(&image, &format!("/images/fdt-{name}"), "compression");
    assert_eq!(["alpha", "eeprom", "rtc"].map(stored), ["gzip", "none", "none"]);
    let by_the_user = r#"/include/ "out.its"
        / { images { fdt-rtc { compression = "gzip"; mkfit,compress; }; }; };"#;
    scratch.write("user.its", by_the_user);
    scratch.mkfit("build user.its").warns("compressed-overlay").says("from 2025.04");
}

#[test]
fn each_board_gets_a_configuration_and_equal_dtbs_are_stored_once() {
    let scratch = Scratch::with_payloads();
    for (name, from) in [
        ("z/alpha.dtb", "alpha.dtb"),
        ("a/my board@2.dtb", "alpha.dtb"),
        ("a/alpha.dts", "beta.dts"),
        ("a/rtc.dtso", "rtc.dtso"),
        ("z/alpha.dts", "boot.cmd"),
        ("z/notes.txt", "boot.cmd"),
    ] {
        scratch.write(format!("boards/{name}"), scratch.read(from));
    }
    pack(&scratch, "--kernel Image --dtb boards --default alpha-2")
        .warns("overlay-without-load")
        .says("before 2025.04")
        .says("--dtb-load");
    let image = scratch.read("out.itb");
    assert_eq!(
        children(&image, "/configurations"),
        ["conf-alpha", "conf-my_board_2", "conf-alpha-2", "conf-rtc"]
    );
    assert_eq!(children(&image, "/images"), ["fdt-alpha", "fdt-my_board_2", "fdt-rtc", "kernel"]);
    assert_eq!(text(&image, "/configurations", "default"), "conf-alpha-2");
    let (board, dtb) = ("/configurations/conf-alpha-2", scratch.read("alpha.dtb"));
    assert_eq!(text(&image, board, "fdt"), "fdt-my_board_2");
    assert_eq!(text(&image, board, "description"), text(&dtb, "/", "model"));
    assert_eq!(text(&image, board, "compatible"), text(&dtb, "/", "compatible"));
    assert_eq!(property(&image, "/configurations/conf-rtc", "kernel"), None);
    pack(&scratch, "--kernel Image --dtb boards --default alhpa").exits(2).says("conf-alpha");
}

#[test]
fn overlays_a_command_line_and_a_script_are_added() {
    let scratch = Scratch::with_payloads();
    let inputs = "--kernel Image --load 0x40400000 --dtb alpha.dts --overlay rtc.dtbo eeprom.dtso --cmdline quiet";
    pack(&scratch, &format!("{inputs} --dtb-load 0x48000000 --script boot.cmd")).clean();
    let image = scratch.read("out.itb");
    assert_eq!(text(&image, "/configurations/conf-alpha", "fdt"), "fdt-alpha|fdt-rtc|fdt-eeprom");
    assert!(number(&image, "/images/fdt-rtc", "load") >= 0x4810_0000);
    assert_eq!(property(&image, "/images/script", "data").unwrap(), scratch.read("boot.cmd"));
    pack(&scratch, &format!("{inputs} --merge-overlays")).clean();
    let image = scratch.read("out.itb");
    let dtb = property(&image, "/images/fdt-alpha", "data").unwrap();
    assert_eq!(text(dtb, "/chosen", "bootargs"), "quiet");
    assert_eq!(children(dtb, "/soc@0/i2c@9010000").len(), 2);
}

#[test]
fn every_bad_input_is_named_in_one_run() {
    let scratch = Scratch::with_payloads();
    scratch.write("cut.dtb", &scratch.read("alpha.dtb")[..300]);
    scratch.write("bad.dts", "/dts-v1/;\n/ { a = ; };");
    scratch.write("none/readme", "");
    pack(&scratch, "--kernel absent --dtb cut.dtb bad.dts")
        .exits(1)
        .says("absent")
        .says("cut.dtb")
        .says("bad.dts:2");
    pack(&scratch, "--kernel Image --dtb none").exits(1).says("holds no .dtb");
    scratch.mkfit("pack --kernel Image --dtb alpha.dtb -o alpha.dtb").refuses("io");
}

/// The made-up kernel, grown past several blocks of every format.
pub fn large_kernel(scratch: &Scratch) -> Vec<u8> {
    let mut kernel = scratch.read("Image");
    kernel.extend(
        (0..1_200_000u32).flat_map(|index| (index / 64 * 40_503 % 1021 + index % 3).to_le_bytes()),
    );
    scratch.write("large", &kernel);
    kernel
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let scratch = Scratch::with_payloads();
    large_kernel(&scratch);
    for algorithm in ["gzip", "lz4", "zstd", "bzip2", "lzo"] {
        let images = [1, 3].map(|jobs| {
            pack(&scratch, &format!("--kernel large --dtb alpha.dtb beta.dtb --load 0x40400000 --compress {algorithm} -j {jobs}")).clean();
            scratch.read("out.itb")
        });
        assert!(images[0] == images[1], "{algorithm}");
        assert_eq!(text(&images[0], "/images/fdt-beta", "compression"), algorithm);
    }
}

#[test]
fn the_emitted_source_builds_the_same_image() {
    let scratch = Scratch::with_payloads();
    scratch.write("root/init", "");
    scratch.write("odd \"name\".dtb", scratch.read("beta.dtb"));
    scratch.write("sources/keep", "");
    for flags in [
        "--kernel Image --dtb alpha.dtb 'odd \"name\".dtb' --initramfs initramfs.cpio.gz",
        "--kernel Image --dtb alpha.dtb beta.dts --compress lz4 --load 0x40400000 --description 'a \"b\"'",
        "--kernel vmlinux --dtb alpha.dtb.gz --cmdline quiet --initramfs root initramfs.cpio.gz --script boot.cmd",
        "--kernel Image.gz --load 0x880200000 --dtb high.dtb --overlay rtc.dtso --dtb-load 0x888000000",
    ] {
        pack(&scratch, &format!("{flags} --emit-its sources/image.its")).ok();
        scratch.mkfit("build sources/image.its -o again.itb").ok();
        assert!(scratch.read("again.itb") == scratch.read("out.itb"), "{flags}");
    }
    assert!(scratch.text("sources/image.its").contains(r#"/incbin/("../Image.gz")"#));
}

#[test]
fn a_32_bit_riscv_kernel_lies_on_its_larger_boundary() {
    let (scratch, mut kernel) = (Scratch::with_payloads(), riscv_image(&[0x6f]));
    kernel[8..16].copy_from_slice(&0x40_0000u64.to_le_bytes());
    scratch.write("riscv32", &kernel);
    pack(&scratch, "--kernel riscv32").ok().says("a multiple of 4 MiB").omits("unaligned-noload");
    assert_eq!(crate::support::its::find(&scratch.read("out.itb"), &kernel), 4 << 20);
}

#[test]
fn a_source_in_utf_16_may_have_any_name() {
    let scratch = Scratch::with_payloads();
    let text = format!("\u{feff}{}", scratch.text("alpha.dts"));
    scratch.write("board.txt", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    pack(&scratch, "--kernel Image --dtb board.txt").clean();
}
