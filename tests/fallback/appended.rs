//! Where the bytes land, on made-up kernels.

use crate::made_up::*;
use crate::support::Scratch;

const ARM: &str = "append --kernel zImage --dtb arm32.dtb";

#[test]
fn a_dtb_follows_the_zimage_and_replaces_an_older_one() {
    let scratch = Scratch::with_payloads();
    let (kernel, dtb) = (scratch.read("zImage"), scratch.read("arm32.dtb"));
    scratch.mkfit(&format!("{ARM} --strict -o one")).ok().says("CONFIG_ARM_APPENDED_DTB");
    assert_eq!(scratch.read("one"), [&kernel[..], &dtb].concat());
    scratch.write("piled", [&kernel[..], &[0; 8], &scratch.read("alpha.dtb").repeat(2)].concat());
    scratch.write("piled.gz", gzip(&scratch.read("piled")));
    for older in ["piled", "piled.gz", "uImage"] {
        scratch
            .mkfit(&format!("append --kernel {older} --dtb arm32.dts -@ -o two"))
            .ok()
            .omits("warning");
        assert_eq!(scratch.read("two"), scratch.read("one"), "{older}");
    }
    scratch.write("signed", [&kernel[..], b"signature"].concat());
    scratch.mkfit("append --kernel signed --dtb arm32.dtb -o two").warns("fallback-leaves-out");
}

#[test]
fn overlays_the_command_line_and_memory_reach_the_dtb() {
    let scratch = Scratch::with_payloads();
    let changes = "--overlay rtc.dtbo eeprom.dtso --cmdline 'console=ttyS0 quiet' --memory 64M --memory 32M@0xa0000000";
    scratch.mkfit(&format!("{ARM} {changes} -o out")).ok();
    let dtb = &scratch.read("out")[scratch.read("zImage").len()..];
    assert_eq!(text(dtb, "/chosen", "bootargs"), "console=ttyS0 quiet");
    assert_eq!(children(dtb, "/soc@0/i2c@9010000").len(), 2);
    let banks = big_endian(&[0x8000_0000, 64 << 20, 0xa000_0000, 32 << 20]);
    assert_eq!(property(dtb, "/memory@80000000", "reg").unwrap(), banks);
    scratch.mkfit(&format!("{ARM} --overlay alpha.dtb -o out")).exits(1).says("not an overlay");
}

#[test]
fn a_dtb_that_counts_on_its_loader_is_reported() {
    let scratch = Scratch::with_payloads();
    scratch.write("bare.dts", "/dts-v1/; / { #address-cells = <1>; #size-cells = <1>; };");
    let append = |flags: &str| {
        scratch.mkfit(&format!("append --kernel zImage --dtb bare.dts {flags} -o out"))
    };
    append("").warns("fallback-without-memory").warns("fallback-without-console");
    scratch.mkfit("check out").warns("fallback-without-memory");
    append("--memory 64M").exits(2).says("SIZE@ADDRESS");
    append("--memory 8G@0").exits(2).says("does not fit");
    append("--memory 64M@0x20000000 --cmdline console=ttyS0 --strict").ok();
}

#[test]
fn a_kernel_that_shows_its_configuration_is_believed() {
    let scratch = Scratch::with_payloads();
    let append = |config: &str, flags: &str| {
        let inner =
            [&[7; 300_000][..], b"IKCFG_ST", &gzip(config.as_bytes()), b"IKCFG_ED"].concat();
        let mut kernel = [&scratch.read("zImage")[..0x200], &gzip(&inner)].concat();
        let length = kernel.len() as u32;
        kernel[0x2c..0x30].copy_from_slice(&length.to_le_bytes());
        scratch.write("kernel", kernel);
        scratch.mkfit(&format!("append --kernel kernel --dtb arm32.dtb {flags} -o out"))
    };
    append("# CONFIG_ARM_APPENDED_DTB is not set\n", "").refuses("appended-dtb-off");
    assert!(!scratch.path("out").exists());
    append("CONFIG_ARM_APPENDED_DTB=y\n", "").clean();
    append(
        "CONFIG_ARM_APPENDED_DTB=y\n",
        "--multi --load 0x80008000 --initramfs initramfs.cpio.gz",
    )
    .refuses("appended-dtb-off")
    .says("CONFIG_ARM_ATAG_DTB_COMPAT");
}

