//! Verdicts that follow SPL.

use crate::support::its::{change, image, source, uboot_config};
use crate::support::{Run, Scratch};

const BOARD: &str = "SPL SPL_LOAD_FIT TEXT_BASE=0x40200000";

/// Builds TF-A, U-Boot and a DTB after one change, for a board with these options if any are given.
fn build(path: &str, members: &str, options: &str) -> Run {
    let scratch = changed(path, members);
    uboot_config(&scratch, "2025.01", options);
    scratch.mkfit(if options.is_empty() {
        "build image.its"
    } else {
        "build image.its --uboot-config .config"
    })
}

fn changed(path: &str, members: &str) -> Scratch {
    let scratch = Scratch::with_payloads();
    let images = [
        image("uboot", "u-boot-nodtb.bin", "standalone", r#"os = "u-boot"; load = <0x40200000>;"#),
        image(
            "bl31",
            "bl31.bin",
            "firmware",
            r#"os = "arm-trusted-firmware"; load = <0x40000>; entry = <0x40000>;"#,
        ),
        image("fdt", "alpha.dtb", "flat_dt", ""),
    ];
    let roles = r#"firmware = "bl31"; loadables = "uboot"; fdt = "fdt";"#;
    scratch.write(
        "image.its",
        source(&images.concat(), &format!(r#"first {{ description = "alpha"; {roles} }};"#)),
    );
    change(&scratch, path, members);
    scratch
}

#[test]
fn a_sound_image_is_quiet_wherever_its_firmware_lies() {
    build("/", "", "").clean();
    build("/", "", BOARD).clean();
}

#[test]
fn what_spl_cannot_start_is_refused() {
    build("/configurations/first", "/delete-property/ description;", "")
        .refuses("missing-property");
    build("/images/bl31", r#"data = /incbin/("vmlinux");"#, "").refuses("wrong-format").says("ELF");
    build("/images/uboot", "/delete-property/ load;", "").refuses("missing-property");
    build("/images/uboot", "/delete-property/ os;", "").warns("wrong-os");
    build("/images/bl31", "entry = <0x900000>;", "").refuses("entry-outside");
    build("/images/uboot", "entry = <0x40a00000>;", "").refuses("entry-outside");
    build("/images/bl31", r#"os = "tee";"#, &format!("{BOARD} SPL_OPENSBI")).refuses("wrong-os");
}

#[test]
fn without_firmware_the_first_loadable_starts() {
    let alone = r#"/delete-property/ firmware; loadables = "uboot", "bl31";"#;
    build("/configurations/first", alone, BOARD).clean();
    build("/configurations/first", alone, &format!("{BOARD} SPL_OPENSBI")).refuses("wrong-os");
}

#[test]
fn u_boot_runs_where_it_is_linked_and_is_never_told_to_move() {
    let moved = "load = <0x40400000>;";
    build("/images/uboot", moved, BOARD).refuses("wrong-link-address").says("CONFIG_TEXT_BASE");
    build("/images/uboot", moved, &format!("{BOARD} POSITION_INDEPENDENT")).clean();
    build("/images/bl31", "load = <0x40200100>; entry = <0x40200100>;", "")
        .refuses("load-overlap")
        .omits("is free");
}

#[test]
fn u_boot_finds_its_dtb_at_its_own_end() {
    let placed = "load = <0x48000000>;";
    build("/images/fdt", placed, &format!("{BOARD} OF_SEPARATE")).warns("missing-dtb");
    build("/images/fdt", placed, &format!("{BOARD} OF_SEPARATE OF_BOARD")).clean();
}

#[test]
fn the_config_shows_memory_that_is_in_use() {
    for options in
        ["SPL_BSS_START_ADDR=0x40000 SPL_BSS_MAX_SIZE=0x2000", "CUSTOM_SYS_INIT_SP_ADDR=0x42000"]
    {
        build("/", "", &format!("{BOARD} {options}")).warns("overwrites-loader").says("`bl31`");
    }
    build("/", "", &format!("{BOARD} CUSTOM_SYS_INIT_SP_ADDR=0x40200000")).clean();
}

#[test]
fn spl_has_its_own_options() {
    let packed = |name: &str| format!(r#"compression = "{name}"; mkfit,compress;"#);
    build("/images/uboot", &packed("gzip"), BOARD).refuses("uboot-lacks").says("CONFIG_SPL_GZIP");
    build("/images/uboot", &packed("gzip"), &format!("{BOARD} SPL_GZIP")).clean();
    build("/images/uboot", &packed("zstd"), "").warns("uboot-lacks").says("only gzip and lzma");
    // Without signature support it reads no hash, so it needs no algorithm.
    let hash = r#"hash-1 { algo = "sha512"; };"#;
    build("/images/uboot", hash, BOARD).clean();
    build("/images/uboot", hash, &format!("{BOARD} SPL_FIT_SIGNATURE SPL_SHA256"))
        .refuses("uboot-lacks");
}

#[test]
fn what_vendors_ship_builds() {
    let stub = |name, file| {
        image(name, file, "firmware", r#"os = "arm-trusted-firmware"; load = <0x9dc00000>;"#)
    };
    let with = |images: String| {
        let scratch = changed("/images", &images.replace("arm64", "arm32"));
        change(&scratch, "/configurations/first", r#"loadables = "one", "two", "uboot";"#);
        scratch.write("empty", "");
        scratch
    };
    let alternatives = with(stub("one", "bl31.bin") + &stub("two", "coprocessor.bin"));
    alternatives.mkfit("build image.its").warns("load-overlap").warns("unknown-value");
    uboot_config(&alternatives, "2025.01", BOARD);
    alternatives.mkfit("build image.its --uboot-config .config").refuses("load-overlap");
    let empty = with(stub("one", "bl31.bin") + &stub("two", "empty"));
    empty.mkfit("build image.its").ok().omits("placeholder-payload");
    changed("/", "")
        .mkfit("build image.its --ram 1G@0x40000000")
        .warns("outside-memory")
        .says("SRAM");
}

#[test]
fn naming_another_loader_turns_no_check_off_in_silence() {
    let scratch = changed("/images/bl31", "load = <0x40200100>; entry = <0x40200100>;");
    scratch.mkfit("check image.its --loader u-boot@2025.01").refuses("load-overlap");
    scratch.mkfit("check image.its --loader barebox").ok().says("Not checked: booting");
}

#[test]
fn the_dtb_and_a_kernel_are_judged_too() {
    build("/images/fdt", r#"compression = "lz4"; mkfit,compress;"#, BOARD)
        .refuses("uboot-lacks")
        .omits("SPL_LZ4");
    let scratch = Scratch::with_payloads();
    let pack = |flags: &str| {
        scratch.mkfit(&format!("pack --kernel Image --dtb alpha.dtb --loader spl -o out {flags}"))
    };
    pack("--load 0x40400000").refuses("load-overlap").says("BSS");
    pack("--load 0x40400000 --dtb-load 0x48000000").clean();
    pack("--load 0x40400004 --dtb-load 0x48000000").refuses("misaligned-load");
    pack("--load 0x40400000 --dtb-load 0x48000000 --initramfs initramfs.cpio.gz")
        .warns("uboot-lacks");
}

#[test]
fn pack_keeps_a_compression_that_this_spl_unpacks() {
    let scratch = Scratch::with_payloads();
    scratch.mkfit("pack --kernel Image --load 0x40400000 --compress lz4 -o lz4.itb").ok();
    scratch.mkfit("extract lz4.itb -o parts").ok();
    let stored_with = |options: &str| {
        uboot_config(&scratch, "2025.01", &format!("{BOARD} SPL_GZIP SPL_LZ4 {options}"));
        let parts = "--kernel parts/kernel --load 0x40400000 --dtb alpha.dtb --dtb-load 0x48000000";
        scratch.mkfit(&format!("pack {parts} --loader spl --uboot-config .config -o out")).ok();
        scratch.mkfit("get out /images/kernel/compression").ok().stdout
    };
    assert_eq!(stored_with("").trim(), r#""gzip""#);
    assert_eq!(stored_with("SPL_LOAD_FIT_FULL").trim(), r#""lz4""#);
}

#[test]
fn an_overlay_that_spl_leaves_out_is_reported_once() {
    let scratch = Scratch::with_payloads();
    uboot_config(&scratch, "2025.01", BOARD);
    let parts = "--kernel Image --load 0x40400000 --dtb alpha.dtb --dtb-load 0x48000000";
    scratch.mkfit(&format!("pack {parts} --overlay rtc.dtbo -o image.itb")).ok();
    let run = scratch.mkfit("verify image.itb --loader spl --uboot-config .config");
    assert_eq!(
        run.stderr.matches("without CONFIG_SPL_LOAD_FIT_APPLY_OVERLAY").count(),
        1,
        "{run:?}"
    );
}