#[test]
fn an_initramfs_lies_where_chosen_says_and_clear_of_the_unpacking() {
    let scratch = for_any_processor();
    let (kernel, initramfs) = (scratch.read("zImage"), scratch.read("initramfs.cpio.gz"));
    let word = |offset: usize| u32::from_le_bytes(kernel[offset..][..4].try_into().unwrap()) as u64;
    let table = word(0x38) as usize;
    let kernel_end =
        0x8000_0000 + word(table + 16) + word(word(table + 8) as usize) + word(table + 12);
    for load in [0x8000_8000u64, 0x8400_0000] {
        scratch
            .mkfit(&format!("{ARM} --initramfs initramfs.cpio.gz --load {load:#x} -o out"))
            .ok()
            .omits("warning");
        let file = scratch.read("out");
        let dtb = &file[kernel.len()..];
        let (start, end) = (
            number(dtb, "/chosen", "linux,initrd-start"),
            number(dtb, "/chosen", "linux,initrd-end"),
        );
        assert_eq!(file[(start - load) as usize..], initramfs);
        assert_eq!(end - load, file.len() as u64);
        assert!(start >= load.max(kernel_end) + (kernel.len() + cell(dtb, 4)) as u64 + (2 << 20));
        scratch.mkfit("check out").clean();
    }
    scratch.mkfit(&format!("{ARM} --initramfs initramfs.cpio.gz -o out")).exits(2).says("--load");
    scratch
        .mkfit(&format!("{ARM} --initramfs initramfs.cpio.gz --load 0x8000 -o out"))
        .warns("outside-memory");
}

#[test]
fn files_joined_by_hand_are_checked() {
    let scratch = Scratch::with_payloads();
    let (kernel, dtb) = (scratch.read("zImage"), scratch.read("arm32.dtb"));
    let check = |parts: &[&[u8]]| {
        scratch.write("file", parts.concat());
        scratch.mkfit("check file")
    };
    check(&[&kernel, &dtb]).clean();
    check(&[&kernel, &[0; 8], &dtb]).refuses("appended-dtb-misplaced").says("8 bytes");
    check(&[&kernel, &dtb, &dtb]).warns("appended-dtb-misplaced");
    check(&[&kernel, &dtb[..200]]).refuses("bad-dtb");
    let chosen =
        "&{/chosen} { linux,initrd-start = <0x80009000>; linux,initrd-end = <0x80009004>; };";
    scratch.write("low.dts", scratch.text("arm32.dts") + chosen);
    scratch.mkfit("compile low.dts -o low.dtb").ok();
    check(&[&kernel, &scratch.read("low.dtb"), b"cpio"]).refuses("initramfs-overwritten");
}

#[test]
fn a_flat_mips_kernel_is_appended_to_before_it_is_compressed() {
    let scratch = Scratch::with_payloads();
    let (kernel, dtb) = (vec![0x24; 4096], scratch.read("arm32.dtb"));
    let wanted = [&kernel[..], &dtb].concat();
    scratch.write("vmlinux.bin", &kernel);
    scratch.write("old.gz", gzip(&[kernel, scratch.read("alpha.dtb")].concat()));
    let append = |flags: &str| scratch.mkfit(&format!("append --dtb arm32.dtb {flags} -o out"));
    append("--kernel vmlinux.bin").exits(2).says("--arch");
    append("--kernel vmlinux.bin --arch mips").ok().says("CONFIG_MIPS_RAW_APPENDED_DTB");
    assert_eq!(scratch.read("out"), wanted);
    append("--kernel old.gz --arch mips --uimage --load 0x80060000").ok();
    let file = scratch.read("out");
    assert_eq!((gunzip(&file[64..]), &file[28..32]), (wanted, &[5, 5, 2, 1][..]));
    append("--kernel vmlinux.bin --arch mips --load 0x80060000 --initramfs initramfs.cpio.gz")
        .exits(2)
        .says("--multi");
    scratch.write("mips.dts", scratch.text("arm32.dts").replace("arm,cortex-a7", "mips,mips24Kc"));
    scratch.mkfit("append --kernel vmlinux.bin --dtb mips.dts -o out").ok().says("CONFIG_MIPS");
}

#[test]
fn a_mips_vmlinux_takes_the_dtb_in_its_section() {
    let scratch = Scratch::with_payloads();
    let (mut wanted, dtb) =
        (mips_elf(0x3000, 0x1000, Some((0x1000, 0x1000))), scratch.read("arm32.dtb"));
    scratch.write("vmlinux", &wanted);
    let room = &mut wanted[Elf::SEGMENT + 0x1000..][..0x1000];
    room.fill(0);
    room[..dtb.len()].copy_from_slice(&dtb);
    scratch
        .mkfit("append --kernel vmlinux --dtb alpha.dtb -o old")
        .ok()
        .says("CONFIG_MIPS_ELF_APPENDED_DTB");
    scratch.mkfit("append --kernel old --dtb arm32.dtb -o out").ok();
    assert_eq!(scratch.read("out"), wanted);
    assert_eq!(scratch.mkfit("inspect out --format json").ok().json()["method"], "elf-section");
    scratch.mkfit("append --kernel old --dtb arm32.dtb --uimage -o out").ok();
    let file = scratch.read("out");
    assert_eq!(
        (cell(&file, 16), cell(&file, 20), &file[64..]),
        (0x8010_0000, 0x8010_0400, Elf::loaded(&wanted))
    );
    for room in [Some((0x1000, 0x100)), None] {
        scratch.write("vmlinux", mips_elf(0x3000, 0, room));
        scratch.mkfit("append --kernel vmlinux --dtb arm32.dtb -o out").refuses("no-place-for-dtb");
    }
}

#[test]
fn a_mips_vmlinuz_grows_its_segment() {
    let scratch = Scratch::with_payloads();
    let wanted = [&[0x24; 0xff8][..], &[0; 8], &scratch.read("arm32.dtb")].concat();
    scratch.write("vmlinuz", mips_elf(0xff8, 2 << 20, Some((0x1000, 1 << 20))));
    scratch
        .mkfit("append --kernel vmlinuz --dtb alpha.dtb -o old")
        .ok()
        .says("CONFIG_MIPS_RAW_APPENDED_DTB");
    for kernel in ["vmlinuz", "old"] {
        scratch.mkfit(&format!("append --kernel {kernel} --dtb arm32.dtb -o out")).ok();
        let file = scratch.read("out");
        let (loaded, rest) = Elf::loaded(&file).split_at(wanted.len());
        assert!(loaded == wanted && rest.iter().all(|&byte| byte == 0), "{kernel}");
        scratch.mkfit(&format!("append --kernel {kernel} --dtb arm32.dtb --uimage -o out")).ok();
        assert_eq!(scratch.read("out")[64..], wanted, "{kernel}");
    }
}

#[test]
fn a_stub_file_keeps_its_dtb_beyond_the_bss_and_comes_apart_again() {
    let scratch = for_any_processor();
    scratch.write("powerpc", powerpc_elf(&[], 0x5_0000));
    scratch.write("riscv", riscv_image(&[]));
    for (kernel, memory_size) in
        [("Image", 0x20_0000 + 0x2_0000), ("riscv", 0x20_0000 + 0x3_0000), ("powerpc", 0x5_1000)]
    {
        let rest = "--initramfs initramfs.cpio.gz --load 0x40200000 --memory 512M@0x40200000";
        scratch
            .mkfit(&format!("append --kernel {kernel} --dtb alpha.dtb {rest} -o out"))
            .ok()
            .omits("warning");
        let file = scratch.read("out");
        let offset = file.windows(4).position(|word| word == b"\xd0\x0d\xfe\xed").unwrap();
        assert!(offset >= memory_size && offset % 8 == 0, "{kernel}");
        let start = number(&file[offset..], "/chosen", "linux,initrd-start") - 0x4020_0000;
        assert_eq!(file[start as usize..], scratch.read("initramfs.cpio.gz"));
        // The board's own reserved memory lies past the RAM that was given here.
        scratch.mkfit("check out --allow reserved-outside-ram").clean();
        scratch.mkfit(&format!("extract out -o {kernel}.parts")).ok();
        assert_eq!(
            scratch.read(format!("{kernel}.parts/ramdisk")),
            scratch.read("initramfs.cpio.gz")
        );
        scratch.mkfit("append --kernel out --dtb beta.dtb -o again").clean();
        scratch.mkfit(&format!("append --kernel {kernel} --dtb beta.dtb -o fresh")).clean();
        assert!(scratch.read("again") == scratch.read("fresh"), "{kernel}");
    }
    assert_eq!(scratch.read("Image.parts/kernel"), scratch.read("Image"));
    scratch
        .mkfit("append --kernel Image --dtb alpha.dtb --load 0x40080000 -o out")
        .refuses("misaligned-load");
    scratch
        .mkfit("append --kernel bl31.bin --arch ppc --dtb alpha.dtb -o out")
        .exits(2)
        .says("--kernel-memory");
}

#[test]
fn wrong_inputs_are_named_and_nothing_is_written() {
    let scratch = Scratch::with_payloads();
    scratch.write("short", &scratch.read("zImage")[..1000]);
    scratch.write("short.elf", &mips_elf(0x3000, 0, None)[..0x1000]);
    scratch.write("short.gz", &scratch.read("Image.gz")[..200]);
    scratch.write("empty", "");
    for (flags, cause) in [
        ("--kernel short --dtb arm32.dtb", "truncated"),
        ("--kernel short.elf --dtb arm32.dtb", "truncated"),
        ("--kernel short.gz --arch arm64 --dtb arm32.dtb", "truncated"),
        ("--kernel empty --dtb arm32.dtb", "empty"),
        ("--kernel arm32.dtb --dtb arm32.dtb", "not a kernel"),
        ("--kernel bl31.bin --arch arm --dtb arm32.dtb", "not a zImage"),
        ("--kernel zImage --dtb rtc.dtbo", "is an overlay"),
        ("--kernel zImage --dtb Image", "not a DTB"),
        (
            "--kernel zImage --dtb arm32.dtb --load 0x80008000 --initramfs initramfs-lfs.cpio.gz",
            "LFS",
        ),
    ] {
        scratch.mkfit(&format!("append {flags} -o out")).exits(1).says(cause);
        assert!(!scratch.path("out").exists());
    }
    scratch.mkfit(&format!("{ARM} -o zImage")).refuses("io");
}

#[test]
fn a_risc_v_dtb_must_keep_linux_off_the_firmware() {
    let scratch = for_any_processor();
    scratch.write("riscv", riscv_image(&[]));
    let append = "append --kernel riscv --dtb alpha.dtb --load 0x40200000 -o out";
    scratch.mkfit(append).warns("fallback-address").says("SBI");
    scratch.mkfit(&format!("{append} --memory 510M@0x40200000")).clean();
}

#[test]
fn a_zimage_must_unpack_itself_inside_ram() {
    let scratch = Scratch::with_payloads();
    let append = |flags: &str| scratch.mkfit(&format!("{ARM} --uimage {flags} -o out"));
    let outside = append("--memory 256M@0x84000000 --load 0x86000000").warns("fallback-address");
    outside.says("to 0x80008000..").says("just past 0x88000000");
    scratch.mkfit("verify out").warns("fallback-address");
    append("--memory 256M@0x84000000 --load 0x88008000").ok().omits("warning");
    append("--memory 1M@0x7ff0c000 --load 0x80008000").warns("fallback-address").omits("just past");
    append("--memory 256M@0x84000000 --load 0x82000000").warns("outside-memory").omits("unpacks");

    let with_config = |config: &str| {
        let packed = gzip(config.as_bytes());
        let mut kernel = [&scratch.read("zImage")[..], b"IKCFG_ST", &packed].concat();
        let length = kernel.len() as u32;
        kernel[0x2c..0x30].copy_from_slice(&length.to_le_bytes());
        scratch.write("kernel", kernel);
        let place = "--memory 256M@0x84000000 --load 0x86000000";
        scratch.mkfit(&format!("append --kernel kernel --dtb arm32.dtb {place} -o out"))
    };
    with_config("CONFIG_ARM_APPENDED_DTB=y\n").clean();
    with_config("CONFIG_ARM_APPENDED_DTB=y\nCONFIG_AUTO_ZRELADDR=y\n").refuses("fallback-address");
}

#[test]
fn a_flat_mips_kernel_needs_an_entry_at_its_first_byte() {
    const JUMP: u32 = 0x0810_0000;
    const MOVE_S0_A0: u32 = 0x0080_8025;
    const OTHER: u32 = 0x27bd_ffe8;
    let scratch = for_any_processor();
    let append = |zeros: usize, opening: [u8; 4], flags: &str| {
        let kernel = [&vec![0; zeros][..], &opening, &big_endian(&[OTHER; 1023])].concat();
        scratch.write("kernel", kernel);
        let parts = "--kernel kernel --arch mips --dtb arm32.dtb --memory 64M@0 --load 0x80100000";
        scratch.mkfit(&format!("append {parts} {flags} -o out"))
    };
    for (zeros, opening) in [(0, JUMP), (0x400, JUMP), (0, MOVE_S0_A0), (32, MOVE_S0_A0)] {
        append(zeros, opening.to_be_bytes(), "--uimage").ok().omits("warning");
        append(zeros, opening.to_le_bytes(), "--uimage --compress gzip").ok().omits("warning");
    }
    for (zeros, flags) in [(0x400, ""), (0x400, "--uimage --compress gzip"), (0, "--uimage")] {
        append(zeros, OTHER.to_be_bytes(), flags).warns("entry-outside").says("CONFIG_BOOT_RAW");
        let flags = format!("{flags} --entry 0x80100800");
        append(zeros, OTHER.to_be_bytes(), &flags).ok().omits("warning");
    }
}

#[test]
fn booti_must_leave_a_risc_v_file_with_an_initramfs_where_it_is() {
    let scratch = for_any_processor();
    scratch.write("riscv", riscv_image(&[]));
    let append = |flags: &str| {
        let parts = "--kernel riscv --dtb alpha.dtb --memory 510M@0x40200000";
        scratch.mkfit(&format!("append {parts} {flags} -o out"))
    };
    let inside = "--initramfs initramfs.cpio.gz --load 0x40200000";
    append(inside).ok().omits("warning");
    let higher = inside.replace("0x402", "0x408");
    append(&higher).says("moves the file to 0x40200000");
    scratch.mkfit("check out").warns("fallback-address").says("booti");
    append(&format!("{higher} --uimage")).omits("booti");
    append("--load 0x40800000").omits("booti");
}
